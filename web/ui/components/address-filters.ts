// Makes the filter that selects the samples of one cache line or one page of data. The Memory and Sharing
// tabs link their rows to those samples.

import type { CacheLine } from "../../analyses/memory/cache-lines.ts";
import type { PageRow } from "../../analyses/memory/query.ts";
import type { Filter } from "../../engine/index.ts";
import { addressRange } from "./links.tsx";

/** Kernel memory belongs to no process and has a negative process ID, so it gets no filter by process. */
function filterOfProcesses(pids: number[]): Filter {
  return pids.every((pid) => pid >= 0) ? { pids: [...new Set(pids)] } : {};
}

/** Processes can map one cache line at different addresses. Each of its `virtualLines` is one of them. */
export function filterOfLine({ virtualLines }: CacheLine, lineSize: number): Filter {
  return {
    addresses: virtualLines.map(({ line }) => addressRange(line, lineSize)),
    ...filterOfProcesses(virtualLines.map(({ pid }) => pid)),
  };
}

export function filterOfPage({ page, pid }: PageRow, pageSize: number): Filter {
  return { addresses: [addressRange(page, pageSize)], ...filterOfProcesses([pid]) };
}
