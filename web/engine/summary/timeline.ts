// The timeline of a capture: how much each thread ran on each CPU, in bins of equal width. The width is a
// power of two, and doubles until `MAX_BINS` bins span the data. So the length of the capture need not be
// known beforehand, and the bins of pieces (the few megabytes of trace that one worker decodes) merge
// exactly. Our C++ core does that merging, and its `shift` is the base-2 logarithm of the width.
//
// A thread slice is one thread's unbroken run on one CPU, within one piece.

import { earlier } from "../../base/collections.ts";
import { asUint32Halves } from "../../core/columns.ts";
import { MAX_BINS } from "../../core/enums.ts";
import type { TimelineMerger, Core, EtmResult, PieceResult } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import { cpuRunsInAxisOrder } from "../decode/instruction-axis.ts";
import type { PieceSource } from "../decode/piece-source.ts";

/** These columns have a row for each thread and CPU in each bin in which it ran. */
export interface TimelineRows {
  cpu: Int32Array;
  tid: Int32Array;
  bin: Uint32Array;
  /** How much ran: instructions, SPE samples, or the periods of ordinary samples. */
  weight: Float64Array;
}

export interface Timeline extends TimelineRows {
  /**
   * Time is in nanoseconds on perf's clock. Trace without timestamps is laid out by its count of
   * instructions. Samples without any time are laid out in the order in which their buffers were saved, and
   * filters take that as a time.
   */
  axis: "time" | "instructions" | "buffers";
  /** Whether the only times are those at which perf saved the buffers. */
  isCoarse: boolean;
  /** Where the first bin starts on the axis. */
  start: bigint;
  binWidth: number;
  binCount: number;
  /** For the event `wall-clock`: the part of the weights that is time off the CPU. */
  offCpu?: TimelineRows;
}

/** Returns the rows of `part` in the bins of `whole`, which covers at least the same time. */
export function rowsInBinsOf(whole: Timeline, part: Timeline): TimelineRows {
  const { cpu, tid, weight, binWidth } = part;
  const offset = Number(part.start - whole.start);
  const bin = part.bin.map((index) => Math.floor((offset + index * binWidth) / whole.binWidth));
  return { cpu, tid, bin, weight };
}

/** Reads the core's bins, each of which has its start time, and numbers them from the earliest. */
export function timelineBins(merger: TimelineMerger): Omit<Timeline, "axis" | "isCoarse"> {
  const { cpu, tid, time, weight } = merger.bins();
  const start = time.reduce(earlier, time[0] ?? 0n);
  const binWidth = 2 ** merger.shift();
  // Bigints are slow, so times are subtracted in 32-bit halves. Being multiples of the width, they stay
  // exact.
  const halves = asUint32Halves(time);
  const startLow = Number(start & 0xffffffffn);
  const startHigh = Number(start >> 32n);
  const bin = new Uint32Array(time.length).map((_, row) => {
    const sinceStart = (halves[2 * row + 1] - startHigh) * 2 ** 32 + halves[2 * row] - startLow;
    return Math.round(sinceStart / binWidth);
  });
  return {
    start,
    binWidth,
    binCount: bin.reduce((count, index) => Math.max(count, index + 1), 0),
    cpu: new Int32Array(cpu),
    tid: new Int32Array(tid),
    bin,
    weight: new Float64Array(weight),
  };
}

/** Fills bins along both time and instructions, because any later piece may be the first with a timestamp. */
export class TimelineBuilder {
  private readonly byTime: TimelineMerger;
  private readonly byInstructions: TimelineMerger;
  private instructionsSoFar = 0;
  private hasTimestamps = false;

  constructor(
    core: Core,
    private readonly recording: Recording,
    private readonly source: PieceSource,
  ) {
    this.byTime = new core.Timeline(source.minTimelineShift(recording));
    this.byInstructions = new core.Timeline(/* minShift */ 0);
  }

  /** The pieces must come in their order. */
  add(result: PieceResult, hasTimestamps: boolean): void {
    this.byTime.add(result.timeline);
    this.hasTimestamps ||= hasTimestamps;
    // Only instruction trace has slices.
    if ("slices" in result && !this.hasTimestamps) this.addByInstructions(result);
  }

  build(): Timeline {
    const axis = this.bestAxis();
    const merger = axis === "instructions" ? this.byInstructions : this.byTime;
    return { axis, isCoarse: axis === "time" && !this.hasTimestamps, ...timelineBins(merger) };
  }

  /** Frees the WebAssembly memory. */
  close(): void {
    this.byTime.delete();
    this.byInstructions.delete();
  }

  private bestAxis(): Timeline["axis"] {
    if (this.hasTimestamps) return "time";
    // Exact counts mean instruction trace. Samples fall back on the times of perf's records, if any.
    if (this.source.has.exactCounts) return "instructions";
    return this.recording.timed ? "time" : "buffers";
  }

  /** Lays the piece's thread slices end to end, and cuts them where a bin can end. */
  private addByInstructions({ slices }: EtmResult): void {
    const rows = cpuRunsInAxisOrder(slices).flatMap((run) => run.sliceRows);
    const pieceEnd = rows.reduce((end, row) => end + slices.executed[row], this.instructionsSoFar);
    // The merged bins will be at least this wide, and aligned in the same way.
    const width = 2 ** Math.max(0, Math.floor(Math.log2(pieceEnd / MAX_BINS)));
    const bins = { cpu: [] as number[], tid: [] as number[], time: [] as bigint[], weight: [] as number[] };
    let position = this.instructionsSoFar;
    for (const row of rows) {
      const sliceEnd = position + slices.executed[row];
      while (position < sliceEnd) {
        const weight = Math.min(sliceEnd - position, width - (position % width));
        bins.cpu.push(slices.cpu[row]);
        bins.tid.push(slices.tid[row]);
        bins.time.push(BigInt(position));
        bins.weight.push(weight);
        position += weight;
      }
    }
    this.instructionsSoFar = pieceEnd;
    this.byInstructions.add(bins);
  }
}
