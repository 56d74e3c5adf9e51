// The writers of the large simulated captures that the benchmarks decode.

export { writeEtmBenchmark } from "./etm/benchmark.ts";
export { writeSpeBenchmark } from "./spe/benchmark.ts";
