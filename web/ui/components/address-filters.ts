// Makes the filters that select the samples of some instructions, of one cache line or of one memory page.
// Tabs use these filters to link a row of a table to the samples that the row counts.

import type { CacheLine } from "../../analyses/memory/cache-lines.ts";
import type { PageRow } from "../../analyses/memory/query.ts";
import type { Interval } from "../../base/interval.ts";
import type { Filter } from "../../engine/index.ts";

function addressRange(from: bigint, size: number): Interval {
  return { from, until: from + BigInt(size) };
}

/** Selects the instructions of one binary that lie at the given addresses. */
export function filterOfInstructions({ binary, addresses }: { binary: string; addresses: bigint[] }): Filter {
  return { binaries: [binary], code: addresses.map((address) => addressRange(address, 1)) };
}

export function filterOfInstruction({ binary, address }: { binary: string; address: bigint }): Filter {
  return filterOfInstructions({ binary, addresses: [address] });
}

/** Kernel memory belongs to no process and has a negative process ID, so it gets no filter by process. */
function filterOfProcesses(pids: number[]): Filter {
  return pids.every((pid) => pid >= 0) ? { pids: [...new Set(pids)] } : {};
}

/**
 * Processes can map one cache line at different addresses. `virtualLines` has each such address as `line`,
 * and the filter selects them all. `lineSize` is in bytes.
 */
export function filterOfLine({ virtualLines }: CacheLine, lineSize: number): Filter {
  return {
    addresses: virtualLines.map(({ line }) => addressRange(line, lineSize)),
    ...filterOfProcesses(virtualLines.map(({ pid }) => pid)),
  };
}

/** `page` is the virtual address at which the page begins, and `pageSize` is in bytes. */
export function filterOfPage({ page, pid }: PageRow, pageSize: number): Filter {
  return { addresses: [addressRange(page, pageSize)], ...filterOfProcesses([pid]) };
}
