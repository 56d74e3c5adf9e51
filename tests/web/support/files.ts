// Makes temporary files and folders that are removed when the test ends, and reads the simulator's binaries.

import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { SYMFS } from "../../../tools/simulator/cases.ts";

/** Makes an empty folder that is removed when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "sightline-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Writes a file, by default a temporary perf.data, and returns its path. */
export function save(bytes, path = join(scratch(), "perf.data")) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, bytes);
  return path;
}

/** Makes a temporary folder from an object that maps relative paths to contents, and returns its path. */
export function folderOf(files) {
  const root = scratch();
  for (const [path, bytes] of Object.entries(files)) save(bytes, join(root, path));
  return root;
}

/** Reads one of the simulator's binaries, by its path on the simulated machine. */
export const readBinary = (path) => readFileSync(join(SYMFS, path));

/** Functions that encode a text in each of the ways in which editors and shells save one. */
export const SAVED_AS = {
  plain: (text) => Buffer.from(text),
  "CRLF with a BOM": (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`),
  "UTF-16": (text) => Buffer.from(`\ufeff${text}`, "utf16le"),
  "blank lines and spaces": (text) => Buffer.from(`\n\n${text.replaceAll("\n", " \n\n  ")}`),
  "upper-case numbers": (text) =>
    Buffer.from(text.replace(/\b(0x)?[\da-f]{8,}\b/g, (digits) => digits.toUpperCase())),
};
