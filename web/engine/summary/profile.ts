import { getOrAdd } from "../../base/collections.ts";
import { LEVELS, OPERATIONS } from "../../core/enums.ts";
import type { EtmResult, SpeResult } from "../../core/module.ts";
import { type Sums, toSums } from "../../core/sums.ts";

export interface Counted {
  /** Instructions or samples. */
  count: number;
  sums?: Sums;
  /** Of ordinary samples: the sum of their periods. */
  period?: number;
  /** SPE samples of operations that did not retire. They are in neither `count` nor `sums`. */
  speculative?: number;
}

/** What rows are ranked by: the execution latency of SPE samples, the period of ordinary ones, and else the count. */
export const weightOf = ({ sums, period, count }: Counted): number => sums?.execution ?? period ?? count;

export const heaviestFirst = (a: Counted, b: Counted): number =>
  weightOf(b) - weightOf(a) || b.count - a.count;

const nothing = (): Counted => ({ count: 0, sums: undefined, speculative: undefined });

/** Counts by function ID. Of the sums, it keeps only those that cost decoding next to nothing. */
export class Profile {
  readonly counts = new Map<number, Counted>();

  addInstructions({ profile }: EtmResult): void {
    profile.function.forEach((id, row) => (this.of(id).count += profile.instructions[row]));
  }

  addSamples({ profile }: SpeResult): void {
    profile.function.forEach((id, row) => {
      const counted = this.of(id);
      const sums = (counted.sums ??= toSums());
      const { operations } = profile;
      const at = row * OPERATIONS.length;
      const [others, loads, stores, branches] = [
        operations[at],
        operations[at + 1],
        operations[at + 2],
        operations[at + 3],
      ];
      counted.count = sums.samples += others + loads + stores + branches;
      sums.loads += loads;
      sums.stores += stores;
      sums.branches += branches;
      sums.tlbWalks += profile.tlbWalks[row];
      sums.mispredicts += profile.mispredicts[row];
      sums.latency += profile.latency[row];
      counted.speculative = (counted.speculative ?? 0) + profile.speculative[row];
      for (let level = 0; level < LEVELS.length; level++) {
        const execution = profile.executions[row * LEVELS.length + level];
        sums.execution += execution;
        // The core puts all that is no load under the unknown level.
        if (level === 0) continue;
        sums.levels[level] += profile.levels[row * LEVELS.length + level];
        sums.executions[level] += execution;
      }
    });
  }

  private of(id: number): Counted {
    return getOrAdd(this.counts, id, nothing);
  }
}
