/** Passes that replay all of a selection. */
import { sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { AXES, isPause } from "../../core/enums.ts";
import { deleteWith } from "../../core/module.ts";
import { CallFlag, type CallRows, type LongCalls, type Replayed } from "../../core/stack-rows.ts";
import {
  type AggregateRows,
  type QueryContext,
  type ResolvedFilter,
  rowsOf,
  selectsAll,
} from "../../engine/index.ts";
import type { Call } from "../common/call.ts";
import { inOrderOfStart, toCall } from "./call.ts";
import { replay, type ReplayScan } from "./replay.ts";
import type { ThreadIndex } from "./thread-index.ts";
import { graft, newNode, type Totals, totalsOf } from "./timed-tree.ts";

/** Of a function's calls that the trace shows whole, and that lie in no other call of it. */
export interface CallSums {
  calls: number;
  work: number;
  longest: Call;
}

export interface Survey extends Totals {
  sums: Map<number, CallSums>;
  blocks: AggregateRows["blocks"][];
}

/** Of the whole trace. */
export interface Outline extends Survey {
  long: LongCalls;
  /** By piece: the grain of its sketch. */
  resolutions: Map<number, number>;
  /** By thread. */
  depths: Map<number, number>;
}

/** The grains of all sketches together, and of one piece's. Each has a row for every depth. */
const [ALL_GRAINS, PIECE_GRAINS] = [50_000, 2048];
const WHOLE = CallFlag.START_SEEN | CallFlag.END_SEEN;

/** Gets the rows that count, of a table of calls. */
export type OnCalls = (rows: CallRows, counts: (row: number) => boolean) => void;

export function segmentsOf({ segments, threads }: ThreadIndex, { tids, cpus }: ResolvedFilter): number[] {
  return [...segments.tid.keys()].filter(
    (segment) =>
      threads.has(segments.tid[segment]) &&
      (!tids?.length || tids.includes(segments.tid[segment])) &&
      (!cpus?.length || cpus.includes(segments.cpu[segment])),
  );
}

/** Finds the long calls that begin inside a filter, by the parts with which they begin. */
export class Beginnings {
  private readonly counted = new Set<string>();

  add({ parts }: Replayed): void {
    const wanted = CallFlag.OPENS | CallFlag.COUNTED;
    parts.flags.forEach(
      (flags, row) =>
        (flags & wanted) === wanted && this.counted.add(`${parts.segment[row]} ${parts.depth[row]}`),
    );
  }

  has(rows: CallRows, row: number): boolean {
    return this.counted.has(`${rows.segment[row]} ${rows.depth[row]}`);
  }
}

function newLongCalls({ core }: QueryContext, threadIndex: ThreadIndex): { long: LongCalls } {
  const long = new core.LongCalls(threadIndex.segments);
  return deleteWith({ long }, long);
}

/** Replays the selection. Afterwards `onLong` gets the long calls of `functions`, or of all, that begin in it. */
async function pass(
  context: QueryContext,
  threadIndex: ThreadIndex,
  ask: Omit<ReplayScan, "segments"> & { filter: ResolvedFilter; functions: readonly number[] },
  control: Control,
  onPiece: (replayed: Replayed & { aggregates: Record<string, Uint8Array> }) => void,
  onLong: OnCalls,
): Promise<{ long: LongCalls }> {
  const isWhole = selectsAll(ask.filter);
  const owner = isWhole ? newLongCalls(context, threadIndex) : await outlineOf(context, threadIndex, control);
  const beginnings = new Beginnings();
  for await (const replayed of replay(
    context,
    threadIndex,
    { ...ask, segments: segmentsOf(threadIndex, ask.filter) },
    control,
  )) {
    if (isWhole) owner.long.add(replayed);
    else beginnings.add(replayed);
    onPiece(replayed);
  }
  if (isWhole) owner.long.finish();
  const rows = owner.long.all(ask.functions);
  onLong(rows, (row) => isWhole || beginnings.has(rows, row));
  return owner;
}

/** Every call of these functions that begins inside the filter, in no order. */
export async function watchCalls(
  context: QueryContext,
  threadIndex: ThreadIndex,
  functions: readonly number[],
  filter: ResolvedFilter,
  control: Control,
  onCalls: OnCalls,
): Promise<void> {
  const ask = { filter, functions, wants: { watched: functions } };
  await pass(context, threadIndex, ask, control, ({ watched }) => onCalls(watched, () => true), onCalls);
}

async function surveyWith(
  context: QueryContext,
  threadIndex: ThreadIndex,
  filter: ResolvedFilter,
  wants: ReplayScan["wants"],
  control: Control,
  onPiece?: (replayed: Replayed) => void,
): Promise<Survey & { long: LongCalls }> {
  const root = newNode();
  const sums = new Map<number, CallSums>();
  const note = (rows: CallRows, row: number, calls: number, work: number): void => {
    const id = rows.function[row];
    if (isPause(id) || rows.flags[row] & CallFlag.MISSING || !threadIndex.segments.dated[rows.segment[row]])
      return;
    const own = sums.get(id);
    const call =
      own && own.longest.work > rows.work[row]
        ? own.longest
        : toCall(context.symbols, threadIndex, rows, row);
    const longest =
      own?.longest.work === call.work && inOrderOfStart(own.longest, call) < 0 ? own.longest : call;
    sums.set(id, { calls: calls + (own?.calls ?? 0), work: work + (own?.work ?? 0), longest });
  };
  const aggregates = { names: ["blocks"] };
  const merger = new context.core.Aggregates(aggregates.names);
  try {
    const owner = await pass(
      context,
      threadIndex,
      { filter, wants, aggregates, functions: [] },
      control,
      (replayed) => {
        const { nodes, longest } = replayed;
        merger.add(replayed.aggregates);
        graft(root, replayed);
        nodes.wholeCalls.forEach((calls, row) => calls && note(longest, row, calls, nodes.wholeWork[row]));
        onPiece?.(replayed);
      },
      (rows, counts) =>
        rows.flags.forEach(
          (flags, row) =>
            (flags & (WHOLE | CallFlag.NESTED)) === WHOLE &&
            counts(row) &&
            note(rows, row, 1, rows.work[row]),
        ),
    );
    const survey = { ...totalsOf(root), sums, blocks: rowsOf<"blocks">(merger.tables().blocks) };
    // The long calls live as long as their owner does.
    return selectsAll(filter) ? Object.assign(owner, survey) : { ...survey, long: owner.long };
  } finally {
    merger.delete();
  }
}

export function outlineOf(
  context: QueryContext,
  threadIndex: ThreadIndex,
  control: Control,
): Promise<Outline> {
  return context.memo.get(["outline", AXES.length], threadIndex.axis, control, async (own) => {
    const { segments } = threadIndex;
    const [resolutions, depths] = [new Map<number, number>(), new Map<number, number>()];
    const grainsEach = Math.min(PIECE_GRAINS, Math.ceil(ALL_GRAINS / context.scanner.pieces.length));
    const wants: ReplayScan["wants"] = (inPiece) => {
      const extent = sum(
        inPiece.map((segment) => Math.max(0, segments.until[segment] - segments.from[segment])),
      );
      const resolution = 2 ** Math.ceil(Math.log2(Math.max(1, extent / grainsEach)));
      resolutions.set(segments.piece[inPiece[0]], resolution);
      return { detail: { from: -Infinity, until: Infinity, resolution } };
    };
    const survey = await surveyWith(context, threadIndex, {}, wants, own, ({ detail, parts }) => {
      for (const { depth, segment } of [detail, parts])
        depth.forEach((each, row) =>
          depths.set(
            segments.tid[segment[row]],
            Math.max(each + 1, depths.get(segments.tid[segment[row]]) ?? 0),
          ),
        );
    });
    return Object.assign(survey, { resolutions, depths });
  });
}

export function surveyOf(
  context: QueryContext,
  threadIndex: ThreadIndex,
  filter: ResolvedFilter,
  control: Control,
): Promise<Survey> {
  if (selectsAll(filter)) return outlineOf(context, threadIndex, control);
  return context.memo.get(["survey", 1], [threadIndex.axis, filter], control, (own) =>
    surveyWith(context, threadIndex, filter, {}, own),
  );
}
