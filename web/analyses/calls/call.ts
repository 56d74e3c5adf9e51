import { CallFlag, type CallRows } from "../../core/stack-rows.ts";
import type { Symbols } from "../../symbols/symbols.ts";
import type { Call, CallRef } from "../common/call.ts";
import type { ThreadIndex } from "./thread-index.ts";

export const unseenOf = (flags: number): Call["unseen"] =>
  (["both", "end", "start", undefined] as const)[flags & (CallFlag.START_SEEN | CallFlag.END_SEEN)];

export function toCall(
  symbols: Symbols,
  { axis, segments, scale }: ThreadIndex,
  rows: CallRows,
  row: number,
): Call {
  const [id, segment, from] = [rows.function[row], rows.segment[row], rows.start[row]];
  const { name, binary } = symbols.nameOf(id);
  const length = rows.end[row] - from;
  const hasTime = axis === "time" && segments.dated[segment] === 1;
  return {
    id,
    function: name,
    binary,
    tid: segments.tid[segment],
    position: rows.position[row],
    endPosition: rows.endPosition[row],
    depth: rows.depth[row],
    instructions: rows.instructions[row],
    from,
    length,
    work: rows.work[row],
    start: hasTime ? scale.origin + BigInt(from) : undefined,
    duration: hasTime ? length : undefined,
    unseen: unseenOf(rows.flags[row]),
  };
}

export const inOrderOfStart = (a: CallRef, b: CallRef): number =>
  a.tid - b.tid || a.position - b.position || a.depth - b.depth;

export const isSameCall = (a: CallRef, b: CallRef): boolean => inOrderOfStart(a, b) === 0;
