// Computes ENGINE_VERSION, a hash of all the code that a result of decoding depends on. A bundle (a capture
// packed for sharing) stores results together with this version, and only a build of the same version reuses
// them.

import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { filesIn } from "../setup/files.js";
import { ROOT } from "../setup/shell.js";

/** These folders compute the results, or decide the form in which a bundle stores them. */
const ENGINE_FOLDERS = [
  "core",
  "wasm",
  "web/base",
  "web/core",
  "web/io",
  "web/perf",
  "web/symbols",
  "web/engine",
  "web/analyses",
  "web/share/bundle",
];
/** This file pins the versions of the third-party decoders. */
const THIRD_PARTY_VERSIONS = "scripts/setup/sources.js";

function hashEngineSource(): string {
  const hash = createHash("sha256");
  for (const path of [...filesIn(ENGINE_FOLDERS, /\.(ts|h|cpp)$/), THIRD_PARTY_VERSIONS]) {
    hash.update(readFileSync(join(ROOT, path)));
  }
  return hash.digest("hex").slice(0, 16);
}

/** The value of Vite's `define` option, which replaces the global constant in the source. */
export const define = { ENGINE_VERSION: JSON.stringify(hashEngineSource()) };
