import { earlier } from "../../base/collections.ts";
import { halvesOf } from "../../core/columns.ts";
import { type BinMerger, type Core, type EtmResult, isEtm, type PieceResult } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import { isDated } from "../decode/health-log.ts";
import { stretchesOf } from "../decode/piece-index.ts";
import { minShiftOf } from "../decode/plan.ts";

/** Activity along the capture, for each thread on each CPU. */
export interface Timeline {
  /** `buffers` is the order in which untimed samples were saved. Filters take it as a time. */
  axis: "time" | "instructions" | "buffers";
  /** Whether times are only those at which the buffers were closed. */
  coarse: boolean;
  /** Where the first bin starts. */
  start: bigint;
  binWidth: number;
  binCount: number;
  /** A row for each bin that is not empty. */
  cpu: Int32Array;
  tid: Int32Array;
  bin: Uint32Array;
  weight: Float64Array;
}

/** As in core/aggregates/timeline.h. */
const MAX_BINS = 1024;

export function binned(merger: BinMerger): Omit<Timeline, "axis" | "coarse"> {
  const { cpu, tid, time, weight } = merger.bins();
  const start = time.reduce(earlier, time[0] ?? 0n);
  // A bin's width makes the arithmetic on halves exact.
  const halves = halvesOf(time);
  const [low, high, width] = [Number(start & 0xffffffffn), Number(start >> 32n), 2 ** merger.shift()];
  const bin = new Uint32Array(time.length).map((_, row) =>
    Math.round(((halves[2 * row + 1] - high) * 2 ** 32 + halves[2 * row] - low) / width),
  );
  return {
    start,
    binWidth: 2 ** merger.shift(),
    binCount: bin.reduce((count, each) => Math.max(count, each + 1), 0),
    cpu: new Int32Array(cpu),
    tid: new Int32Array(tid),
    bin,
    weight: new Float64Array(weight),
  };
}

export class TimelineBuilder {
  private readonly byTime: BinMerger;
  private readonly byInstructions: BinMerger;
  private position = 0;
  private dated = false;

  constructor(
    core: Core,
    private readonly recording: Recording,
  ) {
    this.byTime = new core.Timeline(minShiftOf(recording));
    this.byInstructions = new core.Timeline(0);
  }

  add(result: PieceResult): void {
    this.byTime.add(result.timeline);
    this.dated ||= isDated(result);
    if (isEtm(result) && !this.dated) this.addInstructions(result);
  }

  build(): Timeline {
    const { dated, recording } = this;
    const axis = dated
      ? "time"
      : recording.trace?.kind === "etm"
        ? "instructions"
        : recording.timed
          ? "time"
          : "buffers";
    const merger = axis === "instructions" ? this.byInstructions : this.byTime;
    return { axis, coarse: axis === "time" && !dated, ...binned(merger) };
  }

  close(): void {
    this.byTime.delete();
    this.byInstructions.delete();
  }

  private addInstructions(result: EtmResult): void {
    const { slices } = result;
    const rows = stretchesOf(result).flatMap((stretch) => stretch.slices);
    const end = rows.reduce((position, row) => position + slices.executed[row], this.position);
    // The merged bins are at least this wide, and aligned alike.
    const step = 2 ** Math.max(0, Math.floor(Math.log2(end / MAX_BINS)));
    const bins = { cpu: [] as number[], tid: [] as number[], time: [] as bigint[], weight: [] as number[] };
    for (const row of rows) {
      for (const until = this.position + slices.executed[row]; this.position < until;) {
        const weight = Math.min(until - this.position, step - (this.position % step));
        bins.cpu.push(slices.cpu[row]);
        bins.tid.push(slices.tid[row]);
        bins.time.push(BigInt(this.position));
        bins.weight.push(weight);
        this.position += weight;
      }
    }
    this.byInstructions.add(bins);
  }
}
