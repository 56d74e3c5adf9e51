import { isEtm } from "../core.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "./context.ts";
import { type OrderedStay, partOf, StayOrder } from "./stay-order.ts";

/** What one thread ran on one CPU, in order. An `end` is exclusive. */
export interface Ranges {
  cpu: number;
  pid: number;
  tid: number;
  start: BigUint64Array;
  end: BigUint64Array;
}

function* batches(stays: OrderedStay[]): Generator<Ranges> {
  for (const { result, row, cpu } of stays) {
    const { pid, tid, rangesEnd } = result.stays;
    const [start, end] = [
      partOf(result.ranges.start, rangesEnd, row),
      partOf(result.ranges.end, rangesEnd, row),
    ];
    if (start.length) yield { cpu, pid: pid[row], tid: tid[row], start, end };
  }
}

/**
 * A range can run on where a piece or a stay ends. Each thread's last range is held back until its next is known,
 * so that the ranges do not depend on where the trace was cut.
 */
class Seams {
  private readonly last = new Map<number, Ranges>();

  *pass(ranges: Ranges): Generator<Ranges> {
    const { start, end } = ranges;
    const held = this.last.get(ranges.tid);
    if (held?.cpu === ranges.cpu && held.end[0] === start[0]) start[0] = held.start[0];
    else if (held) yield held;
    if (start.length > 1) yield { ...ranges, start: start.subarray(0, -1), end: end.subarray(0, -1) };
    this.last.set(ranges.tid, { ...ranges, start: start.slice(-1), end: end.slice(-1) });
  }

  finish(): Iterable<Ranges> {
    return this.last.values();
  }
}

/** Each thread's ranges come in the order in which they ran. */
export async function* streamRanges(
  { recording, scanner }: QueryContext,
  filter: ResolvedFilter,
  control: Control,
): AsyncGenerator<Ranges> {
  const order = new StayOrder(recording, scanner.pieces);
  const seams = new Seams();
  for await (const { piece, result } of scanner.scan({ filter, ranges: true }, control)) {
    if (isEtm(result))
      for (const ranges of batches(order.add(piece, result, true))) yield* seams.pass(ranges);
  }
  for (const ranges of batches(order.finish())) yield* seams.pass(ranges);
  yield* seams.finish();
}
