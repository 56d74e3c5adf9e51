import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { aptInstall, condaEnvironment } from "./packages.js";
import { output, SetupError, which } from "./shell.js";
import { debianMirror } from "./sources.js";

/** Versions differ in what they ask for and print, so all use this one. */
const LLVM = 19;

/**
 * @param {string} name
 * @param {string} [debianPackage] less its version
 * @returns {string} the command that runs it
 */
export function llvmTool(name, debianPackage = name) {
  const versioned = `${name}-${LLVM}`;
  if (which(versioned)) return versioned;
  if (output(name, ["--version"]).includes(`version ${LLVM}.`)) return name;
  if (debianMirror() && aptInstall([`${debianPackage}-${LLVM}`])) return versioned;
  const conda = condaEnvironment(
    `llvm-${LLVM}`,
    ["clang-tools", "clang", "llvm-tools"].map((spec) => `${spec}=${LLVM}`),
  );
  if (conda) return join(conda, name);
  throw new SetupError(
    `${versioned} is missing. Install it (on Debian: apt install ${debianPackage}-${LLVM}).`,
  );
}

/** @returns {[string, string]} Clang for C and for C++, with libFuzzer and the sanitizers' libraries */
export function fuzzingCompilers() {
  const clang = llvmTool("clang");
  const libraries = join(output(clang, ["-print-resource-dir"]).trim(), "lib");
  const hasFuzzer =
    existsSync(libraries) &&
    readdirSync(libraries, { recursive: true, encoding: "utf8" }).some((path) => path.includes("rt.fuzzer"));
  if (hasFuzzer || (clang === `clang-${LLVM}` && aptInstall([`libclang-rt-${LLVM}-dev`])))
    return [clang, clang.replace(/clang(?=(-\d+)?$)/, "clang++")];
  const conda = condaEnvironment(
    `fuzzing-${LLVM}`,
    ["clang", "clangxx", "compiler-rt"].map((spec) => `${spec}=${LLVM}`),
  );
  if (conda) return [join(conda, "clang"), join(conda, "clang++")];
  throw new SetupError(`libFuzzer is missing. Install it (on Debian: apt install libclang-rt-${LLVM}-dev).`);
}
