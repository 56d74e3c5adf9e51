import { getOrAdd } from "../collections.ts";
import { type EtmResult, type SpeResult } from "../core.ts";
import { LEVELS, OPERATIONS } from "../enums.ts";

/** Sums over SPE samples. The lists are in the order of OPERATIONS and LEVELS. */
export interface SampleSums {
  /** In cycles. */
  latency: number;
  tlbWalks: number;
  mispredicts: number;
  operations: number[];
  /** Of loads. All other operations are under the unknown level. */
  levels: number[];
  latencies: number[];
}

export interface Tally {
  /** Instructions or samples. */
  count: number;
  sums?: SampleSums;
}

export function emptySums(): SampleSums {
  const zeros = (names: readonly string[]): number[] => names.map(() => 0);
  return {
    latency: 0,
    tlbWalks: 0,
    mispredicts: 0,
    operations: zeros(OPERATIONS),
    levels: zeros(LEVELS),
    latencies: zeros(LEVELS),
  };
}

/** Returns the sum of what was added. */
function addRow(into: number[], column: ArrayLike<number>, row: number): number {
  let added = 0;
  for (let n = 0; n < into.length; n++) {
    into[n] += column[row * into.length + n];
    added += column[row * into.length + n];
  }
  return added;
}

export function addSums(into: SampleSums, from: SampleSums): void {
  into.latency += addRow(into.latencies, from.latencies, 0);
  into.tlbWalks += from.tlbWalks;
  into.mispredicts += from.mispredicts;
  addRow(into.operations, from.operations, 0);
  addRow(into.levels, from.levels, 0);
}

export function sumOfSums(tallies: readonly Tally[]): SampleSums {
  const all = emptySums();
  for (const { sums } of tallies) if (sums) addSums(all, sums);
  return all;
}

/** Counts by function ID. */
export class Profile {
  readonly tallies = new Map<number, Tally>();

  addInstructions({ profile }: EtmResult): void {
    profile.function.forEach((id, row) => (this.tallyOf(id).count += profile.instructions[row]));
  }

  addSamples({ profile }: SpeResult): void {
    profile.function.forEach((id, row) => {
      const tally = this.tallyOf(id);
      const sums = (tally.sums ??= emptySums());
      tally.count += addRow(sums.operations, profile.operations, row);
      addRow(sums.levels, profile.levels, row);
      sums.latency += addRow(sums.latencies, profile.latencies, row);
      sums.tlbWalks += profile.tlbWalks[row];
      sums.mispredicts += profile.mispredicts[row];
    });
  }

  private tallyOf(id: number): Tally {
    return getOrAdd(this.tallies, id, () => ({ count: 0 }));
  }
}
