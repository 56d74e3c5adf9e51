import { compare, earlier, later } from "../../base/collections.ts";
import type { NumberColumn } from "../../core/columns.ts";
import { FOREVER } from "../../core/enums.ts";
import type { EtmResult } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import { Configr } from "../../perf/trace-info.ts";
import type { Piece } from "../decode/plan.ts";

/** A row of a piece's stays. */
export interface OrderedSlice {
  result: EtmResult;
  piece: number;
  row: number;
  counted: boolean;
  time: bigint;
  segment: number;
  cpu: number;
}

/** A stay's part of a column of the piece that `ends` divides. */
export function partOf<Column extends NumberColumn | BigUint64Array>(
  column: Column,
  ends: ArrayLike<number>,
  row: number,
): Column {
  return column.subarray(row === 0 ? 0 : ends[row - 1], ends[row]) as Column;
}

/**
 * Puts stays in the order in which they ran: by timestamp, else by AUX record. A thread that migrates leaves
 * its stays in the buffers of several CPUs, so a stay is held until no later piece can have an earlier one.
 */
export class SliceOrder {
  private held: OrderedSlice[] = [];
  /** By piece: no stay of a segment that begins in it or later is older. */
  private readonly floors: bigint[] = [];
  private readonly dated: boolean;
  /** The time of each CPU's last stay in the segment that the last piece ended in. */
  private reached = { segment: -1, times: new Map<number, bigint>() };

  constructor(
    private readonly recording: Recording,
    private readonly pieces: readonly Piece[],
  ) {
    this.dated =
      recording.trace?.units.some((unit) => unit.dated && unit.configr & Configr.TIMESTAMPS) ?? false;
    let floor = FOREVER;
    for (const { index, spans } of pieces.toReversed()) {
      for (const { segment, origin } of spans)
        if (origin === 0) floor = earlier(floor, this.floorOf(segment));
      this.floors[index] = floor;
    }
  }

  /** Returns the stays that are now known to come next. */
  add(piece: Piece, result: EtmResult, counted: boolean): OrderedSlice[] {
    const { span, cpu } = result.slices;
    this.timesOf(piece, result).forEach((began, row) => {
      const { segment } = piece.spans[span[row]];
      if (this.reached.segment !== segment) this.reached = { segment, times: new Map() };
      const time = later(began, this.reached.times.get(cpu[row]) ?? 0n);
      this.reached.times.set(cpu[row], time);
      this.held.push({ result, piece: piece.index, row, counted, time, segment, cpu: cpu[row] });
    });
    return this.release(this.floorAfter(piece));
  }

  finish(): OrderedSlice[] {
    return this.release(FOREVER);
  }

  private floorOf(segment: number): bigint {
    const { opened, time } = this.recording.segments[segment];
    return this.dated ? opened : time;
  }

  private floorAfter({ index }: Piece): bigint {
    const next = this.pieces.at(index + 1)?.spans[0];
    if (!next) return FOREVER;
    if (next.origin === 0) return this.floors[index + 1];
    const { cpu, shared } = this.recording.segments[next.segment];
    const reached =
      !shared && this.reached.segment === next.segment ? this.reached.times.get(cpu) : undefined;
    // With one CPU in the segment, whatever follows sorts after its last stay, even at the same time.
    return earlier(this.floors[index + 1], reached === undefined ? this.floorOf(next.segment) : reached + 1n);
  }

  /** A stay without a timestamp takes that of the next on its CPU, else its record's time. */
  private timesOf(piece: Piece, { slices }: EtmResult): bigint[] {
    const times = [...slices.began];
    const next = new Map<number, bigint>();
    for (let row = times.length - 1; row >= 0; row--) {
      if (slices.span[row] !== slices.span[row + 1]) next.clear();
      times[row] ||=
        next.get(slices.cpu[row]) ?? this.recording.segments[piece.spans[slices.span[row]].segment].time;
      next.set(slices.cpu[row], times[row]);
    }
    return times;
  }

  private release(floor: bigint): OrderedSlice[] {
    const [ready, held] = [
      this.held.filter(({ time }) => time < floor),
      this.held.filter(({ time }) => time >= floor),
    ];
    this.held = held;
    return ready.sort((a, b) => compare(a.time, b.time) || a.segment - b.segment || a.cpu - b.cpu);
  }
}
