// Instruction trace without timestamps is shown and selected along an axis of instructions, in place of time.
// That axis runs through the pieces in their order. This file gives the order within one piece: by span (the part of
// one AUX record's trace that lies in the piece), and within a span by CPU.

import { getOrAdd } from "../../base/collections.ts";
import type { EtmResult } from "../../core/module.ts";

/** Columns of a piece's thread slices. A slice is the time that one thread spends on one CPU. */
export type SliceLengths = Pick<EtmResult["slices"], "span" | "cpu" | "executed">;

/** All that one CPU executed in one span. */
export interface CpuRun {
  span: number;
  cpu: number;
  /** The number of instructions. */
  executed: number;
  /** The rows of its thread slices. */
  sliceRows: number[];
}

export function cpuRunsInAxisOrder(slices: SliceLengths): CpuRun[] {
  const runs = new Map<number, CpuRun>();
  slices.span.forEach((span, row) => {
    const cpu = slices.cpu[row];
    const run = getOrAdd(runs, span * 2 ** 32 + cpu, () => ({ span, cpu, executed: 0, sliceRows: [] }));
    run.executed += slices.executed[row];
    run.sliceRows.push(row);
  });
  return [...runs].sort(([keyA], [keyB]) => keyA - keyB).map(([, run]) => run);
}
