import type { CacheLine } from "../../analyses/memory/cache-lines.ts";
import type { PageRow } from "../../analyses/memory/query.ts";
import type { Filter } from "../../engine/index.ts";
import { bytesAt } from "./links.tsx";

/** The kernel's memory is of no process. */
const ofProcesses = (pids: number[]): Filter =>
  pids.every((pid) => pid >= 0) ? { pids: [...new Set(pids)] } : {};

export function filterOfLine({ views }: CacheLine, lineSize: number): Filter {
  return {
    addresses: views.map(({ line }) => bytesAt(line, lineSize)),
    ...ofProcesses(views.map(({ pid }) => pid)),
  };
}

export function filterOfPage({ page, pid }: PageRow, pageSize: number): Filter {
  return { addresses: [bytesAt(page, pageSize)], ...ofProcesses([pid]) };
}
