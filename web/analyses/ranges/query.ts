// Streams the address ranges that each thread executed, in the order in which they ran, from instruction
// trace. Workers find them by piece, a few megabytes of trace each, and by thread slice, one thread's run on
// one CPU. The `ranges` command and the Parquet export use this.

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
 * Ranges that one thread ran on one CPU, in order. An `end` is exclusive. `offset`, `function` and
 * `instructions` are filled only if named ranges were asked for.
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
 * A range can run on past the end of a piece or a slice. This class holds each thread's last range back until
 * its next one is known, and joins the two if they fit, so that the ranges do not depend on where the trace
 * was cut.
 */
class RangeJoiner {
  private readonly lastRangeByTid = new Map<number, Ranges>();

  /** Yields the ranges that these slices complete. */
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

/** With `namesRanges`, a range also ends where its function does, and says which function that is. */
export async function* streamRanges(
  context: QueryContext,
  filter: ResolvedFilter,
  control: Control,
  namesRanges = false,
): AsyncGenerator<Ranges> {
  // A thread moves between CPUs, so its slices arrive out of order. `SliceOrder` puts them in order.
  const order = new SliceOrder(context);
  const joiner = new RangeJoiner();
  try {
    for await (const { piece, result } of context.scanner.scan(
      { filter, ranges: true, namesRanges },
      control,
    )) {
      if ("slices" in result) yield* joiner.add(order.add(piece, result));
    }
    yield* joiner.add(order.finish());
    yield* joiner.finish();
  } finally {
    order.close();
  }
}
