// Streams the calls of an instruction trace for the library and for exports, without holding them all in
// memory. Each thread's calls come in the order in which they began. Workers decode the trace in pieces of a
// few megabytes. A thread moves between CPUs, so its calls arrive out of order, and they wait here until the
// pieces with that thread's earlier calls have arrived too.
//
// A segment, here, is a replay segment: a run of one thread on one CPU, which a worker can replay, that is,
// decode again with the right call stack and clock. A long call reaches across several segments, so no worker
// sees it whole. Long calls come from the overview, the cached result of one replay of the whole trace.
//
// A pause is a time in which a thread's own code did not run, such as a system call. Our C++ core reports
// calls and pauses in `CallRows`, a table with an array for each column. A row's `position` is the number of
// instructions that its thread had run before, and its `start` and `end` are in time, cycles or instructions.

import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { Interval } from "../../base/interval.ts";
import { MAX_DEPTH } from "../../core/enums.ts";
import { CallFlag, type CallRows } from "../../core/replay-types.ts";
import { needsDecodingToApply, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import type { Call } from "../common/call.ts";
import { toCall } from "./call.ts";
import { SelectedLongCalls } from "./long-calls.ts";
import { overviewOf } from "./overview.ts";
import { replay } from "./replay.ts";
import { selectSegments, selectThreads, type ThreadIndex, touchesRange } from "./thread-index.ts";

interface CallStreamRequest {
  filter: ResolvedFilter;
  /** The range of the axis (time, cycles or instructions) that the calls must overlap. */
  window: Interval<number>;
  /** Calls with a shorter length on the axis are left out. */
  minLength: number;
  /**
   * Limits the stream to these functions. If it is absent, the stream has all functions, and the pauses too.
   */
  functionIds?: number[];
}

interface RowRef {
  rows: CallRows;
  row: number;
}

const MAX_CALLS_PER_BATCH = 4096;
/** The C++ core gives exactly these flags to the row of a pause, and to no row of a call. */
const PAUSE_FLAGS = CallFlag.START_SEEN | CallFlag.END_SEEN | CallFlag.MISSING;

function isPauseRow({ rows, row }: RowRef): boolean {
  return rows.flags[row] === PAUSE_FLAGS;
}

function overlaps({ start, end }: CallRows, row: number, window: Interval<number>): boolean {
  return end[row] > window.from && start[row] < window.until;
}

/** A pause comes before the calls that begin when it ends. */
function rowsInOrderOfStart(a: RowRef, b: RowRef): number {
  return (
    a.rows.position[a.row] - b.rows.position[b.row] ||
    a.rows.start[a.row] - b.rows.start[b.row] ||
    Number(isPauseRow(b)) - Number(isPauseRow(a)) ||
    a.rows.depth[a.row] - b.rows.depth[b.row]
  );
}

/**
 * Holds rows, grouped by the segment in which they begin, until all earlier rows of their thread are known.
 */
class ReorderBuffer {
  /** The pieces whose results have not arrived yet. */
  readonly awaitedPieces: Set<number>;
  private readonly rowsBySegment = new Map<number, RowRef[]>();
  /** Each thread's segments in order, and how many of them have been released. */
  private readonly threads: { segments: readonly number[]; releasedCount: number }[];

  constructor(
    private readonly threadIndex: ThreadIndex,
    tids: Set<number>,
    replayedSegments: number[],
  ) {
    this.awaitedPieces = new Set(
      replayedSegments.map((segment) => threadIndex.replaySegments.piece[segment]),
    );
    this.threads = Array.from(tids, (tid) => ({
      segments: threadIndex.segmentsOfThread(tid),
      releasedCount: 0,
    }));
  }

  add(rows: CallRows, { window, minLength, functionIds }: CallStreamRequest): void {
    // A stream of all functions stops at the stack depth that a chart can draw.
    const maxDepth = functionIds ? Infinity : MAX_DEPTH;
    for (let row = 0; row < rows.segment.length; row++) {
      const isLongEnough = rows.end[row] - rows.start[row] >= minLength;
      if (isLongEnough && overlaps(rows, row, window) && rows.depth[row] < maxDepth) {
        getOrAdd(this.rowsBySegment, rows.segment[row], () => []).push({ rows, row });
      }
    }
  }

  /**
   * Yields and forgets the rows of each segment that has arrived, once its thread's earlier segments have.
   */
  *releaseReadySegments(): Generator<RowRef[]> {
    for (const thread of this.threads) {
      while (thread.releasedCount < thread.segments.length) {
        const segment = thread.segments[thread.releasedCount];
        if (this.awaitedPieces.has(this.threadIndex.replaySegments.piece[segment])) break;
        thread.releasedCount++;
        yield this.rowsBySegment.get(segment) ?? [];
        this.rowsBySegment.delete(segment);
      }
    }
  }
}

function selectsWholeThreads(filter: ResolvedFilter): boolean {
  return (
    !needsDecodingToApply(filter) && !filter.cpus?.length && !filter.times?.length && !filter.instructions
  );
}

/** Yields the calls that begin inside the filter, in batches that can be empty. */
export async function* streamCalls(
  context: QueryContext,
  threadIndex: ThreadIndex,
  request: CallStreamRequest,
  control: Control,
): AsyncGenerator<Call[]> {
  const { filter, window, minLength, functionIds } = request;
  const overview = await overviewOf(context, threadIndex, control);
  // An empty list stands for all functions.
  const longCalls = overview.longCalls.all(functionIds ?? []);
  const selectedLongCalls = new SelectedLongCalls();
  const tids = new Set(selectThreads(threadIndex, filter).map(({ tid }) => tid));
  const isEveryRowSelected = selectsWholeThreads(filter);
  // Only the replay of the segment in which a long call begins tells whether the filter selects the call.
  // That segment can lie before the window.
  const beginningsOfLongCalls = new Set(
    longCalls.segment.filter((_, row) => !isEveryRowSelected && overlaps(longCalls, row, window)),
  );
  const segments = selectSegments(threadIndex, filter).filter(
    (segment) =>
      tids.has(threadIndex.replaySegments.tid[segment]) &&
      (touchesRange(threadIndex, segment, window) || beginningsOfLongCalls.has(segment)),
  );
  const buffer = new ReorderBuffer(threadIndex, tids, segments);

  function isSelected(candidate: RowRef): boolean {
    if (isEveryRowSelected) return true;
    const { rows, row } = candidate;
    // The overview was made without a filter. Only the replay of the segment in which a long call begins
    // shows whether the call passes, and `selectedLongCalls` collects those answers.
    if (rows === longCalls) return selectedLongCalls.has(rows, row);
    // The core sets COUNTED on a call that begins inside the filter.
    return isPauseRow(candidate) || (rows.flags[row] & CallFlag.COUNTED) !== 0;
  }

  function* releaseReadyCalls(): Generator<Call[]> {
    const batch: Call[] = [];
    for (const rowsOfSegment of buffer.releaseReadySegments()) {
      for (const { rows, row } of rowsOfSegment.filter(isSelected).sort(rowsInOrderOfStart)) {
        batch.push(toCall(context.symbols, threadIndex, rows, row));
        if (batch.length === MAX_CALLS_PER_BATCH) yield batch.splice(0);
      }
    }
    yield batch;
  }

  buffer.add(longCalls, request);
  // `watched` asks the replay for every call of some functions. `detail` asks for the calls of all functions
  // in the window, and for the pauses. In both cases the result has the calls in a table named like the
  // option.
  const options = functionIds ? { watched: functionIds } : { detail: { ...window, resolution: minLength } };
  for await (const replayed of replay(context, threadIndex, { segments, filter, options }, control)) {
    selectedLongCalls.add(replayed);
    buffer.add(functionIds ? replayed.watched : replayed.detail, request);
    buffer.awaitedPieces.delete(replayed.piece);
    yield* releaseReadyCalls();
  }
  // This releases whatever still waits, such as the long calls if there was no piece to replay.
  buffer.awaitedPieces.clear();
  yield* releaseReadyCalls();
}
