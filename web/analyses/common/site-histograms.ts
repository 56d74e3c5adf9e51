/** The latency histograms of instructions. They stay in the core's columns, because there can be millions of buckets. */
import { addToBucket, type Histogram } from "../../core/sums.ts";
import type { AggregateTable } from "../../engine/index.ts";

export const LATENCY_PARTS = ["total", "issue", "translation", "rest", "execution"] as const;
export type LatencyPart = (typeof LATENCY_PARTS)[number];

/** One instruction's rows of the table. */
export interface Buckets {
  columns: { bucket: Uint32Array; counts: Float64Array };
  from: number;
  until: number;
}

/** The rows of an instruction follow each other. */
export function* bucketsBySite(table: AggregateTable): Generator<[image: number, offset: bigint, Buckets]> {
  const columns = table.columns as Buckets["columns"] & { image: Uint32Array; offset: BigUint64Array };
  const { image, offset } = columns;
  for (let from = 0, until = 0; from < table.length; from = until) {
    while (until < table.length && image[until] === image[from] && offset[until] === offset[from]) until++;
    yield [image[from], offset[from], { columns, from, until }];
  }
}

/** Of these instructions together. */
export function histogramOf(sites: readonly { buckets?: Buckets }[], part: LatencyPart): Histogram {
  const [histogram, at] = [new Map<number, number>(), LATENCY_PARTS.indexOf(part)];
  for (const { buckets } of sites) {
    if (!buckets) continue;
    const { bucket, counts } = buckets.columns;
    for (let row = buckets.from; row < buckets.until; row++)
      addToBucket(histogram, bucket[row], counts[row * LATENCY_PARTS.length + at]);
  }
  return histogram;
}
