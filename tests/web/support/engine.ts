import { statSync } from "node:fs";
import { onTestFinished } from "vitest";
import { joinRanges, SYMFS } from "../../../tools/simulator/cases.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { SAMPLE_COLUMNS } from "../../../web/analyses/samples/columns.ts";
import { Capture } from "../../../web/engine/capture.ts";
import { fileAt, folderAt } from "../../../web/io/node/files.ts";
import { nodeHost } from "../../../web/io/node/host.ts";
import { save } from "./files.ts";

export const host = nodeHost(new URL("../../../build/wasm/sightline.wasm", import.meta.url));

export function placeAt(path) {
  const status = statSync(path);
  return status.isDirectory() ? folderAt(path) : fileAt(path, status.size);
}

export async function open(bytes, { symbols = [SYMFS], ...options } = {}) {
  const capture = await Capture.open(host, placeAt(save(bytes)), options);
  onTestFinished(() => capture.close());
  await capture.programFiles.addBinaries(symbols.map(placeAt));
  return capture;
}

export async function rangeRows(capture, filter = {}) {
  const rows = [];
  for await (const { cpu, tid, start, end } of await capture.query(QUERIES.ranges, filter, {})) {
    start.forEach((address, n) => rows.push({ cpu, tid, start: Number(address), end: Number(end[n]) }));
  }
  return rows;
}

/** A text that is equal for equal paths, and that a failed test does not print by the megabyte. */
export function digest(rows) {
  const hash = (bounds) => bounds.reduce((sum, bound) => (Math.imul(sum, 31) + (bound % 2 ** 31)) | 0, 0);
  return [...joinRanges(rows)]
    .map(([key, bounds]) => `${key}: ${bounds.length / 2} ranges, ${hash(bounds)}`)
    .sort();
}

export async function callsOf(capture, name, filter = {}) {
  return (await capture.query(QUERIES.listCalls, filter, { name })).calls;
}

export async function allSamples(capture, filter = {}) {
  const samples = [];
  for await (const batch of await capture.query(QUERIES.samples, filter, {})) samples.push(...batch);
  return samples;
}

/** As the simulator spells its truth. */
export function sampleRow(sample) {
  return Object.fromEntries(
    SAMPLE_COLUMNS.map(({ key, kind, value }) => [
      key,
      value(sample)?.toString(kind === "hex" ? 16 : undefined) ?? "",
    ]),
  );
}

export function countsOf({ functions }) {
  const counts = new Map();
  for (const { name, count } of functions) if (count) counts.set(name, (counts.get(name) ?? 0) + count);
  return counts;
}

export async function findingIds(capture) {
  await capture.summary();
  return capture.health().findings.map(({ id }) => id);
}

export async function allPackets(capture, query = {}) {
  const packets = [];
  for await (const batch of await capture.query(QUERIES.packetStream, {}, query))
    for (const packet of batch) packets.push(packet);
  return packets;
}
