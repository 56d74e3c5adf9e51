import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { delimiter, join } from "node:path";
import { ensureEmscripten } from "./emscripten.js";
import { fuzzingCompilers } from "./llvm.js";
import { writeNotices } from "./notices.js";
import { ensureNpmPackages, ensureProgram } from "./packages.js";
import { ROOT, run, runPackage, say } from "./shell.js";
import { ensureSources } from "./sources.js";

const BUNDLED = /** @type {const} */ (["OPENCSD", "ZSTD", "BZIP2", "ZLIB", "XZ", "CAPSTONE", "LIBDWARF"]);

function ensureCmake() {
  ensureProgram("cmake", { apt: ["cmake"], conda: ["cmake"] });
  ensureProgram("make", { apt: ["make"], conda: ["make"] });
}

/**
 * @param {string} folder
 * @param {string[]} configure the command that configures the build, less its folders
 * @param {NodeJS.ProcessEnv} [env]
 */
function cmake(folder, configure, env) {
  const stamp = join(ROOT, folder, ".configured");
  const settings = JSON.stringify([ROOT, configure]);
  if (!existsSync(stamp) || readFileSync(stamp, "utf8") !== settings) {
    rmSync(join(ROOT, folder), { recursive: true, force: true });
    run(configure[0], [...configure.slice(1), "-S", ".", "-B", folder], { env, quiet: true });
    writeFileSync(stamp, settings);
  }
  run("cmake", ["--build", folder, "--parallel", String(availableParallelism())], { env, quiet: true });
}

/** @returns {Promise<NodeJS.ProcessEnv>} the environment in which Emscripten works */
export async function buildWasm() {
  ensureNpmPackages();
  ensureCmake();
  const env = await ensureEmscripten();
  // Emscripten runs `tsc` to write the modules' TypeScript declarations.
  env.PATH = `${env.PATH ?? process.env.PATH}${delimiter}${join(ROOT, "node_modules", ".bin")}`;
  const sources = await ensureSources([...BUNDLED]);
  say("building the core for WebAssembly (a few minutes the first time)");
  cmake("build/wasm", ["emcmake", "cmake", ...sources], env);
  return env;
}

/**
 * @param {{ sanitize?: boolean }} [options]
 * @returns {Promise<string>} the build's folder
 */
export async function buildNative({ sanitize = false } = {}) {
  ensureCmake();
  ensureProgram("c++", { apt: ["g++"] });
  const sources = await ensureSources([...BUNDLED, "GOOGLETEST"]);
  const folder = sanitize ? "build/sanitized" : "build/native";
  say(`building the core's tests in ${folder}`);
  cmake(folder, ["cmake", ...sources, `-DSIGHTLINE_SANITIZE=${sanitize ? "ON" : "OFF"}`]);
  return folder;
}

/** @returns {Promise<string>} the folder of the libFuzzer programs */
export async function buildFuzzers() {
  ensureCmake();
  const [c, cxx] = fuzzingCompilers();
  const sources = await ensureSources([...BUNDLED]);
  say("building the fuzzers in build/fuzz");
  cmake("build/fuzz", [
    "cmake",
    ...sources,
    "-DSIGHTLINE_FUZZ=ON",
    `-DCMAKE_C_COMPILER=${c}`,
    `-DCMAKE_CXX_COMPILER=${cxx}`,
  ]);
  return join(ROOT, "build/fuzz");
}

/**
 * @param {"trc_pkt_lister" | "core_bench"} target OpenCSD's own decoder of snapshots, or the benchmark's native part
 * @returns {Promise<string>} its path
 */
export async function buildProgram(target) {
  const folder = await buildNative();
  run("cmake", ["--build", folder, "--target", target, "--parallel", String(availableParallelism())], {
    quiet: true,
  });
  return join(ROOT, folder, target);
}

export async function buildProduct() {
  const env = await buildWasm();
  say("building the demos, the page, the command line and the library");
  runPackage("tsx", ["tools/simulator/main.ts", "demos", "public/demos"], { quiet: true });
  writeNotices(env);
  runPackage("vite", ["build"], { quiet: true });
  for (const config of ["vite.node.config.ts", "vite.library.config.ts"])
    runPackage("vite", ["build", "--config", config], { quiet: true });
}
