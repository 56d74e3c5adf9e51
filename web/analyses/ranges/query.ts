// Streams the address ranges that each thread executed, in the order in which they ran, from instruction
// trace. The `ranges` command, the library and the Parquet export use the stream.
//
// Workers find the ranges by piece, a few megabytes of trace each. A piece's result is divided into slices,
// each of which is one thread's unbroken run on one CPU. An `OrderedSlice` is one row of `result.slices`.

import type { Control } from "../../base/control.ts";
import type { EtmResult } from "../../core/module.ts";
import {
  type OrderedSlice,
  slicePart,
  type QueryContext,
  type ResolvedFilter,
  SliceOrder,
} from "../../engine/index.ts";

type RangeColumns = EtmResult["ranges"];

/**
 * Ranges that one thread ran on one CPU, in order, with an array for each column. `start` and `end` are
 * run-time addresses, and `end` is exclusive. `offset` (in the binary's file), `function` (an ID) and
 * `instructions` (a count) are zero unless the query was given `named`.
 */
export interface Ranges extends RangeColumns {
  cpu: number;
  pid: number;
  tid: number;
}

function mapColumns(
  ranges: Ranges,
  transform: <Column extends RangeColumns[keyof RangeColumns]>(column: Column) => Column,
): Ranges {
  return {
    ...ranges,
    start: transform(ranges.start),
    end: transform(ranges.end),
    offset: transform(ranges.offset),
    function: transform(ranges.function),
    instructions: transform(ranges.instructions),
  };
}

function rangesOfSlice({ result, row }: OrderedSlice): Ranges {
  // The ranges of all slices of a piece share one table. `rangesEnd` says where each slice's rows end.
  const { cpu, pid, tid, rangesEnd } = result.slices;
  const rangesOfPiece = { ...result.ranges, cpu: cpu[row], pid: pid[row], tid: tid[row] };
  return mapColumns(rangesOfPiece, (column) => slicePart(column, rangesEnd, row));
}

/**
 * A range can run on past the end of a piece or a slice. This class keeps each thread's last range until the
 * thread's next range is known, and joins the two if the next continues the last. So the ranges do not depend
 * on where the trace was cut.
 */
class RangeJoiner {
  private readonly lastRangeByTid = new Map<number, Ranges>();

  /**
   * Yields the ranges of these slices, except each thread's last range, which `finish` or a later call gives.
   */
  *add(slices: OrderedSlice[]): Generator<Ranges> {
    for (const slice of slices) {
      const ranges = rangesOfSlice(slice);
      if (ranges.start.length > 0) yield* this.addRanges(ranges);
    }
  }

  finish(): Iterable<Ranges> {
    return this.lastRangeByTid.values();
  }

  private *addRanges(ranges: Ranges): Generator<Ranges> {
    const last = this.lastRangeByTid.get(ranges.tid);
    const continuesLast =
      last?.cpu === ranges.cpu && last.end[0] === ranges.start[0] && last.function[0] === ranges.function[0];
    if (continuesLast) {
      ranges.start[0] = last.start[0];
      ranges.offset[0] = last.offset[0];
      ranges.instructions[0] += last.instructions[0];
    } else if (last) {
      yield last;
    }
    if (ranges.start.length > 1)
      yield mapColumns(ranges, (column) => column.subarray(0, -1) as typeof column);
    // The last range is copied, so that it does not keep the memory of its whole piece alive.
    const newLast = mapColumns(ranges, (column) => column.slice(-1) as typeof column);
    this.lastRangeByTid.set(ranges.tid, newLast);
  }
}

/** With `named`, a range also ends where its function does, and says which function that is. */
export async function* streamRanges(
  context: QueryContext,
  filter: ResolvedFilter,
  { named = false }: { named?: boolean },
  control: Control,
): AsyncGenerator<Ranges> {
  // A thread moves between CPUs, so its slices arrive out of order. `SliceOrder` puts them in order.
  const order = new SliceOrder(context);
  const joiner = new RangeJoiner();
  const request = { filter, ranges: true, namesRanges: named };
  try {
    for await (const { piece, result } of context.scanner.scan(request, control)) {
      // Only the result of instruction trace has `slices`, so this test narrows the type.
      if ("slices" in result) yield* joiner.add(order.add(piece, result));
    }
    yield* joiner.add(order.finish());
    yield* joiner.finish();
  } finally {
    order.close();
  }
}
