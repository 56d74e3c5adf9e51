// The part of the benchmark that times reports of ordinary samples beside `perf report`. It records Node on
// this machine with real perf, and repeats the samples until the file has the wanted size.

import { execFileSync } from "node:child_process";
import { appendFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { sightline, timed, totalOf } from "./timing.ts";

const WORK = `while (process.cpuUsage().user < 2e6) {
  const rows = Array.from({ length: 3000 }, (_, id) => ({ id, name: "x" + Math.random() }));
  JSON.parse(JSON.stringify(rows)).sort((a, b) => (a.name < b.name ? -1 : 1));
}`;

/** Each has the options of `perf record`, of Sightline and of `perf report`. */
const WORKLOADS = {
  "By function": [["-F", "10000", "-g"], [], ["--no-children"]],
  "With callees": [["-F", "10000", "-g"], ["--inclusive"], ["--children"]],
  "With callees, unwound": [["-F", "500", "--call-graph", "dwarf"], ["--inclusive"], ["--children"]],
};

const SAMPLE = 9;
const FINISHED_ROUND = 68;
/** With one event, a sample's time follows the header, the address and the thread. */
const TIME_OFFSET = 24;

/**
 * Writes a piped capture with its samples again and again, each time later than the last. Returns how many
 * samples it then has.
 */
function repeatSamples(capture: Buffer, path: string, megabytes: number): number {
  const repeated: Buffer[] = [];
  for (let offset = 16; offset < capture.length; offset += capture.readUInt16LE(offset + 6)) {
    const record = capture.subarray(offset, offset + capture.readUInt16LE(offset + 6));
    if ([SAMPLE, FINISHED_ROUND].includes(record.readUInt32LE())) repeated.push(Buffer.from(record));
  }
  const samples = repeated.filter((record) => record.readUInt32LE() === SAMPLE);
  const times = samples.map((sample) => Number(sample.readBigUInt64LE(TIME_OFFSET)));
  const duration = BigInt(Math.max(...times) - Math.min(...times) + 1000);

  writeFileSync(path, capture);
  let copies = 1;
  for (; statSync(path).size < megabytes * 1e6; copies++) {
    for (const sample of samples)
      sample.writeBigUInt64LE(sample.readBigUInt64LE(TIME_OFFSET) + duration, TIME_OFFSET);
    appendFileSync(path, Buffer.concat(repeated));
  }
  return copies * samples.length;
}

export function raceOrdinarySamples(perf: string, folder: string, megabytes = 1000): void {
  const path = join(folder, "samples.data");
  for (const [name, [recording, ours, theirs]] of Object.entries(WORKLOADS)) {
    const record = [
      "record",
      "-q",
      "-N",
      "-e",
      "cpu-clock:u",
      ...recording,
      "-o",
      "-",
      process.execPath,
      "-e",
      WORK,
    ];
    const samples = repeatSamples(execFileSync(perf, record, { maxBuffer: 1 << 30 }), path, megabytes);
    const report = sightline("report", path, "--format", "tsv", ...ours);
    if (totalOf(report) !== samples)
      throw new Error(`Sightline counted ${totalOf(report)} of ${samples} samples`);
    // perf is spared its slow look-up of inlined frames.
    const options = ["--stdio", "--no-inline", "--sort", "dso,sym", "-g", "none", ...theirs];
    const { seconds } = timed(perf, ["report", "-i", path, ...options]);
    console.log(
      `\n${name}, ${samples} samples recorded on this machine and repeated: ${report.seconds.toFixed(2)} s, peak ${report.megabytes} MB; perf ${seconds.toFixed(1)} s, ${(seconds / report.seconds).toFixed(1)} times as long`,
    );
  }
}
