// The simulator's command line (`npm run simulate`). The simulator writes perf.data files as Linux on Arm
// would, from program runs that were recorded under QEMU, so that demos, tests and benchmarks need no Arm
// hardware.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { ETM_CASES, SPE_CASES } from "./cases.ts";
import { writeDemos } from "./demos.ts";
import { writeEtmBenchmark } from "./etm/benchmark.ts";
import { record } from "./record/record.ts";
import { writeSpeBenchmark } from "./spe/benchmark.ts";

const USAGE = `Writes simulated Arm trace captures. Their binaries are in tools/simulator/symfs.

  npm run simulate -- demos DIR                   the page's demos, with binaries, sources and index.json
  npm run simulate -- cases DIR                   the capture of every test case
  npm run simulate -- etm MEGABYTES FILE          raw ETE trace
  npm run simulate -- etm-framed MEGABYTES FILE   ETMv4 trace in formatter frames
  npm run simulate -- spe MEGABYTES FILE          SPE samples
  npm run simulate -- record                      rebuilds the programs and records them under QEMU`;

const BENCHMARKS = new Map<string, (megabytes: number, file: string) => object>([
  ["etm", writeEtmBenchmark],
  ["etm-framed", (megabytes, file) => writeEtmBenchmark(megabytes, file, { framed: true })],
  ["spe", writeSpeBenchmark],
]);

function writeCases(folder: string): void {
  mkdirSync(folder, { recursive: true });
  for (const { name, build } of [...ETM_CASES, ...SPE_CASES]) {
    writeFileSync(join(folder, `${name}.data`), build().bytes);
  }
}

const [command = "", ...args] = process.argv.slice(2);
const writeBenchmark = BENCHMARKS.get(command);
const megabytes = Number(args[0]);

if (command === "demos" && args.length === 1) {
  writeDemos(args[0]);
} else if (command === "cases" && args.length === 1) {
  writeCases(args[0]);
} else if (command === "record" && args.length === 0) {
  record();
} else if (writeBenchmark && args.length === 2 && megabytes > 0 && Number.isFinite(megabytes)) {
  console.log(JSON.stringify(writeBenchmark(megabytes, args[1])));
} else {
  console.error(USAGE);
  process.exitCode = 2;
}
