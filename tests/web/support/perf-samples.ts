// Builds captures of ordinary samples, as `perf record -g` writes them.

import { PerfData } from "../../../tools/simulator/perf/perf-data.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";

export const PID = 700;

/**
 * Returns a PerfData of one process, with a sample each microsecond. Each of `chains` is a sample's address,
 * or its call chain with the innermost address first. `writeMappings(file, origin)` adds the MMAP records,
 * and `details(n)` returns further fields of sample n.
 */
export function perfSampleFile(writeMappings, chains, { details = () => ({}), ...settings } = {}) {
  const file = new PerfData({ pmu: "cpu", terms: "cycles", callChains: true, ...settings });
  file.exec({ pid: PID, time: START_NS }, "job");
  writeMappings(file, { pid: PID, time: START_NS + 1 });
  for (const [n, chain] of chains.entries()) {
    file.sample({ pid: PID, time: START_NS + 1000 * (n + 1), ...details(n) }, [chain].flat());
  }
  return file;
}
