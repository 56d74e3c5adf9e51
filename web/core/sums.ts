import { type Level, LEVELS, SUMS } from "./enums.ts";

/**
 * Sums over SPE samples. Latencies are in cycles: `latency` is the total, and `execution` the total less issue. The
 * lists hold the number and the execution latency of loads, in the order of LEVELS.
 */
export type Sums = Record<(typeof SUMS)[number], number> & { levels: number[]; executions: number[] };

export const SUM_COUNT = SUMS.length + 2 * LEVELS.length;
const NO_VALUES = Array<number>(SUM_COUNT).fill(0);

/** `values` are as the core lays them out. Without them, all is zero. */
export function toSums(values: ArrayLike<number> = NO_VALUES): Sums {
  // A literal, because there can be a million of these, and one that is filled by name is slow and large.
  return {
    samples: values[0],
    latency: values[1],
    execution: values[2],
    issue: values[3],
    translation: values[4],
    loads: values[5],
    stores: values[6],
    branches: values[7],
    atomics: values[8],
    tlbWalks: values[9],
    walkLatency: values[10],
    mispredicts: values[11],
    notTaken: values[12],
    levels: LEVELS.map((_, n) => values[SUMS.length + n]),
    executions: LEVELS.map((_, n) => values[SUMS.length + LEVELS.length + n]),
  };
}

/** The reverse of `toSums`. */
export function writeSums(sums: Sums, values: Float64Array, at: number): void {
  SUMS.forEach((name, n) => (values[at + n] = sums[name]));
  values.set(sums.levels, at + SUMS.length);
  values.set(sums.executions, at + SUMS.length + LEVELS.length);
}

export function addSums(into: Sums, from: Sums): Sums {
  for (const name of SUMS) into[name] += from[name];
  LEVELS.forEach((_, n) => {
    into.levels[n] += from.levels[n];
    into.executions[n] += from.executions[n];
  });
  return into;
}

export function sumOfSums(rows: readonly { sums?: Sums }[]): Sums {
  return rows.reduce((all, { sums }) => (sums ? addSums(all, sums) : all), toSums());
}

/** The level for which loads have waited longest in all. */
export function slowestLevel({ executions }: Sums): Level | undefined {
  const most = Math.max(...executions.slice(1));
  return most > 0 ? LEVELS[executions.indexOf(most, 1)] : undefined;
}

/** Counts by the least value of each bucket. */
export type Histogram = Map<number, number>;
export type Percentiles = Record<"p50" | "p90" | "p99", number>;

export function addToBucket(histogram: Histogram, bucket: number, count: number): void {
  if (count) histogram.set(bucket, (histogram.get(bucket) ?? 0) + count);
}

/** As `latency_bucket` in core/aggregates/aggregate.h makes them. */
const widthOf = (bucket: number): number => 2 ** Math.max(0, 26 - Math.clz32(bucket));

export function sumOfSquares(histogram: Histogram): number {
  let squares = 0;
  for (const [bucket, count] of histogram) squares += count * (bucket + Math.floor(widthOf(bucket) / 2)) ** 2;
  return squares;
}

/** By nearest rank. Exact below 64 cycles, and within 1.6% above. */
export function percentilesOf(histogram: Histogram): Percentiles {
  const buckets = [...histogram].sort(([a], [b]) => a - b);
  const total = buckets.reduce((sum, [, count]) => sum + count, 0);
  const at = (percent: number): number => {
    let seen = 0;
    const [bucket] = buckets.find(([, count]) => 100 * (seen += count) >= percent * total) ?? [0];
    return bucket + Math.floor(widthOf(bucket) / 2);
  };
  return { p50: at(50), p90: at(90), p99: at(99) };
}
