import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "../setup/shell.js";

/** All that a result, or its form in a bundle's cache, depends on. */
const FOLDERS = [
  "core",
  "wasm",
  ...["base", "core", "io", "perf", "symbols", "engine", "analyses"].map((name) => `web/${name}`),
];
const FILES = ["scripts/setup/sources.js", "web/share/bundle/cache.ts"];

function hashOfEngine(): string {
  const paths = FOLDERS.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => /\.(ts|h|cpp)$/.test(path))
      .map((path) => join(folder, path)),
  );
  const hash = createHash("sha256");
  for (const path of [...paths.sort(), ...FILES]) hash.update(readFileSync(join(ROOT, path)));
  return hash.digest("hex").slice(0, 16);
}

export const define = { ENGINE_VERSION: JSON.stringify(hashOfEngine()) };
