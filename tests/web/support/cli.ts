// Runs the built command line for tests, and parses its tables.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../../dist/node/cli.js", import.meta.url));

/**
 * Runs `sightline` to its end, with `input` on standard input. It asks no debuginfod server unless `env`
 * names one.
 */
export function sightline(args, input, env = {}) {
  return spawnSync(process.execPath, [CLI, ...args], {
    input,
    env: { ...process.env, DEBUGINFOD_URLS: "", ...env },
    encoding: "utf8",
    maxBuffer: 1 << 28,
    timeout: 100_000,
  });
}

/** Turns the output of `--format tsv` into an object for each row. All values are strings. */
export function parseTsv(text) {
  const [header, ...lines] = text
    .split("\n")
    .slice(0, -1)
    .map((line) => line.split("\t"));
  return lines.map((cells) => Object.fromEntries(header.map((key, n) => [key, cells[n]])));
}
