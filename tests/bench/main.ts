/** `npm run bench [-- MEGABYTES]`: times `report --by function` beside `perf report`, in one run. */
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { writeEtmBenchmark, writeSpeBenchmark } from "../simulate/benchmarks.ts";
import { SYMFS } from "../simulate/paths.ts";

const PERF = process.env.SIGHTLINE_PERF ?? "perf";
const MEGABYTES = Number(process.argv[2] ?? 64);

/** On trace, perf gets its fastest mode: it ignores timestamps and keeps one instruction in a thousand. */
const WORKLOADS: [name: string, itrace: string, write: (path: string) => unknown][] = [
  ["ETE", "Zi1000i", (path) => writeEtmBenchmark(MEGABYTES, path)],
  ["ETMv4, framed", "Zi1000i", (path) => writeEtmBenchmark(MEGABYTES, path, { framed: true })],
  ["SPE", "i1i", (path) => writeSpeBenchmark(16 * MEGABYTES, path)],
];

function seconds(program: string, args: string[]): number {
  const start = performance.now();
  execFileSync(program, args, { stdio: ["ignore", "ignore", "pipe"] });
  return (performance.now() - start) / 1000;
}

const folder = mkdtempSync(join(tmpdir(), "sightline-bench-"));
const capture = join(folder, "perf.data");
try {
  for (const [name, itrace, write] of WORKLOADS) {
    write(capture);
    const runs = [1, 2, 3].map(() =>
      seconds(process.execPath, ["dist/node/cli.js", "report", capture, "--symbols", SYMFS]),
    );
    const ours = runs.sort((a, b) => a - b)[1];
    const theirs = seconds(PERF, [
      "--buildid-dir",
      folder,
      "report",
      "-i",
      capture,
      "--symfs",
      SYMFS,
      "--stdio",
      `--itrace=${itrace}`,
      "--sort",
      "dso,sym",
    ]);
    const megabytes = Math.round(statSync(capture).size / 1e6);
    console.log(
      `${name}, ${megabytes} MB: Sightline ${ours.toFixed(2)} s, perf ${theirs.toFixed(1)} s, ratio ${(theirs / ours).toFixed(1)}`,
    );
  }
} catch (error) {
  console.error(
    `${String(error)}\nThe benchmark needs a perf that is built with OpenCSD. Name it in SIGHTLINE_PERF.`,
  );
  process.exitCode = 1;
} finally {
  rmSync(folder, { recursive: true });
}
