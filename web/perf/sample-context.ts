// Workers decode the samples of a perf.data in segments of a few hundred kilobytes, but a sample can depend on
// a record in another segment. While the file is indexed, these classes find such records, and list them in
// the `context` of the segment that needs them. A worker reads the context first.

import { getOrAdd } from "../base/collections.ts";
import type { Extent } from "../base/interval.ts";
import type { SampleSegment } from "./sample-segments.ts";

/** A record, and the segment in which it lies. */
export interface PlacedRecord extends Extent {
  segment: SampleSegment;
}

function addContext(needy: SampleSegment, { offset, size, segment }: PlacedRecord): void {
  if (segment !== needy) needy.context.push({ offset, size });
}

/**
 * A sample that reads counters (PERF_SAMPLE_READ) holds their running totals. Its periods are the differences
 * from the previous sample of the same counters.
 */
export class CounterHistory {
  private readonly latestByIdAndThread = new Map<number, Map<number, PlacedRecord>>();

  /** `id` is that of the first counter. `tid` is the thread if each has its own counts, and otherwise -1. */
  add(id: number, tid: number, sample: PlacedRecord): void {
    const latestByThread = getOrAdd(this.latestByIdAndThread, id, () => new Map<number, PlacedRecord>());
    const previous = latestByThread.get(tid);
    if (previous) addContext(sample.segment, previous);
    latestByThread.set(tid, sample);
  }
}

/** A chain is remembered for the samples that come after it until between one and two times this many have. */
const REMEMBERED_CHAINS = 1 << 17;

/**
 * With `--call-graph fp,defer`, a sample has a cookie in place of the user part of its call chain. That part
 * is in the PERF_RECORD_CALLCHAIN_DEFERRED with the same cookie. This record is written later, but if the
 * thread has moved to another CPU, it can come earlier in the file.
 */
export class DeferredChains {
  private readonly waitingByCookie = new Map<bigint, Set<SampleSegment>>();
  private recentChains = new Map<bigint, PlacedRecord>();
  private olderChains = new Map<bigint, PlacedRecord>();

  addSample(cookie: bigint, segment: SampleSegment): void {
    const chain = this.recentChains.get(cookie) ?? this.olderChains.get(cookie);
    if (chain) addContext(segment, chain);
    else getOrAdd(this.waitingByCookie, cookie, () => new Set()).add(segment);
  }

  addChain(cookie: bigint, chain: PlacedRecord): void {
    for (const segment of this.waitingByCookie.get(cookie) ?? []) addContext(segment, chain);
    this.waitingByCookie.delete(cookie);
    if (this.recentChains.size >= REMEMBERED_CHAINS) {
      this.olderChains = this.recentChains;
      this.recentChains = new Map();
    }
    this.recentChains.set(cookie, chain);
  }
}
