/** What a thread ran, in order. */
import { lastAtOrBefore } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { InputError } from "../../base/input-error.ts";
import type { Axis } from "../../core/enums.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import type { Call } from "../common/call.ts";
import { threadsIn } from "./chart.ts";
import { Path, type Step } from "./path.ts";
import { segmentsAt, type Thread, type ThreadIndex, threadIndexOf } from "./thread-index.ts";

export interface Executed extends Step, InstructionInfo {
  tid: number;
  /** On perf's clock, interpolated. */
  time?: bigint;
  /** Of a conditional branch. */
  taken?: boolean;
  /** The text of its innermost line. */
  source?: string;
}

export interface ListingRequest {
  /** By default the busiest of the selection. */
  tid?: number;
  /** A negative one counts from the thread's end. By default it is where the selection begins. */
  position?: number;
  /** How many instructions to list before the position, and from it on. */
  before: number;
  after: number;
}

export interface Listing {
  axis: Axis;
  threads: Thread[];
  thread: Thread;
  position: number;
  cpu: number;
  rows: Executed[];
  /** At the position. */
  stack: Call[];
  source?: { file: string; line: number; firstLine: number; lines: string[] };
  problem?: string;
}

const SOURCE_LINES = 60;

async function startOf(path: Path, threadIndex: ThreadIndex, { times }: ResolvedFilter): Promise<number> {
  if (!times?.length || threadIndex.axis !== "time") return 0;
  const { segments, threads, scale } = threadIndex;
  const reading = Number(times[0].from - scale.origin);
  const own = threads.get(path.tid)?.segments ?? [];
  const segment =
    own[
      Math.max(
        0,
        lastAtOrBefore(own, (each) => segments.from[each] <= reading),
      )
    ];
  let [low, high] = [segments.position[segment], segments.position[segment] + segments.executed[segment]];
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if ((await path.at(middle)).reading < reading) low = middle + 1;
    else high = middle;
  }
  return low;
}

export async function listing(
  context: QueryContext,
  filter: ResolvedFilter,
  request: ListingRequest,
  control: Control,
): Promise<Listing> {
  const threadIndex = await threadIndexOf(context, undefined, control);
  const threads = threadsIn(threadIndex, filter);
  const tid = request.tid ?? threads.at(0)?.tid;
  if (tid === undefined)
    throw new InputError(
      "No thread of the selection ran anything that could be decoded.",
      "Widen the filters, or add the binaries.",
    );
  const path = new Path(context, threadIndex, tid, control);
  const [thread] = threadsIn(threadIndex, { tids: [tid] });
  const wanted = request.position ?? (await startOf(path, threadIndex, filter));
  const position = path.clamp(wanted < 0 ? path.length + wanted : wanted);

  const rows: Executed[] = [];
  for (
    let at = path.clamp(position - request.before);
    at < Math.min(position + request.after, path.length);
    at++
  ) {
    const step = await path.at(at);
    const place = await path.placeOf(step);
    const [frame] = place.frames;
    const next = place.conditional && at + 1 < path.length ? await path.at(at + 1) : undefined;
    rows.push({
      ...step,
      ...place,
      tid,
      time:
        threadIndex.axis === "time" && thread.isDated
          ? threadIndex.scale.origin + BigInt(step.reading)
          : undefined,
      taken: next && !next.pause && next.depth <= step.depth ? next.pc !== step.pc + 4n : undefined,
      source: frame && (await context.sources.linesOf(frame.file))?.[frame.line - 1],
    });
  }

  const step = await path.at(position);
  const [frame] = (await path.placeOf(step)).frames;
  const text = frame?.line ? await context.sources.linesOf(frame.file) : undefined;
  const firstLine = Math.max(1, (frame?.line ?? 0) - SOURCE_LINES);
  return {
    axis: threadIndex.axis,
    threads,
    thread,
    position,
    cpu: threadIndex.segments.cpu[segmentsAt(threadIndex, tid, position, position + 1).at(-1) ?? 0],
    rows,
    stack: await path.stackAt(position),
    source: frame && {
      ...frame,
      firstLine,
      lines: text?.slice(firstLine - 1, frame.line + SOURCE_LINES) ?? [],
    },
    problem: await context.code.problemOf(step.image),
  };
}
