// `npm run lint`: runs every formatter and linter, as many at once as there are cores, and reports all that
// fail. With --fix, which is `npm run format`, it only rewrites the files in the formatters' layout.

import { execFile } from "node:child_process";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { buildNative, buildWasm } from "./setup/builds.js";
import { filesIn } from "./setup/files.js";
import { ensureNpmPackages } from "./setup/npm.js";
import {
  MAX_OUTPUT_BYTES,
  NPM_BIN,
  readOutput,
  ROOT,
  run,
  runNpmProgram,
  runScript,
  SetupError,
  timeStep,
} from "./setup/shell.js";
import { ensureTools } from "./setup/tools.js";

/**
 * One run of a linter.
 * @typedef {object} Check
 * @property {string} name
 * @property {string[]} command The program and its arguments.
 */

const C_AND_CPP_FILES = filesIn(["core", "wasm", "tests", "tools"], /\.(c|cpp|h)$/);

/**
 * @param {Check[]} checks They are started in this order.
 * @returns {Promise<string[]>} The names of the checks that failed. Their output has been printed.
 */
async function runChecks(checks) {
  /** @type {string[]} */
  const failed = [];
  // The loops share one iterator, so each check is taken by whichever loop is free first.
  const queue = checks.values();
  async function drainQueue() {
    for (const { name, command } of queue) {
      const [program, ...args] = command;
      try {
        await promisify(execFile)(program, args, { cwd: ROOT, maxBuffer: MAX_OUTPUT_BYTES });
      } catch (error) {
        const { stdout, message } = /** @type {Error & { stdout?: string }} */ (error);
        console.error(stdout || message);
        failed.push(name);
      }
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, drainQueue));
  return failed;
}

/**
 * @param {string} clangTidy
 * @param {NodeJS.ProcessEnv} emscriptenEnv
 * @returns {Promise<Check[]>} One check for each C++ file.
 */
async function clangTidyChecks(clangTidy, emscriptenEnv) {
  // clang-tidy reads each file's flags from a build folder. For a file that the build lacks, such as a
  // fuzzer, it takes those of the nearest file. Only the configuration matters, so the smallest target is
  // built.
  const nativeFlags = ["-p", await buildNative("zlib")];

  // em++ adds these flags itself, so the build folder does not record them.
  const sysroot = /--sysroot=\S+/.exec(readOutput("em++", ["--cflags"], emscriptenEnv))?.[0];
  const emscriptenFlags = ["--target=wasm32-unknown-emscripten", sysroot, "-iwithsysroot/include/compat"];
  const wasmFlags = ["-p", "build/wasm", ...emscriptenFlags.map((flag) => `--extra-arg=${flag}`)];

  // The programs that the simulator and the oracle tests trace are not built by CMake.
  const tracedProgramFlags = ["--", "-std=c++20", "-Itools/simulator/programs"];

  const groups = [
    { folders: ["core", "tests/core", "tests/bench", "tests/fuzz"], flags: nativeFlags },
    { folders: ["wasm"], flags: wasmFlags },
    { folders: ["tools/simulator", "tests/oracles"], flags: tracedProgramFlags },
  ];
  return groups.flatMap(({ folders, flags }) =>
    filesIn(folders, /\.cpp$/).map((file) => ({
      name: `clang-tidy on ${file}`,
      command: [clangTidy, "--quiet", file, ...flags],
    })),
  );
}

/** @returns {Promise<void>} */
async function lint() {
  const tools = ensureTools(["clang-format", "clang-tidy", "actionlint"]);
  // The WebAssembly build writes the type declarations of its modules, which tsc and ESLint read.
  const emscriptenEnv = await buildWasm();

  // The longest checks come first, so that the cores finish together.
  const checks = [
    { name: "ESLint", command: [join(NPM_BIN, "eslint"), "--max-warnings=0", "."] },
    { name: "tsc", command: [join(NPM_BIN, "tsc")] },
    { name: "Prettier", command: [join(NPM_BIN, "prettier"), "--check", "--log-level=warn", "."] },
    { name: "the layers", command: [process.execPath, "scripts/check-layers.js"] },
    { name: "clang-format", command: [tools["clang-format"], "--dry-run", "--Werror", ...C_AND_CPP_FILES] },
    { name: "actionlint", command: [tools.actionlint, ...filesIn([".github/workflows"], /\.yml$/)] },
    ...(await clangTidyChecks(tools["clang-tidy"], emscriptenEnv)),
  ];
  const failed = await timeStep(`running ${checks.length} checks`, () => runChecks(checks));
  if (failed.length > 0) throw new SetupError(`these checks failed: ${failed.join(", ")}`);
}

/** @returns {void} */
function format() {
  ensureNpmPackages();
  const tools = ensureTools(["clang-format"]);
  run(tools["clang-format"], ["-i", ...C_AND_CPP_FILES]);
  runNpmProgram("prettier", ["--write", "--log-level=warn", "."]);
}

await runScript(process.argv.includes("--fix") ? format : lint);
