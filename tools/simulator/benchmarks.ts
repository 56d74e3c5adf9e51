export { writeEtmBenchmark } from "./etm/benchmark.ts";
export { writeSpeBenchmark } from "./spe/benchmark.ts";
