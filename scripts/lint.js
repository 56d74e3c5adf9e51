// `npm run lint`, or with --fix `npm run format`.
import { execFile } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { buildNative, buildWasm } from "./setup/builds.js";
import { llvmTool } from "./setup/llvm.js";
import { ensureNpmPackages } from "./setup/packages.js";
import { main, output, ROOT, run, runPackage, say, SetupError } from "./setup/shell.js";

/** @param {string[]} folders @param {RegExp} pattern */
function filesIn(folders, pattern) {
  return folders.flatMap((folder) =>
    readdirSync(join(ROOT, folder), { recursive: true, encoding: "utf8" })
      .filter((path) => pattern.test(path))
      .map((path) => join(folder, path)),
  );
}

/**
 * @param {string} program
 * @param {string[][]} calls the arguments of each run
 */
async function tidy(program, calls) {
  let failed = 0;
  async function work() {
    for (let args = calls.shift(); args; args = calls.shift()) {
      await promisify(execFile)(program, ["--quiet", ...args], { cwd: ROOT, maxBuffer: 1 << 28 }).catch(
        (error) => {
          console.error(error.stdout || error.message);
          failed++;
        },
      );
    }
  }
  await Promise.all(Array.from({ length: availableParallelism() }, work));
  if (failed) throw new SetupError(`clang-tidy has complaints about ${failed} files`);
}

async function tidyAll() {
  const program = llvmTool("clang-tidy");
  const native = await buildNative();
  const env = await buildWasm();
  const includes =
    readFileSync(join(ROOT, "build/wasm/wasm/CMakeFiles/inspector.dir/includes_CXX.rsp"), "utf8")
      .match(/-isystem \S+/g)
      ?.flatMap((flag) => flag.replaceAll('"', "").split(" ")) ?? [];
  const sysroot = /--sysroot=\S+/.exec(output("em++", ["--cflags"], env))?.[0] ?? "";
  const bindingFlags = [
    "-std=c++20",
    "-I.",
    ...includes,
    "--target=wasm32-unknown-emscripten",
    sysroot,
    "-iwithsysroot/include/compat",
  ];
  say("running clang-tidy");
  await tidy(program, [
    ...filesIn(["core", "tests/core", "tests/bench"], /\.cpp$/).map((file) => ["-p", native, file]),
    ...filesIn(["tests/fuzz"], /\.cpp$/).map((file) => [file, "--", "-std=c++20", "-I.", ...includes]),
    ...filesIn(["wasm"], /\.cpp$/).map((file) => [file, "--", ...bindingFlags]),
    ...filesIn(["tools/simulator", "tests/oracles"], /\.cpp$/).map((file) => [
      file,
      "--",
      "-std=c++20",
      "-Itools/simulator/programs",
    ]),
  ]);
}

await main(async () => {
  const fix = process.argv.includes("--fix");
  ensureNpmPackages();

  run(llvmTool("clang-format"), [
    ...(fix ? ["-i"] : ["--dry-run", "--Werror"]),
    ...filesIn(["core", "wasm", "tests", "tools"], /\.(c|cpp|h)$/),
  ]);
  runPackage("prettier", [fix ? "--write" : "--check", "--log-level=warn", "."]);
  if (fix) return;
  run(process.execPath, ["scripts/check-layers.js"]);
  await buildWasm();
  runPackage("tsc", []);
  runPackage("eslint", ["--max-warnings=0", "."]);
  await tidyAll();
});
