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
