/** Every call of a function: as a list, or as much of one as a page can show. */
import { type Control, passOf } from "../../base/control.ts";
import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { Axis } from "../../core/enums.ts";
import { functionsNamed, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import type { Call } from "../common/call.ts";
import { inOrderOfStart, toCall, unseenOf } from "./call.ts";
import { watchCalls } from "./survey.ts";
import { type ThreadIndex, threadIndexOf } from "./thread-index.ts";

export interface Subject {
  name: string;
  binary?: string;
  axis?: Axis;
}

/** The frames of that name. Overloads are different functions, so their common name is not enough. */
export function framesNamed(
  { symbols }: QueryContext,
  { summary }: ThreadIndex,
  { name, binary }: Subject,
): number[] {
  const all = functionsNamed(name, summary.functions);
  const names = [...new Set(all.map((id) => symbols.nameOf(id).name))];
  if (names.length > 1)
    throw new InputError(
      `${name} is the name of several functions.`,
      `Name one of them: ${formatList(names, 8)}.`,
    );
  const own = all.filter((id) => symbols.nameOf(id).binary === binary);
  return [...new Set((own.length ? own : all).map((id) => symbols.frameOf(id)))];
}

/** Those that begin inside the filter: by thread, in the order in which they began. */
export async function listCalls(
  context: QueryContext,
  filter: ResolvedFilter,
  subject: Subject,
  control: Control,
): Promise<{ axis: Axis; calls: Call[] }> {
  const threadIndex = await threadIndexOf(context, subject.axis, passOf(control, 0, 2));
  const calls: Call[] = [];
  await watchCalls(
    context,
    threadIndex,
    framesNamed(context, threadIndex, subject),
    filter,
    passOf(control, 1, 2),
    (rows, counts) =>
      rows.segment.forEach(
        (_, row) => counts(row) && calls.push(toCall(context.symbols, threadIndex, rows, row)),
      ),
  );
  return { axis: threadIndex.axis, calls: calls.sort(inOrderOfStart) };
}

/** Lengths are on the axis. The figures leave out calls that the trace shows only in part, unless all are such. */
export interface DurationHistogram {
  axis: Axis;
  function: string;
  /** Of the functions that have this name: which are counted, and which are not. */
  binaries: string[];
  elsewhere: string[];
  count: number;
  partial: number;
  p50: number;
  p99: number;
  max: number;
  /** Counts by the least length of each bucket, which is 1% wide at most. */
  histogram: Map<number, number>;
  slowest: Call[];
  /** An even sample, by length. It is all of them, and the percentiles are exact, unless `isSampled`. */
  sample: Call[];
  isSampled: boolean;
}

const [MAX_SLOWEST, MAX_SAMPLED] = [2000, 20_000];
const BUCKET_BITS = 7;

function bucketOf(length: number): number {
  const width = length < 2 ** BUCKET_BITS ? 1 : 2 ** (Math.floor(Math.log2(length)) - BUCKET_BITS);
  return length - (length % width);
}

/** Evenly from 0 to 1, so that the sample does not depend on the order in which calls come. */
function lotOf(position: number, depth: number): number {
  const mixed = Math.imul((position % 2 ** 32) ^ (depth << 20), 0x9e3779b1);
  return (Math.imul(mixed ^ (mixed >>> 15), 0x85ebca6b) >>> 0) / 2 ** 32;
}

const slowestFirst = (a: Call, b: Call): number => b.length - a.length || inOrderOfStart(a, b);

class Collector {
  count = 0;
  readonly histogram = new Map<number, number>();
  slowest: Call[] = [];
  sample: Call[] = [];
  share = 1;
  private least = -Infinity;

  add(length: number, lot: number, make: () => Call): void {
    const bucket = bucketOf(length);
    this.count++;
    this.histogram.set(bucket, (this.histogram.get(bucket) ?? 0) + 1);
    if (length < this.least && lot >= this.share) return;
    const call = make();
    if (length >= this.least && this.slowest.push(call) > 4 * MAX_SLOWEST) this.trim();
    if (lot < this.share) this.sample.push(call);
    while (this.sample.length > MAX_SAMPLED) {
      this.share /= 2;
      this.sample = this.sample.filter(({ position, depth }) => lotOf(position, depth) < this.share);
    }
  }

  trim(): void {
    this.slowest = this.slowest.sort(slowestFirst).slice(0, MAX_SLOWEST);
    this.least = this.slowest.at(-1)?.length ?? -Infinity;
  }

  /** By nearest rank. The sample must be sorted. */
  percentile(percent: number): number {
    const rank = Math.max(1, Math.ceil((percent * this.count) / 100));
    if (this.share === 1) return this.sample[rank - 1]?.length ?? 0;
    let seen = 0;
    return (
      [...this.histogram].sort(([a], [b]) => a - b).find(([, count]) => (seen += count) >= rank)?.[0] ?? 0
    );
  }
}

export function durationHistogramOf(
  context: QueryContext,
  threadIndex: ThreadIndex,
  ids: number[],
  filter: ResolvedFilter,
  control: Control,
): Promise<DurationHistogram> {
  const { symbols } = context;
  return context.memo.get(["durationHistogram", 4], [threadIndex.axis, ids, filter], control, async (own) => {
    const [whole, partial] = [new Collector(), new Collector()];
    await watchCalls(context, threadIndex, ids, filter, own, (rows, counts) =>
      rows.flags.forEach((flags, row) => {
        if (!counts(row)) return;
        const into = unseenOf(flags) || !threadIndex.segments.dated[rows.segment[row]] ? partial : whole;
        into.add(rows.end[row] - rows.start[row], lotOf(rows.position[row], rows.depth[row]), () =>
          toCall(symbols, threadIndex, rows, row),
        );
      }),
    );
    const measured = whole.count ? whole : partial;
    const slowest = [...whole.slowest, ...partial.slowest].sort(slowestFirst).slice(0, MAX_SLOWEST);
    measured.trim();
    measured.sample.sort((a, b) => a.length - b.length || inOrderOfStart(a, b));
    const { name } = symbols.nameOf(ids[0]);
    const binaries = [...new Set(ids.map((id) => symbols.nameOf(id).binary))];
    const namesakes = threadIndex.summary.functions.filter(
      (row) => row.name === name && !binaries.includes(row.binary),
    );
    return {
      axis: threadIndex.axis,
      function: name,
      binaries,
      elsewhere: [...new Set(namesakes.map(({ binary }) => binary))],
      count: whole.count + partial.count,
      partial: partial.count,
      p50: measured.percentile(50),
      p99: measured.percentile(99),
      max: measured.slowest.at(0)?.length ?? 0,
      histogram: measured.histogram,
      slowest,
      sample: measured.sample,
      isSampled: measured.share < 1,
    };
  });
}

export async function durationHistogram(
  context: QueryContext,
  filter: ResolvedFilter,
  subject: Subject,
  control: Control,
): Promise<DurationHistogram> {
  const threadIndex = await threadIndexOf(context, subject.axis, control);
  return durationHistogramOf(
    context,
    threadIndex,
    framesNamed(context, threadIndex, subject),
    filter,
    control,
  );
}
