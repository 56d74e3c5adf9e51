import type { Control } from "../../base/control.ts";
import { type EtmResult, isEtm } from "../../core/module.ts";
import {
  type OrderedSlice,
  partOf,
  type QueryContext,
  type ResolvedFilter,
  SliceOrder,
} from "../../engine/index.ts";

type Columns = EtmResult["ranges"];

/** What one thread ran on one CPU, in order. An `end` is exclusive. Only named ranges have the other columns. */
export interface Ranges extends Columns {
  cpu: number;
  pid: number;
  tid: number;
}

function partWith(
  ranges: Ranges,
  part: <Column extends Columns[keyof Columns]>(column: Column) => Column,
): Ranges {
  const { start, end, offset, function: id, instructions } = ranges;
  return {
    ...ranges,
    start: part(start),
    end: part(end),
    offset: part(offset),
    function: part(id),
    instructions: part(instructions),
  };
}

function* batches(slices: OrderedSlice[]): Generator<Ranges> {
  for (const { result, row, cpu } of slices) {
    const { pid, tid, rangesEnd } = result.slices;
    const all = { ...result.ranges, cpu, pid: pid[row], tid: tid[row] };
    const own = partWith(all, (column) => partOf(column, rangesEnd, row));
    if (own.start.length) yield own;
  }
}

/**
 * A range can run on where a piece or a stay ends. Each thread's last range is held back until its next is known,
 * so that the ranges do not depend on where the trace was cut.
 */
class Seams {
  private readonly last = new Map<number, Ranges>();

  *pass(ranges: Ranges): Generator<Ranges> {
    const held = this.last.get(ranges.tid);
    if (
      held?.cpu === ranges.cpu &&
      held.end[0] === ranges.start[0] &&
      held.function[0] === ranges.function[0]
    ) {
      ranges.start[0] = held.start[0];
      ranges.offset[0] = held.offset[0];
      ranges.instructions[0] += held.instructions[0];
    } else if (held) yield held;
    if (ranges.start.length > 1) yield partWith(ranges, (column) => column.subarray(0, -1) as typeof column);
    this.last.set(
      ranges.tid,
      partWith(ranges, (column) => column.slice(-1) as typeof column),
    );
  }

  finish(): Iterable<Ranges> {
    return this.last.values();
  }
}

/** Each thread's ranges come in the order in which they ran. Named ones also end where their function does. */
export async function* streamRanges(
  { recording, scanner }: QueryContext,
  filter: ResolvedFilter,
  control: Control,
  namesRanges = false,
): AsyncGenerator<Ranges> {
  const order = new SliceOrder(recording, scanner.pieces);
  const seams = new Seams();
  for await (const { piece, result } of scanner.scan({ filter, ranges: true, namesRanges }, control)) {
    if (isEtm(result))
      for (const ranges of batches(order.add(piece, result, true))) yield* seams.pass(ranges);
  }
  for (const ranges of batches(order.finish())) yield* seams.pass(ranges);
  yield* seams.finish();
}
