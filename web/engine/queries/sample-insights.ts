/** What is wrong with a sampled program. docs/spe.md states the thresholds. */
import type { Recording } from "../../perf/recording.ts";
import type { CodePlace } from "../binaries/code.ts";
import { baseName } from "../binaries/folders.ts";
import { compare, getOrAdd, sum } from "../collections.ts";
import { LEVELS } from "../enums.ts";
import type { ResolvedFilter } from "../filter.ts";
import { formatCount, formatHex, formatList, formatShare, plural } from "../format.ts";
import type { Control } from "../host.ts";
import type { Insight } from "../insights.ts";
import { type CacheLine, linesOf } from "./cache-lines.ts";
import { costliestPlaces, forecastLines } from "./contention.ts";
import type { QueryContext } from "./context.ts";
import { fieldsOf, type LineField } from "./sharing.ts";
import { type Sums, toSums } from "./sums.ts";
import { rowsOf, tallyColumns, type TallyTable } from "./tallies.ts";

export interface Diagnosis {
  insights: Insight[];
  /** What makes the samples a biased or a weak picture of the program. */
  caveats: string[];
}

const MOST_INSIGHTS = 5;
const [ENOUGH_IN_ALL, ENOUGH_AS_EVIDENCE] = [200, 20];
/** Shares of all latency: of one instruction or line, and of a cause that is spread over many. */
const [NOTABLE, NOTABLE_IF_SPREAD] = [0.03, 0.1];
/** A mean that no access to a line in the core's own caches has. */
const SLOW_CYCLES = 30;

interface Site {
  image: number;
  offset: bigint;
  sums: Sums;
}

/** Something that can go wrong at an instruction. */
interface Cause {
  kind: string;
  /** The samples that show it, and their cycles. But for `samples`, the sums are only of the tally `mishaps`. */
  evidence(sums: Sums): [count: number, cycles: number];
  notable?: number;
  atOne(where: string, sums: Sums): string;
  spread: string;
  advice: string;
}

function levelCause(level: "dram" | "remote", name: string, advice: string): Cause {
  const at = LEVELS.indexOf(level);
  return {
    kind: level,
    evidence: (sums) => [sums.levels[at], sums.latencies[at]],
    atOne: (where, sums) =>
      `is one load in ${where}, served from ${name}: ${plural(sums.levels[at], "sample")} of ${formatCount(sums.latencies[at] / sums.levels[at])} cycles on average.`,
    spread: `is loads served from ${name}`,
    advice,
  };
}

const CAUSES: Cause[] = [
  levelCause("dram", "DRAM", "Make that data smaller or contiguous, or prefetch it."),
  levelCause("remote", "another socket", "Keep the threads and their memory on one NUMA node."),
  {
    kind: "tlb",
    evidence: (sums) => [sums.tlbWalks, sums.walkLatency],
    atOne: (where, sums) =>
      `is TLB walks for one access in ${where}, which walks in ${formatShare(sums.tlbWalks / sums.samples)} of its ${plural(sums.samples, "sample")}.`,
    spread: "is TLB walks",
    advice: "Put that data on huge pages, or touch fewer pages.",
  },
  {
    kind: "mispredict",
    evidence: (sums) =>
      sums.mispredicts >= 0.1 * sums.samples ? [sums.mispredicts, sums.mispredictLatency] : [0, 0],
    // The work that a mispredict throws away is in no sample's latency.
    notable: 0.01,
    atOne: (where, sums) =>
      `is one branch in ${where}, mispredicted in ${formatShare(sums.mispredicts / sums.samples)} of its ${plural(sums.samples, "sample")}.`,
    spread: "is mispredicted branches",
    advice: "Make it predictable, as by sorting its input, or compute without a branch.",
  },
];

function where({ function: name, frames: [frame], address }: CodePlace): string {
  return `\`${name}\` (${frame?.line ? `${baseName(frame.file)}:${frame.line}` : formatHex(address)})`;
}

function insight(
  kind: string,
  share: number,
  text: string,
  advice: string,
  evidence: Insight["evidence"],
): Insight {
  return { kind, share, text: `of latency ${text}`, advice, evidence };
}

