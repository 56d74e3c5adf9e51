/** Moving along a thread's path, as a debugger would, in both directions. */
import type { Control } from "../../base/control.ts";
import { toColumns } from "../../core/columns.ts";
import type { ImageRange, QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { threadsIn } from "./chart.ts";
import { Path } from "./path.ts";
import { replay } from "./replay.ts";
import { segmentsAt, type ThreadIndex, threadIndexOf } from "./thread-index.ts";

export type StepKind = "instruction" | "line" | "over" | "out" | "address";

export interface StepRequest {
  tid: number;
  position: number;
  kind: StepKind;
  backwards: boolean;
  /** For `address`: as linked or at run time. By default, that of the instruction at the position. */
  address?: bigint;
}

/** A step by line gives up after so many chunks, because a loop on one line can fill a trace. */
const MAX_TURNS = 32;

/** The instruction after or before. With `depth`, what is called above that is passed over. */
export async function neighbour(
  path: Path,
  position: number,
  direction: number,
  depth = Infinity,
): Promise<number | undefined> {
  for (let at = position + direction; at >= 0 && at < path.length;) {
    const callee = (await path.at(at)).depth > depth ? (await path.stackAt(at)).at(depth + 1) : undefined;
    if (!callee) return at;
    at = direction > 0 ? callee.endPosition : callee.position - 1;
  }
  return undefined;
}

/** Without lines, each instruction is one. Code that the compiler gives line 0 belongs to the line around it. */
async function lineAt(path: Path, position: number): Promise<string | undefined> {
  const step = await path.at(position);
  const [frame] = (await path.placeOf(step)).frames;
  if (!frame) return String(position);
  return frame.line ? `${step.depth} ${frame.file}:${frame.line}` : undefined;
}

/** The last instruction of the line in this direction, and the first of the next. */
async function edgeOfLine(
  path: Path,
  position: number,
  direction: number,
  over: boolean,
): Promise<{ last: number; next?: number }> {
  const line = await lineAt(path, position);
  const depth = over ? (await path.at(position)).depth : Infinity;
  for (let last = position, at = position; ;) {
    const next = await neighbour(path, at, direction, depth);
    const there = next === undefined ? undefined : await lineAt(path, next);
    if (next === undefined || (there && there !== line) || path.turns > MAX_TURNS) return { last, next };
    at = next;
    if (there) last = next;
  }
}

async function stepByLine(
  path: Path,
  { position, backwards, kind }: StepRequest,
): Promise<number | undefined> {
  const { next } = await edgeOfLine(path, position, backwards ? -1 : 1, kind === "over");
  return backwards && next !== undefined ? (await edgeOfLine(path, next, -1, kind === "over")).last : next;
}

function placesOf(
  { symbols }: QueryContext,
  { summary }: ThreadIndex,
  address: bigint,
  binary?: string,
): ImageRange[] {
  const all = [...new Set(summary.functions.map((row) => row.image))]
    .flatMap((each) =>
      symbols
        .offsetsOf(each, { from: address, until: address + 1n })
        .map((range) => ({ image: each, ...range })),
    )
    .filter((place) => symbols.statusOf(place.image).status === "found");
  const own = all.filter((place) => symbols.binaryName(place.image) === binary);
  return own.length ? own : all;
}

interface Search {
  tid: number;
  from: number;
  until: number;
  backwards: boolean;
  places: ImageRange[];
  /** At run time. */
  soughtAddress?: bigint;
}

async function findExecution(
  context: QueryContext,
  threadIndex: ThreadIndex,
  search: Search,
  control: Control,
): Promise<number | undefined> {
  const { tid, from, until, backwards, soughtAddress } = search;
  const sought = toColumns(search.places, "image", "from", "until");
  const segments = segmentsAt(threadIndex, tid, from, until);
  if (backwards) segments.reverse();
  // It is usually near, so the search begins with one leg.
  for (
    let first = 0, count = 1;
    first < segments.length;
    first += count, count = Math.min(2 * count, Math.ceil(segments.length / 16))
  ) {
    const ask = {
      segments: segments.slice(first, first + count),
      wants: { from, until, sought, soughtAddress },
    };
    const hits: number[] = [];
    for await (const { found } of replay(context, threadIndex, ask, { signal: control.signal }))
      if (found.from.length) hits.push(Number(backwards ? found.until[0] - 1n : found.from[0]));
    if (hits.length) return backwards ? Math.max(...hits) : Math.min(...hits);
    control.onProgress?.((first + count) / segments.length);
  }
  return undefined;
}

/** The position that a step leads to. There is none if the trace ends first. */
export async function step(
  context: QueryContext,
  _: ResolvedFilter,
  request: StepRequest,
  control: Control,
): Promise<number | undefined> {
  const threadIndex = await threadIndexOf(context, undefined, control);
  const path = new Path(context, threadIndex, request.tid, control);
  const { kind, backwards } = request;
  const position = path.clamp(request.position);
  if (kind === "address") {
    const { image, offset } = await path.at(position);
    const { tid, address } = request;
    const places =
      address === undefined
        ? [{ image, from: offset, until: offset + 1n }]
        : placesOf(context, threadIndex, address, context.symbols.binaryName(image));
    const [from, until] = backwards ? [0, position] : [position + 1, path.length];
    return findExecution(
      context,
      threadIndex,
      { tid, from, until, backwards, places, soughtAddress: address },
      control,
    );
  }
  if (kind === "line" || kind === "over") return stepByLine(path, { ...request, position });
  const depth = kind === "out" ? (await path.at(position)).depth - 1 : Infinity;
  if (depth >= 0) return neighbour(path, position, backwards ? -1 : 1, depth);
  return undefined;
}

/** In the busiest thread of the selection that ran it. The address is as linked. */
export async function firstExecution(
  context: QueryContext,
  filter: ResolvedFilter,
  { address, binary }: { address: bigint; binary: string },
  control: Control,
): Promise<{ tid: number; position: number } | undefined> {
  const threadIndex = await threadIndexOf(context, undefined, control);
  const places = placesOf(context, threadIndex, address, binary);
  for (const { tid, instructions: until } of threadsIn(threadIndex, filter)) {
    const position = await findExecution(
      context,
      threadIndex,
      { tid, from: 0, until, backwards: false, places },
      control,
    );
    if (position !== undefined) return { tid, position };
  }
  return undefined;
}
