// Instruction trace without timestamps is shown and filtered along an axis that numbers all instructions, in
// place of time. The axis runs through the pieces (the few megabytes of trace that one worker decodes) in
// their order. This file gives the order within one piece, on which the timeline and the filter must agree:
// by span (the part of one AUX record's trace that lies in the piece), and within a span by CPU.

import { getOrAdd } from "../../base/collections.ts";
import type { EtmResult } from "../../core/module.ts";

/**
 * Columns of a piece's thread slices. A slice is one thread's unbroken run on one CPU, and `executed` is its
 * number of instructions.
 */
export type SliceLengths = Pick<EtmResult["slices"], "span" | "cpu" | "executed">;

/** All that one CPU executed in one span. */
export interface CpuRun {
  /** The index of the span within the piece. */
  span: number;
  cpu: number;
  /** The number of instructions. */
  executed: number;
  /** The indexes of its thread slices in the columns of `SliceLengths`. */
  sliceRows: number[];
}

export function cpuRunsInAxisOrder(slices: SliceLengths): CpuRun[] {
  const runs = new Map<number, CpuRun>();
  slices.span.forEach((span, row) => {
    const cpu = slices.cpu[row];
    // The key sorts by span first, and then by CPU.
    const run = getOrAdd(runs, span * 2 ** 32 + cpu, () => ({ span, cpu, executed: 0, sliceRows: [] }));
    run.executed += slices.executed[row];
    run.sliceRows.push(row);
  });
  return [...runs].sort(([keyA], [keyB]) => keyA - keyB).map(([, run]) => run);
}
