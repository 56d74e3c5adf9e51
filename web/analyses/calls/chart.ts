/** The flame chart. */
import type { Control } from "../../base/control.ts";
import { type Axis, MAX_DEPTH } from "../../core/enums.ts";
import type { CallRows } from "../../core/stack-rows.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { FunctionName } from "../../symbols/symbols.ts";
import { replay } from "./replay.ts";
import { outlineOf } from "./survey.ts";
import { type Thread, type ThreadIndex, threadIndexOf } from "./thread-index.ts";

export interface ChartPlan extends Pick<ThreadIndex, "axis" | "axes"> {
  /** On the axis of time, where it begins on perf's clock. */
  origin: bigint;
  threads: (Thread & { depth: number })[];
  /** Whether some stack grew too deep, and is cut off. */
  capped: boolean;
}

export function threadsIn({ threads }: ThreadIndex, { tids, pids, cpus }: ResolvedFilter): Thread[] {
  const allows = (list: readonly number[] | undefined, own: number[]): boolean =>
    !list?.length || own.some((id) => list.includes(id));
  return [...threads.values()]
    .filter((thread) => allows(tids, [thread.tid]) && allows(pids, [thread.pid]) && allows(cpus, thread.cpus))
    .map((thread) => ({ ...thread, segments: undefined }));
}

export async function chartPlan(
  context: QueryContext,
  filter: ResolvedFilter,
  { axis }: { axis?: Axis },
  control: Control,
): Promise<ChartPlan> {
  const threadIndex = await threadIndexOf(context, axis, control);
  const { depths } = await outlineOf(context, threadIndex, control);
  return {
    axis: threadIndex.axis,
    axes: threadIndex.axes,
    origin: threadIndex.scale.origin,
    threads: threadsIn(threadIndex, filter).map((thread) => ({
      ...thread,
      depth: Math.min(MAX_DEPTH, depths.get(thread.tid) ?? 1),
    })),
    capped: threadIndex.summary.tree?.capped ?? false,
  };
}

export interface ChartRequest {
  axis: Axis;
  tids: number[];
  from: number;
  until: number;
  /** How many parts of the window can be told apart. */
  resolutions: number;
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
  const threadIndex = await threadIndexOf(context, request.axis, control);
  const outline = await outlineOf(context, threadIndex, control);
  const { segments } = threadIndex;
  const view = { from, until, resolution: 2 ** Math.floor(Math.log2((until - from) / request.resolutions)) };
  const inView = new Map(
    tids.map((tid) => [
      tid,
      (threadIndex.threads.get(tid)?.segments ?? []).filter(
        (segment) => segments.until[segment] >= from && segments.from[segment] <= until,
      ),
    ]),
  );
  const coarse = tids.filter((tid) =>
    inView
      .get(tid)
      ?.some((segment) => (outline.resolutions.get(segments.piece[segment]) ?? 0) > 2 * view.resolution),
  );

  const sketches: CallRows[] = [];
  const decoded = request.decodes ? coarse : [];
  const ask = { segments: decoded.flatMap((tid) => inView.get(tid) ?? []), wants: { detail: view } };
  for await (const { detail } of replay(context, threadIndex, ask, control)) sketches.push(detail);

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
