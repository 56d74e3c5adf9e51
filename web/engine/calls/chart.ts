/** The flame chart. */
import type { FunctionName } from "../binaries/symbols.ts";
import { type Axis, MAX_DEPTH } from "../enums.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "../queries/context.ts";
import { type Course, courseOf, type Thread } from "./course.ts";
import { replay } from "./replay.ts";
import type { CallRows } from "./rows.ts";
import { outlineOf } from "./survey.ts";

export interface ChartPlan extends Pick<Course, "axis" | "axes"> {
  /** On the axis of time, where it begins on perf's clock. */
  origin: bigint;
  threads: (Thread & { depth: number })[];
  /** Whether some stack grew too deep, and is cut off. */
  capped: boolean;
}

export function threadsIn({ threads }: Course, { tids, pids, cpus }: ResolvedFilter): Thread[] {
  const allows = (list: readonly number[] | undefined, own: number[]): boolean =>
    !list?.length || own.some((id) => list.includes(id));
  return [...threads.values()]
    .filter((thread) => allows(tids, [thread.tid]) && allows(pids, [thread.pid]) && allows(cpus, thread.cpus))
    .map((thread) => ({ ...thread, legs: undefined }));
}

export async function chartPlan(
  context: QueryContext,
  filter: ResolvedFilter,
  { axis }: { axis?: Axis },
  control: Control,
): Promise<ChartPlan> {
  const course = await courseOf(context, axis, control);
  const { depths } = await outlineOf(context, course, control);
  return {
    axis: course.axis,
    axes: course.axes,
    origin: course.scale.origin,
    threads: threadsIn(course, filter).map((thread) => ({
      ...thread,
      depth: Math.min(MAX_DEPTH, depths.get(thread.tid) ?? 1),
    })),
    capped: course.summary.tree?.capped ?? false,
  };
}

export interface ChartRequest {
  axis: Axis;
  tids: number[];
  from: number;
  until: number;
  /** How many parts of the window can be told apart. */
  grains: number;
  /** Whether to decode where the summaries are too coarse. */
  decodes: boolean;
}

export interface Chart extends Pick<ChartRequest, "from" | "until"> {
  threads: Map<number, CallRows>;
  names: Map<number, FunctionName>;
  /** Whether decoding would show more. */
  isCoarse: boolean;
}

export async function chart(
  context: QueryContext,
  _: ResolvedFilter,
  request: ChartRequest,
  control: Control,
): Promise<Chart> {
  const { tids, from, until } = request;
  const course = await courseOf(context, request.axis, control);
  const outline = await outlineOf(context, course, control);
  const { legs } = course;
  const view = { from, until, grain: 2 ** Math.floor(Math.log2((until - from) / request.grains)) };
  const inView = new Map(
    tids.map((tid) => [
      tid,
      (course.threads.get(tid)?.legs ?? []).filter(
        (leg) => legs.until[leg] >= from && legs.from[leg] <= until,
      ),
    ]),
  );
  const coarse = tids.filter((tid) =>
    inView.get(tid)?.some((leg) => (outline.grains.get(legs.piece[leg]) ?? 0) > 2 * view.grain),
  );

  const sketches: CallRows[] = [];
  const decoded = request.decodes ? coarse : [];
  const ask = { legs: decoded.flatMap((tid) => inView.get(tid) ?? []), wants: { sketch: view } };
  for await (const { sketch } of replay(context, course, ask, control)) sketches.push(sketch);

  const threads = new Map(
    tids.map((tid) => [tid, outline.long.draw(tid, view, decoded.includes(tid) ? sketches : undefined)]),
  );
  const ids = new Set([...threads.values()].flatMap((rows) => [...new Set(rows.function)]));
  return {
    from,
    until,
    threads,
    names: new Map([...ids].map((id) => [id, context.symbols.nameOf(id)])),
    isCoarse: coarse.length > decoded.length,
  };
}
