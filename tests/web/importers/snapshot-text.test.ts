// The .ini files of a trace snapshot, as editors save them and as people mistype them. Each gives the same
// capture as a clean file, or an error that names the cause.

import { expect, test } from "vitest";
import { ordersSnapshot } from "../../../tools/simulator/etm/dumps.ts";
import { loadWasmCore } from "../../../web/core/module.ts";
import { findCapture } from "../../../web/importers/find-capture.ts";
import { parseIni } from "../../../web/importers/ini.ts";
import { readRange } from "../../../web/io/byte-source.ts";
import { platform, fileOrFolderAt } from "../support/engine.ts";
import { folderOf } from "../support/files.ts";

const FILES = ordersSnapshot(true);

/** Imports the snapshot with one file changed, and returns the perf.data that is made of it. */
async function importWith(name, change) {
  const folder = fileOrFolderAt(folderOf({ ...FILES, [name]: change(FILES[name]) }));
  const { capture } = await findCapture(platform, await loadWasmCore(platform.module), folder);
  return Buffer.from(await readRange(platform.open(capture), 0, capture.size));
}

test.each([
  ["CRLF and a byte order mark", (text) => `\ufeff${text.replaceAll("\n", "\r\n")}`],
  ["CR alone", (text) => text.replaceAll("\n", "\r")],
  ["UTF-16", (text) => Buffer.from(`\ufeff${text}`, "utf16le")],
  ["no final newline", (text) => text.trimEnd()],
  ["comments after values", (text) => text.replaceAll("\n", " ; café\n")],
  ["quoted values", (text) => text.replace(/=(.*)/g, ' = "$1"')],
])("a file with %s gives the same capture", async (_, saveAs) => {
  const clean = await importWith("trace.ini", (text) => text);
  expect(clean.equals(await importWith("trace.ini", saveAs))).toBe(true);
});

test.each([
  ["etm_0.ini", "is not UTF-8 text", (text) => Buffer.from(text, "utf16le")],
  ["cpu_0.ini", "is not UTF-8 text", (text) => Buffer.from(text.replace("Core0", "Café"), "latin1")],
  ["snapshot.ini", "is empty", () => ""],
  ["cpu_0.ini", "is empty", () => "\n"],
])("a %s that %s is refused by name", async (name, cause, change) => {
  await expect(importWith(name, change)).rejects.toThrow(`${name} ${cause}`);
});

test("a mistyped list of buffers is refused with the name of the missing buffer", async () => {
  const mistype = (text) => text.replace("buffers=buffer0", "buffers=bufer0");
  await expect(importWith("trace.ini", mistype)).rejects.toThrow('names the buffer "ETR"');
});

test("sections of the same name stay apart and in order", () => {
  expect(parseIni("[dump]\nfile=a#1.bin\n[DUMP]\nFile=b.bin\n")).toEqual([
    { name: "dump", entries: [{ key: "file", value: "a#1.bin" }] },
    { name: "dump", entries: [{ key: "file", value: "b.bin" }] },
  ]);
});
