import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { hasTrait } from "../../core/enums.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import {
  aggregateSites,
  byPlace,
  locate,
  type Located,
  type Site,
  siteKey,
  type Totals,
} from "../common/sites.ts";

export interface BranchRow extends InstructionInfo {
  kind: string;
  count: number;
  taken: number;
  /** Trace does not show them. */
  mispredicts?: number;
  /** How many places an indirect branch went to. */
  targets?: number;
}

export interface TargetRow extends InstructionInfo {
  to: InstructionInfo;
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
function kindOf({ exit, conditional }: InstructionInfo, { traits }: Site): string {
  if (exit) return conditional ? "conditional" : exit;
  if (traits === undefined) return "branch";
  if (hasTrait(traits, "return")) return "return";
  return hasTrait(traits, "indirect")
    ? "indirect"
    : hasTrait(traits, "conditional")
      ? "conditional"
      : "direct";
}

interface Ranked extends Located {
  site: Site;
  count: number;
  taken: number;
}

const inOrder = (a: Located & { count: number }, b: typeof a): number => b.count - a.count || byPlace(a, b);

/** Only the branches within the limit, and those with targets, are described. */
export async function branches(
  context: QueryContext,
  filter: ResolvedFilter,
  { limit = Infinity }: { limit?: number },
  control: Control,
): Promise<Branches> {
  const { sites, unit, ...found } = await aggregateSites(context, filter, "targets", control);
  const bySite = new Map<string, typeof found.targets>();
  for (const target of found.targets)
    getOrAdd(bySite, siteKey(target.image, target.offset), () => []).push(target);

  const ranked: Ranked[] = [];
  for (const site of sites.values()) {
    const [count, { taken }] = [site.sums?.branches ?? site.count, site];
    if (taken !== undefined && count) ranked.push({ ...locate(context, site), site, count, taken });
  }
  ranked.sort((a, b) => (b.site.sums?.mispredicts ?? 0) - (a.site.sums?.mispredicts ?? 0) || inOrder(a, b));

  const targetsOf = ({ image, offset }: Site): typeof found.targets =>
    bySite.get(siteKey(image, offset)) ?? [];
  const described = ranked.filter(({ site }, n) => n < limit || targetsOf(site).length);
  const places = await context.code.placesOf(
    described.map(({ site }) => site),
    control.signal,
  );
  const [rows, targetRows]: [BranchRow[], TargetRow[]] = [[], []];
  for (const [n, { site, count, taken }] of described.entries()) {
    control.signal?.throwIfAborted();
    const place = places[n];
    const kind = kindOf(place, site);
    const targets = kind === "return" ? [] : targetsOf(site);
    if (rows.length < limit)
      rows.push({
        ...place,
        kind,
        count,
        taken,
        mispredicts: site.sums?.mispredicts,
        targets: targets.length || undefined,
      });
    const all = targets.reduce((total, target) => total + target.count, 0);
    for (const target of targets) {
      const to = await context.code.placeOf(target.targetImage, target.targetOffset);
      targetRows.push({
        ...place,
        to,
        count: target.count,
        share: target.count / all,
        mispredicts: site.sums && target.mispredicts,
      });
    }
  }
  targetRows.sort((a, b) => inOrder(a, b) || compare(a.to.address, b.to.address));
  return { unit, branches: rows, targets: targetRows.slice(0, limit) };
}
