import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { SYMFS } from "../../../tools/simulator/cases.ts";
import { PerfData } from "../../../tools/simulator/perf/perf-data.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";
import { parseTsv, sightline } from "./cli.ts";
import { save, scratch } from "./files.ts";

export const PID = 700;
export const binary = (path) => readFileSync(join(SYMFS, path));

/** A folder with these files, by their paths. */
export function folderOf(files) {
  const root = scratch();
  for (const [path, bytes] of Object.entries(files)) save(bytes, join(root, path));
  return root;
}

/** `perf record -g`, with a sample for each call chain or address. `map` writes the mappings, and `details` gives what else sample n has. */
export function sampled(map, chains, { details = () => ({}), ...settings } = {}) {
  const file = new PerfData({ pmu: "cpu", terms: "cycles", callChains: true, ...settings });
  map(file.exec({ pid: PID, time: START_NS }, "job"), { pid: PID, time: START_NS + 1 });
  chains.forEach((chain, n) =>
    file.sample({ pid: PID, time: START_NS + 1000 * (n + 1), ...details(n) }, [chain].flat()),
  );
  return file;
}

/** What `report` counts for each function. */
export function reported(...args) {
  const { status, stdout, stderr } = sightline(["report", ...args, "--format", "tsv"]);
  expect(status, stderr).toBe(0);
  const counts = new Map();
  for (const row of parseTsv(stdout))
    counts.set(row.function, (counts.get(row.function) ?? 0) + Number(row.instructions ?? row.samples));
  return counts;
}

export const mapOf = (counts) => new Map(Object.entries(counts));

/** Lines of text as editors and shells save them. */
export const SAVED_AS = {
  plain: (text) => Buffer.from(text),
  "CRLF with a BOM": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "blank lines and spaces": (text) => Buffer.from(`\n\n${text.replaceAll("\n", " \n\n  ")}`),
  "upper-case numbers": (text) =>
    Buffer.from(text.replace(/\b(0x)?[\da-f]{8,}\b/g, (digits) => digits.toUpperCase())),
};
