// A quick first filter over the C++ decoder's table of cache lines, which has a row for each thread's use of
// each line. A query that wants only the costliest lines uses the filter to avoid making an object of each of
// a great many rows. The filter adds up the rows in hash buckets. Lines that collide are added together, so
// no costly line is ever missed.
//
// The table has an array for each column. `line` and `physical` are a line's virtual and physical address,
// and `execution` is the cycles from issue to completion of the row's SPE samples.

import { asUint32Halves } from "../../core/columns.ts";
import type { AggregateTable } from "../../engine/index.ts";

const BUCKET_BITS = 16;
const BUCKET_COUNT = 2 ** BUCKET_BITS;
/** The multiplier of Fibonacci hashing: a prime close to 2^32 divided by the golden ratio. */
const HASH_MULTIPLIER = 0x9e3779b1;

/** Returns the bucket of each of a column's 64-bit addresses. */
function hashAddresses(addresses: ArrayBufferView, rowCount: number): Uint32Array {
  const halves = asUint32Halves(addresses);
  const buckets = new Uint32Array(rowCount);
  for (let row = 0; row < rowCount; row++) {
    buckets[row] = Math.imul(halves[2 * row] ^ halves[2 * row + 1], HASH_MULTIPLIER) >>> (32 - BUCKET_BITS);
  }
  return buckets;
}

/** Returns the indexes of all rows whose line has at least `minExecution` cycles, and of a few other rows. */
export function findPossiblyCostlyRows({ length, columns }: AggregateTable, minExecution: number): number[] {
  const virtualBucket = hashAddresses(columns.line, length);
  const physicalBucket = hashAddresses(columns.physical, length);
  const rows = [...virtualBucket.keys()];

  const virtualCycles = new Float64Array(BUCKET_COUNT);
  for (const row of rows) virtualCycles[virtualBucket[row]] += Number(columns.execution[row]);

  // Virtual lines that have the same physical address are one line, which can be costly even if each virtual
  // line is cheap. A row's `rank` is zero if the row has no physical address.
  const rowsWithPhysical = rows.filter((row) => columns.rank[row]);
  const physicalCycles = new Float64Array(BUCKET_COUNT);
  for (const row of rowsWithPhysical)
    physicalCycles[physicalBucket[row]] += virtualCycles[virtualBucket[row]];

  // A line costs at most the largest of its virtual bucket and the buckets of its physical addresses.
  const upperBounds = virtualCycles.slice();
  for (const row of rowsWithPhysical) {
    const bucket = virtualBucket[row];
    upperBounds[bucket] = Math.max(upperBounds[bucket], physicalCycles[physicalBucket[row]]);
  }
  return rows.filter((row) => upperBounds[virtualBucket[row]] >= minExecution);
}
