/** All calls as a stream, each thread's in the order in which they began. */
import { compare, getOrAdd } from "../../base/collections.ts";
import { type Control, passOf } from "../../base/control.ts";
import type { Interval } from "../../base/interval.ts";
import { type Axis, isPause, MAX_DEPTH } from "../../core/enums.ts";
import { CallFlag, type CallRows } from "../../core/stack-rows.ts";
import { looksInside, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import type { Call } from "../common/call.ts";
import { toCall } from "./call.ts";
import { threadsIn } from "./chart.ts";
import { framesNamed } from "./duration-histogram.ts";
import { replay } from "./replay.ts";
import { Beginnings, outlineOf, segmentsOf } from "./survey.ts";
import { type Thread, type ThreadIndex, threadIndexOf } from "./thread-index.ts";

export interface CallSliceOptions {
  axis?: Axis;
  /** Shorter calls are left out. */
  shortest?: number;
}

export interface CallSlices {
  axis: Axis;
  /** On the axis of time, where it begins on perf's clock. */
  origin: bigint;
  /** Those that have no place on the axis are `undated`, and left out. */
  threads: Thread[];
  undated: Thread[];
  /** The calls and pauses that are under way in each of the filter's times, and pass its other keys. */
  windows: (Interval<number> & { calls: AsyncGenerator<Call[]> })[];
}

interface Request {
  filter: ResolvedFilter;
  window: Interval<number>;
  shortest: number;
  /** Only these functions, and no pauses. */
  watched?: number[];
}

type Row = readonly [rows: CallRows, row: number];

const CALLS_IN_BATCH = 4096;
/** Those of a pause in a sketch, and of no call. */
const PAUSE_FLAGS = CallFlag.START_SEEN | CallFlag.END_SEEN | CallFlag.MISSING;
const EVERYWHERE = { from: -Infinity, until: Infinity };
/** The share of the work that the passes before the stream take. */
const PREPARATION = 0.2;

/** A pause comes before the calls that begin after it. */
const inOrder = ([a, m]: Row, [b, n]: Row): number =>
  a.position[m] - b.position[n] ||
  a.start[m] - b.start[n] ||
  Number(b.flags[n] === PAUSE_FLAGS) - Number(a.flags[m] === PAUSE_FLAGS) ||
  a.depth[m] - b.depth[n];

/** The filter's times on the axis, sorted and apart. */
function windowsOf({ scale }: ThreadIndex, times: readonly Interval[]): Interval<number>[] {
  const windows: Interval<number>[] = [];
  for (const each of times.toSorted((a, b) => compare(a.from, b.from))) {
    const [from, until] = [each.from, each.until].map((time) => Number(time - scale.origin));
    const last = windows.at(-1);
    if (last && from <= last.until) last.until = Math.max(last.until, until);
    else windows.push({ from, until });
  }
  return windows;
}

async function* callsIn(
  context: QueryContext,
  threadIndex: ThreadIndex,
  { filter, window, shortest, watched }: Request,
  control: Control,
): AsyncGenerator<Call[]> {
  const { segments } = threadIndex;
  const long = (await outlineOf(context, threadIndex, control)).long.all(watched ?? []);
  const threads = threadsIn(threadIndex, filter).map(({ tid }) => ({
    tid,
    own: threadIndex.threads.get(tid)?.segments ?? [],
    next: 0,
  }));
  const tids = new Set(threads.map(({ tid }) => tid));
  const wanted = segmentsOf(threadIndex, filter).filter(
    (segment) =>
      tids.has(segments.tid[segment]) &&
      segments.until[segment] >= window.from &&
      segments.from[segment] <= window.until,
  );
  const isNarrow =
    looksInside(filter) || !!filter.cpus?.length || !!filter.times?.length || !!filter.instructions;
  const beginnings = new Beginnings();
  const counts = ([rows, row]: Row): boolean =>
    !isNarrow ||
    (rows === long
      ? beginnings.has(rows, row)
      : rows.flags[row] === PAUSE_FLAGS || !!(rows.flags[row] & CallFlag.COUNTED));

  const bySegment = new Map<number, Row[]>();
  function gather(rows: CallRows): void {
    rows.segment.forEach((segment, row) => {
      const [start, end] = [rows.start[row], rows.end[row]];
      const isShown = end - start >= shortest && end > window.from && start < window.until;
      if (isShown && (watched || rows.depth[row] < MAX_DEPTH))
        getOrAdd(bySegment, segment, () => []).push([rows, row]);
    });
  }

  // Pieces come in their own order, so a leg waits for those of its thread before it.
  const awaited = new Set(wanted.map((segment) => segments.piece[segment]));
  function* release(): Generator<Call[]> {
    const calls: Call[] = [];
    for (const thread of threads) {
      for (
        ;
        thread.next < thread.own.length && !awaited.has(segments.piece[thread.own[thread.next]]);
        thread.next++
      ) {
        const segment = thread.own[thread.next];
        for (const [rows, row] of (bySegment.get(segment) ?? []).filter(counts).sort(inOrder))
          if (calls.push(toCall(context.symbols, threadIndex, rows, row)) === CALLS_IN_BATCH)
            yield calls.splice(0);
        bySegment.delete(segment);
      }
    }
    yield calls;
  }

  gather(long);
  const wants = watched ? { watched } : { detail: { ...window, resolution: shortest } };
  for await (const replayed of replay(context, threadIndex, { segments: wanted, filter, wants }, control)) {
    beginnings.add(replayed);
    gather(watched ? replayed.watched : replayed.detail);
    awaited.delete(replayed.piece);
    yield* release();
  }
  awaited.clear();
  yield* release();
}

async function prepare(
  context: QueryContext,
  axis: Axis | undefined,
  control: Control,
): Promise<ThreadIndex> {
  const threadIndex = await threadIndexOf(context, axis, passOf(control, 0, 2 / PREPARATION));
  await outlineOf(context, threadIndex, passOf(control, 1, 2 / PREPARATION));
  return threadIndex;
}

const streamOf = (control: Control, index: number, streams: number): Control =>
  passOf(
    { ...control, onProgress: (share) => control.onProgress?.(PREPARATION + (1 - PREPARATION) * share) },
    index,
    streams,
  );

/** Those that begin inside the filter: of one function, or of all. */
export async function allCalls(
  context: QueryContext,
  filter: ResolvedFilter,
  { name }: { name?: string },
  control: Control,
): Promise<AsyncGenerator<Call[]>> {
  const threadIndex = await prepare(context, undefined, control);
  const watched = name === undefined ? undefined : framesNamed(context, threadIndex, { name });
  const request = { filter, window: EVERYWHERE, shortest: 0, watched };
  return (async function* () {
    for await (const calls of callsIn(context, threadIndex, request, streamOf(control, 0, 1)))
      yield calls.filter(({ id }) => !isPause(id));
  })();
}

export async function callSlices(
  context: QueryContext,
  filter: ResolvedFilter,
  { axis, shortest = 0 }: CallSliceOptions,
  control: Control,
): Promise<CallSlices> {
  const threadIndex = await prepare(context, axis, control);
  const all = threadsIn(threadIndex, filter);
  const [threads, undated] = [true, false].map((wanted) => all.filter(({ isDated }) => isDated === wanted));
  const cuts =
    threadIndex.axis === "time" && filter.times?.length ? windowsOf(threadIndex, filter.times) : undefined;
  const rest = { ...filter, tids: threads.map(({ tid }) => tid), times: cuts ? undefined : filter.times };
  const windows = (threads.length ? (cuts ?? [EVERYWHERE]) : []).map((window, n, { length }) => ({
    ...window,
    calls: callsIn(context, threadIndex, { filter: rest, window, shortest }, streamOf(control, n, length)),
  }));
  return { axis: threadIndex.axis, origin: threadIndex.scale.origin, threads, undated, windows };
}
