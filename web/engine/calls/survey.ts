/** Passes that replay all of a selection. */
import { sum } from "../collections.ts";
import { deleteWith } from "../core.ts";
import { AXES, isPause } from "../enums.ts";
import { type ResolvedFilter, selectsAll } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "../queries/context.ts";
import { rowsOf, type TallyRows } from "../queries/tallies.ts";
import { type Call, inOrderOfStart, toCall } from "./call.ts";
import type { Course } from "./course.ts";
import { replay, type ReplayAsk } from "./replay.ts";
import { CallFlag, type CallRows, type LongCalls, type Replayed } from "./rows.ts";
import { graft, newNode, totalsOf, type Totals } from "./timed-tree.ts";

/** Of a function's calls that the trace shows whole, and that lie in no other call of it. */
export interface CallSums {
  calls: number;
  work: number;
  longest: Call;
}

export interface Survey extends Totals {
  sums: Map<number, CallSums>;
  blocks: TallyRows["blocks"][];
}

/** Of the whole trace. */
export interface Outline extends Survey {
  long: LongCalls;
  /** By piece: the grain of its sketch. */
  grains: Map<number, number>;
  /** By thread. */
  depths: Map<number, number>;
}

/** The grains of all sketches together, and of one piece's. Each has a row for every depth. */
const [ALL_GRAINS, PIECE_GRAINS] = [50_000, 2048];
const WHOLE = CallFlag.START_SEEN | CallFlag.END_SEEN;

/** Gets the rows that count, of a table of calls. */
export type OnCalls = (rows: CallRows, counts: (row: number) => boolean) => void;

export function legsOf({ legs, threads }: Course, { tids, cpus }: ResolvedFilter): number[] {
  return [...legs.tid.keys()].filter(
    (leg) =>
      threads.has(legs.tid[leg]) &&
      (!tids?.length || tids.includes(legs.tid[leg])) &&
      (!cpus?.length || cpus.includes(legs.cpu[leg])),
  );
}

/** Finds the long calls that begin inside a filter, by the parts with which they begin. */
export class Beginnings {
  private readonly counted = new Set<string>();

  add({ parts }: Replayed): void {
    const wanted = CallFlag.OPENS | CallFlag.COUNTED;
    parts.flags.forEach(
      (flags, row) =>
        (flags & wanted) === wanted && this.counted.add(`${parts.leg[row]} ${parts.depth[row]}`),
    );
  }

  has(rows: CallRows, row: number): boolean {
    return this.counted.has(`${rows.leg[row]} ${rows.depth[row]}`);
  }
}

function newLongCalls({ core }: QueryContext, course: Course): { long: LongCalls } {
  const long = new core.LongCalls(course.legs);
  return deleteWith({ long }, long);
}

/** Replays the selection. Afterwards `onLong` gets the long calls of `functions`, or of all, that begin in it. */
async function pass(
  context: QueryContext,
  course: Course,
  ask: Omit<ReplayAsk, "legs"> & { filter: ResolvedFilter; functions: readonly number[] },
  control: Control,
  onPiece: (replayed: Replayed & { tallies: Record<string, Uint8Array> }) => void,
  onLong: OnCalls,
): Promise<{ long: LongCalls }> {
  const isWhole = selectsAll(ask.filter);
  const owner = isWhole ? newLongCalls(context, course) : await outlineOf(context, course, control);
  const beginnings = new Beginnings();
  for await (const replayed of replay(
    context,
    course,
    { ...ask, legs: legsOf(course, ask.filter) },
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
  course: Course,
  functions: readonly number[],
  filter: ResolvedFilter,
  control: Control,
  onCalls: OnCalls,
): Promise<void> {
  const ask = { filter, functions, wants: { watched: functions } };
  await pass(context, course, ask, control, ({ watched }) => onCalls(watched, () => true), onCalls);
}

async function surveyWith(
  context: QueryContext,
  course: Course,
  filter: ResolvedFilter,
  wants: ReplayAsk["wants"],
  control: Control,
  onPiece?: (replayed: Replayed) => void,
): Promise<Survey & { long: LongCalls }> {
  const root = newNode();
  const sums = new Map<number, CallSums>();
  const note = (rows: CallRows, row: number, calls: number, work: number): void => {
    const id = rows.function[row];
    if (isPause(id) || rows.flags[row] & CallFlag.MISSING || !course.legs.dated[rows.leg[row]]) return;
    const own = sums.get(id);
    const call =
      own && own.longest.work > rows.work[row] ? own.longest : toCall(context.symbols, course, rows, row);
    const longest =
      own?.longest.work === call.work && inOrderOfStart(own.longest, call) < 0 ? own.longest : call;
    sums.set(id, { calls: calls + (own?.calls ?? 0), work: work + (own?.work ?? 0), longest });
  };
  const tallies = { names: ["blocks"] };
  const merger = new context.core.Tallies(tallies.names);
  try {
    const owner = await pass(
      context,
      course,
      { filter, wants, tallies, functions: [] },
      control,
      (replayed) => {
        const { nodes, longest } = replayed;
        merger.add(replayed.tallies);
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

export function outlineOf(context: QueryContext, course: Course, control: Control): Promise<Outline> {
  return context.memo.get(["outline", AXES.length], course.axis, control, async (own) => {
    const { legs } = course;
    const [grains, depths] = [new Map<number, number>(), new Map<number, number>()];
    const grainsEach = Math.min(PIECE_GRAINS, Math.ceil(ALL_GRAINS / context.scanner.pieces.length));
    const wants: ReplayAsk["wants"] = (inPiece) => {
      const extent = sum(inPiece.map((leg) => Math.max(0, legs.until[leg] - legs.from[leg])));
      const grain = 2 ** Math.ceil(Math.log2(Math.max(1, extent / grainsEach)));
      grains.set(legs.piece[inPiece[0]], grain);
      return { sketch: { from: -Infinity, until: Infinity, grain } };
    };
    const survey = await surveyWith(context, course, {}, wants, own, ({ sketch, parts }) => {
      for (const { depth, leg } of [sketch, parts])
        depth.forEach((each, row) =>
          depths.set(legs.tid[leg[row]], Math.max(each + 1, depths.get(legs.tid[leg[row]]) ?? 0)),
        );
    });
    return Object.assign(survey, { grains, depths });
  });
}

export function surveyOf(
  context: QueryContext,
  course: Course,
  filter: ResolvedFilter,
  control: Control,
): Promise<Survey> {
  if (selectsAll(filter)) return outlineOf(context, course, control);
  return context.memo.get(["survey", 1], [course.axis, filter], control, (own) =>
    surveyWith(context, course, filter, {}, own),
  );
}
