// Builds the C++ core with the presets of CMakePresets.json, each into build/PRESET. Every function first
// installs the tools and downloads the sources that it needs, and does little if its build is up to date.

import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { CACHE } from "./cache.js";
import { ensureEmscripten } from "./emscripten.js";
import { withLock } from "./lock.js";
import { ensureNpmPackages } from "./npm.js";
import { log, NPM_BIN, ROOT, run } from "./shell.js";
import { ensureAllSources } from "./sources.js";
import { ensureTools } from "./tools.js";

/**
 * @typedef {object} BuildOptions
 * @property {string[]} [cmakeCommand] The command that configures the build, without its preset.
 * @property {string} [target] By default every target is built, except those that CMake excludes from "all".
 * @property {NodeJS.ProcessEnv} [env]
 */

/**
 * @param {"wasm" | "native" | "sanitized"} preset
 * @param {BuildOptions} [options]
 * @returns {Promise<string>} The build's folder.
 */
async function buildPreset(preset, { cmakeCommand = ["cmake"], target = "all", env } = {}) {
  await ensureAllSources();
  const folder = join(ROOT, "build", preset);
  withLock(folder, () => {
    // CMake cannot move a build folder or change its compiler, so a change of these settings starts a new
    // build.
    const { configurePresets } = JSON.parse(readFileSync(join(ROOT, "CMakePresets.json"), "utf8"));
    const settings = JSON.stringify([ROOT, CACHE, cmakeCommand, configurePresets]);
    const settingsFile = join(folder, ".configured");
    if (!existsSync(settingsFile) || readFileSync(settingsFile, "utf8") !== settings) {
      log(`building in build/${preset}, which takes a few minutes the first time`);
      rmSync(folder, { recursive: true, force: true });
      const [program, ...args] = cmakeCommand;
      run(program, [...args, "--preset", preset], { env, quiet: true });
      writeFileSync(settingsFile, settings);
    }
    const jobs = String(availableParallelism());
    run("cmake", ["--build", "--preset", preset, "--target", target, "--parallel", jobs], {
      env,
      quiet: true,
    });
  });
  return folder;
}

/**
 * Builds the WebAssembly modules `sightline` and `inspector` into build/wasm.
 * @returns {Promise<NodeJS.ProcessEnv>} The variables with which Emscripten's programs work.
 */
export async function buildWasm() {
  ensureNpmPackages();
  ensureTools(["cmake", "ninja"]);
  const env = await ensureEmscripten();
  // Emscripten runs `tsc` to write the modules' TypeScript declarations.
  env.PATH += `${delimiter}${NPM_BIN}`;
  await buildPreset("wasm", { cmakeCommand: ["emcmake", "cmake"], env });
  return env;
}

/**
 * Builds the core and its tests with the system's compiler.
 * @param {string} [target] One of CMake's targets, to build it and nothing else.
 * @returns {Promise<string>} The build's folder.
 */
export function buildNative(target) {
  ensureTools(["cmake", "ninja", "c++"]);
  return buildPreset("native", { target });
}

/**
 * Builds the core, its tests and its fuzzers with Clang's AddressSanitizer and UndefinedBehaviorSanitizer.
 * @returns {Promise<string>} The build's folder.
 */
export function buildSanitized() {
  const { clang } = ensureTools(["cmake", "ninja", "clang"]);
  const clangxx = clang.replace(/clang(-\d+)?$/, "clang++$1");
  const cmakeCommand = ["cmake", `-DCMAKE_C_COMPILER=${clang}`, `-DCMAKE_CXX_COMPILER=${clangxx}`];
  return buildPreset("sanitized", { cmakeCommand });
}

/**
 * @param {"trc_pkt_lister" | "core_bench"} name OpenCSD's own decoder of snapshots, or the benchmark's native part.
 * @returns {Promise<string>} The program's path.
 */
export async function buildNativeProgram(name) {
  return join(await buildNative(name), name);
}
