// Turns the loads and moves of a jit-PID.dump, the log of a JIT compiler, into address ranges over time,
// which the decoders take like MMAP records. A placement is one load or move.
//
// A compiler reuses addresses. Where the clocks cannot tell whether a sample came before or after that, the
// range has no function, so that no guess is shown as a fact. To find such ranges, the address space is cut
// into cells at each address where a function begins or ends, and the placements are replayed on the cells.

import { compare } from "../base/collections.ts";
import { FOREVER } from "../core/enums.ts";
import { byTime } from "../perf/tasks.ts";
import type { JitDump, JitPlacement } from "./jit-dump-parser.ts";
import type { JitTiming } from "./jit-timing.ts";

/** From `time` on, these addresses have the code of `placement`, or else one of several functions. */
export interface JitRange {
  time: bigint;
  start: bigint;
  end: bigint;
  placement?: JitPlacement;
}

const isSameCode = (a: JitPlacement, b: JitPlacement): boolean =>
  a.function === b.function && a.address === b.address;

class PlacementReplay {
  readonly ranges: JitRange[] = [];
  /** The address at which each cell begins, in ascending order. */
  private readonly bounds: bigint[];
  private readonly cellByAddress: Map<bigint, number>;
  /** The latest placement in each cell. */
  private readonly occupants: (JitPlacement | undefined)[];

  constructor(private readonly dump: JitDump) {
    const addresses = dump.placements.flatMap((placement) => [placement.address, this.endOf(placement)]);
    this.bounds = [...new Set(addresses)].sort(compare);
    this.cellByAddress = new Map(this.bounds.map((address, cell) => [address, cell]));
    this.occupants = this.bounds.map(() => undefined);
  }

  /** Returns whether other code was there before. Those cells then have no function until `confirm`. */
  place(placement: JitPlacement): boolean {
    const { time } = placement;
    const runs = this.runsOf(placement, (occupant) => {
      if (!occupant) return "free";
      return isSameCode(occupant, placement) ? "same" : "taken";
    });
    for (const { start, end, kind, firstCell, endCell } of runs) {
      if (kind === "same") continue;
      this.occupants.fill(placement, firstCell, endCell);
      this.ranges.push({ time, start, end, placement: kind === "free" ? placement : undefined });
    }
    return runs.some(({ kind }) => kind === "taken");
  }

  /** From `time` on, gives a placement the cells that no later one has taken. */
  confirm(placement: JitPlacement, time: bigint): void {
    for (const { start, end, kind } of this.runsOf(placement, (occupant) => occupant === placement)) {
      if (kind) this.ranges.push({ time, start, end, placement });
    }
  }

  private endOf(placement: JitPlacement): bigint {
    return placement.address + BigInt(this.dump.functions[placement.function].size);
  }

  /** Divides the cells of a placement into runs whose occupants are of the same kind. */
  private runsOf<Kind>(placement: JitPlacement, kindOf: (occupant?: JitPlacement) => Kind): Run<Kind>[] {
    const runs: Run<Kind>[] = [];
    const lastCell = this.cellByAddress.get(this.endOf(placement))! - 1;
    for (let cell = this.cellByAddress.get(placement.address)!; cell <= lastCell; cell++) {
      const kind = kindOf(this.occupants[cell]);
      const start = this.bounds[cell];
      if (runs.at(-1)?.kind !== kind) runs.push({ kind, firstCell: cell, endCell: cell, start, end: start });
      const run = runs[runs.length - 1];
      run.endCell = cell + 1;
      run.end = this.bounds[cell + 1];
    }
    return runs;
  }
}

interface Run<Kind> {
  kind: Kind;
  firstCell: number;
  endCell: number;
  start: bigint;
  end: bigint;
}

/**
 * Returns the ranges in the order in which they apply. A later range covers an earlier one. With
 * `timing.isExact`, each sample is looked up at its own time, so no range is in doubt. Otherwise,
 * `timing.certainFrom` takes the time at which code was replaced, and returns the time from which a look-up
 * is sure to be for the new code, or FOREVER if it never is.
 */
export function jitRanges(dump: JitDump, timing: JitTiming): JitRange[] {
  const placements = dump.placements
    .map((placement) => ({ ...placement, time: timing.toRecordTime(placement.time) }))
    .sort(byTime);
  if (timing.isExact) {
    return placements.map((placement) => {
      const { time, address } = placement;
      return {
        time,
        start: address,
        end: address + BigInt(dump.functions[placement.function].size),
        placement,
      };
    });
  }

  const replay = new PlacementReplay(dump);
  // These placements have replaced other code, and wait for the time from which that is certain. The list is
  // in the order of those times, because `certainFrom` never gives a later placement an earlier time.
  const unconfirmed: { placement: JitPlacement; time: bigint }[] = [];
  let confirmedCount = 0;
  function confirmUpTo(now: bigint): void {
    for (; confirmedCount < unconfirmed.length && unconfirmed[confirmedCount].time <= now; confirmedCount++) {
      const { placement, time } = unconfirmed[confirmedCount];
      replay.confirm(placement, time);
    }
  }

  for (const placement of placements) {
    confirmUpTo(placement.time);
    const time = replay.place(placement) ? timing.certainFrom(placement.time) : FOREVER;
    if (time < FOREVER) unconfirmed.push({ placement, time });
  }
  confirmUpTo(FOREVER);
  return replay.ranges;
}