/** The instructions that have had any mishap, with the count of all their samples. */
function sitesOf({ mishaps, siteCounts }: Record<"mishaps" | "siteCounts", TallyTable>): Site[] {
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

async function causeInsights(
  context: QueryContext,
  cause: Cause,
  sites: Site[],
  latency: number,
): Promise<Insight[]> {
  const ranked = sites
    .filter(({ sums }) => cause.evidence(sums)[0] > 0)
    .map((site) => {
      const [count, cycles] = cause.evidence(site.sums);
      return { ...site, count, share: cycles / latency };
    })
    .sort((a, b) => b.share - a.share || a.image - b.image || compare(a.offset, b.offset));
  const notable = ranked
    .filter(({ count, share }) => count >= ENOUGH_AS_EVIDENCE && share >= (cause.notable ?? NOTABLE))
    .slice(0, 2);
  const insights: Insight[] = [];
  for (const site of notable) {
    const place = await context.code.placeOf(site.image, site.offset);
    insights.push(
      insight(cause.kind, site.share, cause.atOne(where(place), site.sums), cause.advice, {
        function: place.function,
        address: place.address,
      }),
    );
  }
  const [count, share] = [sum(ranked.map((site) => site.count)), sum(ranked.map((site) => site.share))];
  if (notable.length || count < ENOUGH_AS_EVIDENCE || share < NOTABLE_IF_SPREAD) return insights;
  const worst = await context.code.placeOf(ranked[0].image, ranked[0].offset);
  const text = `${cause.spread}, in ${plural(count, "sample")} of ${plural(ranked.length, "instruction")}. The worst is in ${where(worst)}.`;
  return [
    insight(cause.kind, share, text, cause.advice, { function: worst.function, address: worst.address }),
  ];
}

interface Contention {
  line: CacheLine;
  kind: keyof typeof CONTENTIONS;
  cycles: number;
}

const CONTENTIONS = {
  atomics: {
    what: (names: string, threads: string) => `atomics on ${names}, for which ${threads} contend`,
    advice: "Count in each thread and add up later, or take the lock less often.",
  },
  "false-sharing": {
    what: (names: string, threads: string) => `false sharing of ${names} between ${threads}`,
    advice: "Give each thread's data a cache line of its own.",
  },
  "true-sharing": {
    what: (names: string, threads: string) => `true sharing of ${names} between ${threads}`,
    advice: "Write it less often, or keep a copy for each thread.",
  },
};

/** What threads that contend for the line have lost, if that is `leastCycles` or more. */
function contentionOf(line: CacheLine, leastCycles: number): Contention | undefined {
  if (line.sharing === "none") return undefined;
  const shows = (count: number, cycles: number, slownessCounts: boolean): boolean =>
    count >= ENOUGH_AS_EVIDENCE &&
    cycles >= leastCycles &&
    (line.peerLoads >= 0.1 * count || (slownessCounts && cycles >= SLOW_CYCLES * count));
  const ofAtomics = line.sharing === "true" && shows(line.atomics, line.atomicLatency, true);
  // Data that one thread fills and another reads much later is truly shared too, and slow for other reasons.
  const ofAll = shows(line.count, line.latency, line.sharing === "false");
  if (ofAtomics && (!ofAll || 2 * line.atomicLatency >= line.latency))
    return { line, kind: "atomics", cycles: line.atomicLatency };
  return ofAll ? { line, kind: `${line.sharing}-sharing`, cycles: line.latency } : undefined;
}

function lineInsight(
  { line, kind, cycles }: Contention,
  fields: LineField[],
  place: CodePlace,
  latency: number,
): Insight {
  const names = fields.length
    ? formatList(fields.map(({ name }) => `\`${name}\``))
    : `the line at ${formatHex(line.line)}`;
  const { what, advice } = CONTENTIONS[kind];
  const text = `is ${what(names, plural(line.threads, "thread"))}, most of all in ${where(place)}.`;
  return insight(kind, cycles / latency, text, advice, { line: line.line });
}

function caveatsOf({ losses, sampling }: Recording, count: number): string[] {
  return [
    count < ENOUGH_IN_ALL &&
      `${plural(count, "sample is", "samples are")} too few for an insight. Select more, or record for longer.`,
    losses.collidedAux.count > 0 &&
      "Samples collided, so operations that follow slow ones are under-counted.",
    sampling.filters.length > 0 &&
      `The recording kept only ${formatList(sampling.filters, 9)}, so shares are of those and not of the whole program.`,
  ].filter((caveat) => caveat !== false);
}

export async function diagnose(
  context: QueryContext,
  filter: ResolvedFilter,
  { lineSize = 64 }: { lineSize?: number },
  control: Control,
): Promise<Diagnosis> {
  const lineBits = Math.log2(lineSize);
  const watchedLines = await forecastLines(context, filter, lineBits, NOTABLE / 2, control);
  const names = ["siteCounts", "mishaps", "lines", "lineSites"] as const;
  const ask = { filter, tallies: { names: [...names], lineBits, watchedLines } };
  const { tables, count, latency } = await tallyColumns(context, ask, control);
  const caveats = caveatsOf(context.recording, count);
  if (count < ENOUGH_IN_ALL || !latency) return { insights: [], caveats };

  const contended = linesOf(context, tables.lines, NOTABLE * latency)
    .flatMap((line) => contentionOf(line, NOTABLE * latency) ?? [])
    .sort((a, b) => b.cycles - a.cycles)
    .slice(0, MOST_INSIGHTS);
  const lineSites = rowsOf<"lineSites">(tables.lineSites);
  const places = await costliestPlaces(
    context,
    filter,
    contended.map(({ line }) => line),
    { lineBits, watchedLines, lineSites },
    control,
  );
  const insights: Insight[] = [];
  for (const [n, each] of contended.entries())
    insights.push(lineInsight(each, await fieldsOf(context, each.line, lineSize), places[n], latency));
  const summed = sitesOf(tables);
  for (const cause of CAUSES) insights.push(...(await causeInsights(context, cause, summed, latency)));
  return { insights: insights.sort((a, b) => b.share - a.share).slice(0, MOST_INSIGHTS), caveats };
}
