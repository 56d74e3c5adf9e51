// Opens a capture with the engine in the test's own process, and collects the results of queries in forms
// that are easy to compare.

import { statSync } from "node:fs";
import { onTestFinished } from "vitest";
import { joinRanges, SYMFS } from "../../../tools/simulator/cases.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { SPE_SAMPLE_COLUMNS } from "../../../web/analyses/samples/columns.ts";
import { Capture } from "../../../web/engine/capture.ts";
import { stackNames } from "../../../web/engine/stacks/call-tree.ts";
import { fileAt, folderAt } from "../../../web/io/node/files.ts";
import { nodePlatform } from "../../../web/io/node/platform.ts";
import { save } from "./files.ts";

/** The engine's access to files, threads and the built WebAssembly core. */
export const platform = nodePlatform(new URL("../../../build/wasm/sightline.wasm", import.meta.url));

/** Returns the engine's reference to the file or folder at a path. */
export function fileOrFolderAt(path) {
  const status = statSync(path);
  return status.isDirectory() ? folderAt(path) : fileAt(path, status.size);
}

/**
 * Opens the bytes of a perf.data until the test ends. `symbols` lists the paths in which to look for
 * binaries, by default all of the simulator's. The other options are those of `Capture.open`.
 */
export async function open(bytes, { symbols = [SYMFS], ...options } = {}) {
  const capture = await Capture.open(platform, fileOrFolderAt(save(bytes)), options);
  onTestFinished(() => capture.close());
  await capture.programFiles.addBinaries(symbols.map(fileOrFolderAt));
  return capture;
}

/** Returns every range of instructions that ran, as `{ cpu, tid, start, end }`. */
export async function rangeRows(capture, filter = {}) {
  const rows = [];
  for await (const { cpu, tid, start, end } of await capture.query(QUERIES.ranges, filter, {})) {
    start.forEach((address, n) => rows.push({ cpu, tid, start: Number(address), end: Number(end[n]) }));
  }
  return rows;
}

/**
 * Condenses ranges to a few lines that are equal if the same instructions ran in the same order, however the
 * ranges are split. A failed comparison of the ranges themselves would print megabytes.
 */
export function digestRanges(rows) {
  const hash = (bounds) => bounds.reduce((sum, bound) => (Math.imul(sum, 31) + (bound % 2 ** 31)) | 0, 0);
  return [...joinRanges(rows)]
    .map(([key, bounds]) => `${key}: ${bounds.length / 2} ranges, ${hash(bounds)}`)
    .sort();
}

/** Returns every call of the named function. */
export async function callsOf(capture, name, filter = {}) {
  return (await capture.query(QUERIES.listCalls, filter, { name })).calls;
}

export async function allSamples(capture, filter = {}) {
  const samples = [];
  for await (const batch of await capture.query(QUERIES.samples, filter, {})) samples.push(...batch);
  return samples;
}

/** Formats a decoded SPE sample as the simulator formats those that it wrote: a string for each column. */
export function sampleRow(sample) {
  return Object.fromEntries(
    SPE_SAMPLE_COLUMNS.map(({ key, kind, value }) => [
      key,
      value(sample)?.toString(kind === "hex" ? 16 : undefined) ?? "",
    ]),
  );
}

/**
 * Maps each function of a summary to its own instructions or samples, and leaves out those that have none.
 */
export function countsByFunction({ functions }) {
  const counts = new Map();
  for (const { name, count } of functions) if (count) counts.set(name, (counts.get(name) ?? 0) + count);
  return counts;
}

/** Decodes the whole capture, and returns the IDs of the problems that were found. */
export async function findingIds(capture) {
  await capture.summary();
  return capture.health().findings.map(({ id }) => id);
}

/** Returns the rows of the packet list, which `query` can narrow by kind, CPU or file offset. */
export async function allPackets(capture, query = {}) {
  const packets = [];
  for await (const batch of await capture.query(QUERIES.packetStream, {}, query)) {
    for (const packet of batch) packets.push(packet);
  }
  return packets;
}

/** Returns the period of each stack of ordinary samples, with keys such as "main;parse". */
export async function periodsByStack(capture, filter = {}) {
  const { tree } = await capture.summary(filter, { stacks: true });
  const nodes = [...tree.self.keys()].filter((node) => tree.self[node] > 0);
  return Object.fromEntries(nodes.map((node) => [stackNames(tree, node).join(";"), tree.self[node]]));
}
