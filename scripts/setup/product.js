// Builds what Sightline ships into dist: the page, the command line and the library.

import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { buildWasm } from "./builds.js";
import { filesIn } from "./files.js";
import { withLock } from "./lock.js";
import { writeNotices } from "./notices.js";
import { log, ROOT, runNpmProgram } from "./shell.js";

/** The library's build takes files from the page's, so the page comes first. */
const VITE_CONFIGS = ["vite.config.ts", "vite.node.config.ts", "vite.library.config.ts"];

/** This file holds the fingerprints of the inputs and the outputs of the last build that succeeded. */
const FINGERPRINT_FILE = join(ROOT, "build", "product.fingerprint");

const ANY_PATH = /./;

/**
 * @param {string[]} paths
 * @returns {string} A hash that changes when one of the files is added, removed or written.
 */
function fingerprint(paths) {
  const hash = createHash("sha256");
  for (const path of paths) {
    const stats = statSync(join(ROOT, path), { throwIfNoEntry: false });
    if (stats?.isFile()) hash.update(`${path} ${stats.size} ${stats.mtimeMs}\n`);
  }
  return hash.digest("hex");
}

/** @returns {string} */
function fingerprintInputs() {
  return fingerprint([
    ...readdirSync(ROOT).filter((name) => /\.(json|ts)$|^LICENSE$/.test(name)),
    ...filesIn(["web", "core", "wasm", "tools", "scripts"], ANY_PATH),
    ...filesIn(["build/wasm"], /\.(js|ts|wasm)$/),
  ]);
}

/** @returns {string} */
function fingerprintOutputs() {
  return fingerprint(filesIn(["public", "dist"], ANY_PATH));
}

/**
 * Writes the generated files of the folder `public`, which the page serves as they are: the demos and the
 * licences.
 * @param {NodeJS.ProcessEnv} emscriptenEnv
 * @returns {void}
 */
export function writePublicFiles(emscriptenEnv) {
  runNpmProgram("tsx", ["tools/simulator/main.ts", "demos", "public/demos"], { quiet: true });
  writeNotices(emscriptenEnv);
}

/**
 * Builds the product. It leaves dist untouched if no input or output has changed since the last build.
 * @returns {Promise<void>}
 */
export async function buildProduct() {
  const emscriptenEnv = await buildWasm();
  withLock(join(ROOT, "build", "product"), () => {
    const inputs = fingerprintInputs();
    const lastBuild = existsSync(FINGERPRINT_FILE) ? readFileSync(FINGERPRINT_FILE, "utf8") : "";
    if (lastBuild === inputs + fingerprintOutputs()) return;

    log("building the demos, the page, the command line and the library");
    writePublicFiles(emscriptenEnv);
    for (const config of VITE_CONFIGS) runNpmProgram("vite", ["build", "--config", config], { quiet: true });
    writeFileSync(FINGERPRINT_FILE, inputs + fingerprintOutputs());
  });
}
