import type { CodePlace } from "../binaries/code.ts";
import { compare, getOrAdd } from "../collections.ts";
import { hasTrait } from "../enums.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "./context.ts";
import { type Site, siteKey, tallySites, type Totals } from "./instructions.ts";

export interface BranchRow extends CodePlace {
  kind: string;
  count: number;
  taken: number;
  /** Trace does not show them. */
  mispredicts?: number;
  /** How many places an indirect branch went to. */
  targets?: number;
}

export interface TargetRow extends CodePlace {
  to: CodePlace;
  count: number;
  /** Of the branch's known targets. */
  share: number;
  mispredicts?: number;
}

export interface Branches extends Pick<Totals, "unit"> {
  branches: BranchRow[];
  /** Of indirect jumps and calls. A return goes where its call came from, and is left out. */
  targets: TargetRow[];
}

/** By the opcode, or without the binary by what the samples say. */
function kindOf({ exit, conditional }: CodePlace, { traits }: Site): string {
  if (exit) return conditional ? "conditional" : exit;
  if (traits === undefined) return "branch";
  if (hasTrait(traits, "return")) return "return";
  return hasTrait(traits, "indirect")
    ? "indirect"
    : hasTrait(traits, "conditional")
      ? "conditional"
      : "direct";
}

export async function branches(
  context: QueryContext,
  filter: ResolvedFilter,
  { limit }: { limit?: number },
  control: Control,
): Promise<Branches> {
  const { sites, unit, ...found } = await tallySites(context, filter, "targets", control);
  const bySite = new Map<string, typeof found.targets>();
  for (const target of found.targets)
    getOrAdd(bySite, siteKey(target.image, target.offset), () => []).push(target);

  const result: Branches = { unit, branches: [], targets: [] };
  for (const [key, site] of sites) {
    const count = site.sums?.branches ?? site.count;
    if (site.taken === undefined || !count) continue;
    control.signal?.throwIfAborted();
    const place = await context.code.placeOf(site.image, site.offset);
    const kind = kindOf(place, site);
    const targets = kind === "return" ? [] : (bySite.get(key) ?? []);
    result.branches.push({
      ...place,
      kind,
      count,
      taken: site.taken,
      mispredicts: site.sums?.mispredicts,
      targets: targets.length || undefined,
    });
    const all = targets.reduce((total, target) => total + target.count, 0);
    for (const target of targets) {
      const to = await context.code.placeOf(target.targetImage, target.targetOffset);
      result.targets.push({
        ...place,
        to,
        count: target.count,
        share: target.count / all,
        mispredicts: site.sums && target.mispredicts,
      });
    }
  }
  const inOrder = (a: CodePlace & { count: number }, b: typeof a): number =>
    b.count - a.count || compare(a.binary, b.binary) || compare(a.address, b.address);
  return {
    unit,
    branches: result.branches
      .sort((a, b) => (b.mispredicts ?? 0) - (a.mispredicts ?? 0) || inOrder(a, b))
      .slice(0, limit),
    targets: result.targets
      .sort((a, b) => inOrder(a, b) || compare(a.to.address, b.to.address))
      .slice(0, limit),
  };
}
