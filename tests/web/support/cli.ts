import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

export const CLI = fileURLToPath(new URL("../../../dist/node/cli.js", import.meta.url));

export function sightline(args, input, env = {}) {
  return spawnSync(process.execPath, [CLI, ...args], {
    input,
    env: { ...process.env, DEBUGINFOD_URLS: "", ...env },
    encoding: "utf8",
    maxBuffer: 1 << 28,
    timeout: 100_000,
  });
}

export function parseTsv(text) {
  const [header, ...lines] = text
    .split("\n")
    .slice(0, -1)
    .map((line) => line.split("\t"));
  return lines.map((cells) => Object.fromEntries(header.map((key, n) => [key, cells[n]])));
}
