// The part of the benchmark that times reports of ordinary samples beside `perf report`. It records Node on
// this machine with real perf, and repeats the samples until the file has the wanted size.

import { execFileSync } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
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

/** The offsets of fields of `struct perf_file_header`. */
const Header = { DATA_OFFSET: 40, DATA_SIZE: 48, FEATURES: 72, END: 104 };
const FEATURE_SECTION_BYTES = 16;

/** Corrects the header and the table of feature sections for a data section that grows. */
function growData(capture: Buffer, dataEnd: number, growth: number): void {
  const bitmap = capture.subarray(Header.FEATURES, Header.END);
  const features = [...bitmap].flatMap((byte) => byte.toString(2).match(/1/g) ?? []);
  for (const field of [Header.DATA_SIZE, ...features.map((_, n) => dataEnd + n * FEATURE_SECTION_BYTES)]) {
    capture.writeBigUInt64LE(capture.readBigUInt64LE(field) + BigInt(growth), field);
  }
}

/**
 * Rewrites a capture with its samples again and again, each time later than the last, and returns how many
 * samples it then has. A piped capture would be simpler to extend, but `perf report` does other work on one.
 */
function repeatSamples(path: string, megabytes: number): number {
  const capture = readFileSync(path);
  const dataStart = Number(capture.readBigUInt64LE(Header.DATA_OFFSET));
  const dataEnd = dataStart + Number(capture.readBigUInt64LE(Header.DATA_SIZE));
  const repeated: Buffer[] = [];
  for (let offset = dataStart; offset < dataEnd; offset += capture.readUInt16LE(offset + 6)) {
    const record = capture.subarray(offset, offset + capture.readUInt16LE(offset + 6));
    if ([SAMPLE, FINISHED_ROUND].includes(record.readUInt32LE())) repeated.push(Buffer.from(record));
  }
  const samples = repeated.filter((record) => record.readUInt32LE() === SAMPLE);
  const times = samples.map((sample) => Number(sample.readBigUInt64LE(TIME_OFFSET)));
  const duration = BigInt(Math.max(...times) - Math.min(...times) + 1000);

  const copyBytes = Buffer.concat(repeated).length;
  const copies = Math.round((megabytes * 1e6) / copyBytes);
  growData(capture, dataEnd, copies * copyBytes);
  writeFileSync(path, capture.subarray(0, dataEnd));
  for (let copy = 0; copy < copies; copy++) {
    for (const sample of samples)
      sample.writeBigUInt64LE(sample.readBigUInt64LE(TIME_OFFSET) + duration, TIME_OFFSET);
    appendFileSync(path, Buffer.concat(repeated));
  }
  appendFileSync(path, capture.subarray(dataEnd));
  return (copies + 1) * samples.length;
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
      path,
      process.execPath,
      "-e",
      WORK,
    ];
    rmSync(path, { force: true });
    execFileSync(perf, record);
    const samples = repeatSamples(path, megabytes);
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
