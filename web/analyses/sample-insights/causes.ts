/** The insights on what can go wrong at an instruction. Each cause has at most one, with its whole share. */
import { compare, getOrAdd, sum } from "../../base/collections.ts";
import { formatCount, formatHex, formatShare, plural } from "../../base/format.ts";
import { LEVELS } from "../../core/enums.ts";
import { type Sums, toSums } from "../../core/sums.ts";
import { type AggregateTable, type QueryContext, rowsOf, type SampleTotals } from "../../engine/index.ts";
import { baseName } from "../../io/folders.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import type { Insight } from "../common/insight.ts";

/** Nothing is blamed, and no advice is given, on fewer samples. */
export const ENOUGH_AS_EVIDENCE = 20;
/** The share of all execution latency that is worth a sentence at one instruction or cache line. */
export const NOTABLE = 0.03;
/** The same for a cause that is spread over many instructions. */
const NOTABLE_IF_SPREAD = 0.1;
/** The work that a mispredict throws away is in no sample's latency. This is about what Neoverse cores lose. */
const MISPREDICT_CYCLES = 11;

/** An insight, with the share of execution latency by which it is ranked. */
export interface Ranked {
  insight: Insight;
  weight: number;
}

interface Site {
  image: number;
  offset: bigint;
  /** `samples` counts all of the instruction's. The other sums are only of those in the tally `mishaps`. */
  sums: Sums;
}

interface Cause {
  kind: string;
  /** The samples that show it, and the cycles that it has cost them. */
  evidence(sums: Sums): [count: number, cycles: number];
  /** In place of NOTABLE. */
  notable?: number;
  /** Whether its cycles are an estimate, so that its sentence gives a share of operations in their place. */
  isEstimated?: boolean;
  /** What it is at many instructions. */
  many: string;
  /** The words before `one`, where that instruction has all of it. */
  ofOne?: string;
  /** Describes an instruction that has it. */
  one(where: string, sums: Sums): string;
  advice: string;
}

function levelCause(level: "dram" | "remote", name: string, advice: string): Cause {
  const at = LEVELS.indexOf(level);
  return {
    kind: level,
    evidence: (sums) => [sums.levels[at], sums.executions[at]],
    many: `loads served from ${name}`,
    one: (where, sums) =>
      `one load in ${where}, served from ${name}: ${plural(sums.levels[at], "sample")} of ${formatCount(sums.executions[at] / sums.levels[at])} cycles on average`,
    advice,
  };
}

export const CAUSES: Cause[] = [
  levelCause("dram", "DRAM", "Make that data smaller or contiguous, or prefetch it."),
  levelCause("remote", "another socket", "Keep the threads and their memory on one NUMA node."),
  {
    kind: "tlb",
    evidence: (sums) => [sums.tlbWalks, sums.walkLatency],
    many: "TLB walks",
    ofOne: "TLB walks for",
    one: (where, sums) =>
      `one access in ${where}, which walks in ${formatShare(sums.tlbWalks / sums.samples)} of its ${plural(sums.samples, "sample")}`,
    advice: "Put that data on huge pages, or touch fewer pages.",
  },
  {
    kind: "mispredict",
    evidence: ({ mispredicts, samples }) =>
      mispredicts >= 0.1 * samples ? [mispredicts, mispredicts * MISPREDICT_CYCLES] : [0, 0],
    notable: 0.01,
    isEstimated: true,
    many: "mispredicts of branches that often miss",
    ofOne: "mispredicts of",
    one: (where, sums) =>
      `one branch in ${where}, mispredicted in ${formatShare(sums.mispredicts / sums.samples)} of its ${plural(sums.samples, "sample")}`,
    advice: "Make it predictable, as by sorting its input, or compute without a branch.",
  },
];

export function describePlace({ function: name, frames: [frame], address }: InstructionInfo): string {
  return `\`${name}\` (${frame?.line ? `${baseName(frame.file)}:${frame.line}` : formatHex(address)})`;
}

/** The instructions that have had any mishap, with the count of all their samples. */
export function sitesOf({ mishaps, siteCounts }: Record<"mishaps" | "siteCounts", AggregateTable>): Site[] {
  const sites = rowsOf<"mishaps">(mishaps).map(({ image, offset, sums }) => ({
    image,
    offset,
    sums: toSums(sums),
  }));
  const byOffset = new Map<number | bigint, Site[]>();
  for (const site of sites) getOrAdd(byOffset, site.offset, () => []).push(site);
  const { image, offset, count } = siteCounts.columns;
  for (let row = 0; row < siteCounts.length; row++) {
    const site = byOffset.get(offset[row])?.find((each) => each.image === image[row]);
    if (site) site.sums.samples = Number(count[row]);
  }
  return sites;
}

/** `explainedCycles` are those of the cause for which another insight has a better explanation. */
export async function causeInsight(
  context: QueryContext,
  cause: Cause,
  sites: Site[],
  totals: SampleTotals,
  explainedCycles: number,
): Promise<Ranked | undefined> {
  const guilty = sites
    .map((site) => {
      const [count, cycles] = cause.evidence(site.sums);
      return { ...site, count, cycles };
    })
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.cycles - a.cycles || a.image - b.image || compare(a.offset, b.offset));
  const all = {
    count: sum(guilty.map(({ count }) => count)),
    cycles: sum(guilty.map(({ cycles }) => cycles)),
  };
  const worst = guilty.find(({ count }) => count >= ENOUGH_AS_EVIDENCE);
  const notable = cause.notable ?? NOTABLE;
  const isConcentrated = worst !== undefined && worst.cycles >= notable * totals.execution;
  const weight = (all.cycles - explainedCycles) / totals.execution;
  if (all.count < ENOUGH_AS_EVIDENCE || weight < (isConcentrated ? notable : NOTABLE_IF_SPREAD))
    return undefined;

  const shareOf = ({ count, cycles }: typeof all): number =>
    cause.isEstimated ? count / totals.count : cycles / totals.execution;
  const lead = cause.isEstimated ? "of operations are" : "of execution latency is";
  const inAll = `${lead} ${cause.many}, in ${plural(all.count, "sample")} of ${plural(guilty.length, "instruction")}.`;
  const named = isConcentrated ? worst : guilty[0];
  const place = await context.code.placeOf(named.image, named.offset);
  let text = `${inAll} None of them stands out.`;
  if (named.count >= ENOUGH_AS_EVIDENCE) {
    const atOne = cause.one(describePlace(place), named.sums);
    text =
      guilty.length === 1
        ? `${[lead, cause.ofOne, atOne].filter(Boolean).join(" ")}.`
        : `${inAll} The largest part, ${formatShare(shareOf(named))}, is ${atOne}.`;
  }
  const evidence = { function: place.function, address: place.address };
  return { weight, insight: { kind: cause.kind, share: shareOf(all), text, advice: cause.advice, evidence } };
}
