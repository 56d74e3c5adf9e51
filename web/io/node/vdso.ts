// Gives the vDSO, the small library that Linux maps into every process, as a file. It is on no disk, and
// recent versions of perf neither record its build ID nor save a copy. But all 64-bit processes on one kernel
// have the same vDSO, so this process can read its own.

import { readFileSync } from "node:fs";
import { release } from "node:os";
import type { FileRef } from "../platform.ts";
import { ignoringErrors } from "./files.ts";

/** Returns undefined if another release of the kernel is running, or a system other than Linux. */
export function vdsoOfKernel(kernelRelease: string): FileRef | undefined {
  if (kernelRelease !== release()) return undefined;
  const maps = ignoringErrors(() => readFileSync("/proc/self/maps", "utf8"));
  const range = /^(\w+)-(\w+) .* \[vdso\]$/m.exec(maps ?? "");
  if (!range) return undefined;
  const [start, end] = range.slice(1).map((digits) => parseInt(digits, 16));
  return { name: "[vdso]", location: { path: "/proc/self/mem" }, start, size: end - start };
}
