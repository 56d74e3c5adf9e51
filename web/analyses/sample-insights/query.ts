/** What is wrong with a sampled program. docs/spe.md states the thresholds. */
import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatHex, formatList, plural } from "../../base/format.ts";
import { aggregateColumns, type QueryContext, type ResolvedFilter, rowsOf } from "../../engine/index.ts";
import type { Recording } from "../../perf/recording.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import type { Insight } from "../common/insight.ts";
import { fieldsOf, type LineField } from "../contention/query.ts";
import { type CacheLine, ENOUGH_TRANSFERS, linesOf } from "../memory/cache-lines.ts";
import {
  causeInsight,
  CAUSES,
  describePlace,
  ENOUGH_AS_EVIDENCE,
  NOTABLE,
  type Ranked,
  sitesOf,
} from "./causes.ts";
import { costliestPlaces, forecastLines } from "./contended-lines.ts";

export interface Diagnosis {
  insights: Insight[];
  /** What makes the samples a biased or a weak picture of the program. */
  caveats: string[];
}

const MAX_INSIGHTS = 5;
const ENOUGH_IN_ALL = 200;
/** A line is contended if this share of its execution latency went on fetching it from other cores. */
const TRANSFER_SHARE = 0.25;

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

/** What the threads that contend for the line have lost, if the samples show that they do. */
function contentionOf(line: CacheLine): Contention | undefined {
  const isShown =
    line.count >= ENOUGH_AS_EVIDENCE &&
    line.peerLoads + line.probableTransfers >= ENOUGH_TRANSFERS &&
    line.transferExecution >= TRANSFER_SHARE * line.execution;
  if (line.sharing === "none" || !isShown) return undefined;
  if (
    line.sharing === "true" &&
    line.atomics >= ENOUGH_AS_EVIDENCE &&
    2 * line.atomicExecution >= line.execution
  )
    return { line, kind: "atomics", cycles: line.atomicExecution };
  return { line, kind: `${line.sharing}-sharing`, cycles: line.execution };
}

function lineInsight(
  { line, kind, cycles }: Contention,
  fields: LineField[],
  place: InstructionInfo,
  execution: number,
): Ranked {
  const names = fields.length
    ? formatList(fields.map(({ name }) => `\`${name}\``))
    : `the line at ${formatHex(line.line)}`;
  const { what, advice } = CONTENTIONS[kind];
  const text = `of execution latency is ${what(names, plural(line.threads, "thread"))}, most of all in ${describePlace(place)}.`;
  const share = cycles / execution;
  return { weight: share, insight: { kind, share, text, advice, evidence: { line: line.line } } };
}

const IN_STEP =
  "The recording has no jitter, so sampling can fall in step with a loop and favour some of its instructions. Record with `jitter=1`.";

function caveatsOf({ losses, sampling }: Recording, count: number): string[] {
  return [
    count < ENOUGH_IN_ALL &&
      `${plural(count, "sample is", "samples are")} too few for an insight. Select more, or record for longer.`,
    losses.collidedAux.count > 0 &&
      "Samples collided, so operations that follow slow ones are under-counted. The capture does not say by how much.",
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
  const ask = { filter, aggregates: { names: [...names], lineBits, watchedLines } };
  const { tables, ...totals } = await aggregateColumns(context, ask, control);
  const { count, execution } = totals;
  const caveats = caveatsOf(context.recording, count);
  if (count < ENOUGH_IN_ALL || !execution) return { insights: [], caveats };

  const contended = linesOf(context, tables.lines, NOTABLE * execution)
    .flatMap((line) => contentionOf(line) ?? [])
    .sort((a, b) => b.cycles - a.cycles)
    .slice(0, MAX_INSIGHTS);
  const lineSites = rowsOf<"lineSites">(tables.lineSites);
  const places = await costliestPlaces(
    context,
    filter,
    contended.map(({ line }) => line),
    { lineBits, watchedLines, lineSites },
    control,
  );
  const ranked: Ranked[] = [];
  for (const [n, each] of contended.entries())
    ranked.push(lineInsight(each, await fieldsOf(context, each.line, lineSize), places[n], execution));
  const sites = sitesOf(tables);
  // A line that another socket's core keeps taking away is no fault of where the memory lies.
  const contendedRemote = sum(contended.map(({ line }) => line.remoteExecution));
  for (const cause of CAUSES) {
    const found = await causeInsight(
      context,
      cause,
      sites,
      totals,
      cause.kind === "remote" ? contendedRemote : 0,
    );
    if (found) ranked.push(found);
  }
  ranked.sort((a, b) => b.weight - a.weight);
  if (ranked.length && context.recording.sampling.isPeriodic) caveats.push(IN_STEP);
  return { insights: ranked.slice(0, MAX_INSIGHTS).map(({ insight }) => insight), caveats };
}
