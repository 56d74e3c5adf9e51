// Runs the GNU cross toolchains that build the simulator's example programs. The flags make the binaries
// freestanding and reproducible: the same bytes in any checkout.

import { execFileSync } from "node:child_process";
import { mkdirSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import { PROGRAMS, SYMFS } from "../paths.ts";
import { SOURCE_ROOT } from "../sources.ts";

export const AARCH64 = "aarch64-linux-gnu";
export const ARM = "arm-linux-gnueabihf";

const FREESTANDING =
  "-ffreestanding -nostdlib -nostdinc -fno-stack-protector -fno-tree-loop-distribute-patterns";
/** These flags keep each function of the source one function of the binary, under its own name. */
const WHOLE_FUNCTIONS = "-fno-inline -fno-partial-inlining -fno-ipa-cp -fno-ipa-sra -fno-ipa-icf";
const COMMON = "-O2 -g -I. -Wall -Wextra -Werror -Wl,--build-id=sha1,-z,max-page-size=4096,-z,noexecstack";

/** Runs a tool with `programs/` as its working directory, and returns what it printed. */
export function runTool(tool: string, args: string[]): string {
  const cwd = realpathSync(PROGRAMS);
  return execFileSync(tool, args, { cwd, env: { ...process.env, PWD: cwd, LC_ALL: "C" }, encoding: "utf8" });
}

/** Returns the absolute path for `path` below symfs/, and creates its parent folder. */
export function inSymfs(path: string): string {
  const file = join(SYMFS, path);
  mkdirSync(dirname(file), { recursive: true });
  return file;
}

/** Compiles and links `inputs`. `target` is a GNU triplet, and `flags` are separated by spaces. */
export function compile(target: string, output: string, flags: string, inputs: string[]): void {
  const options = [COMMON, FREESTANDING, WHOLE_FUNCTIONS, flags].join(" ").split(" ");
  const prefixMap = `-ffile-prefix-map=${realpathSync(PROGRAMS)}=${SOURCE_ROOT}`;
  runTool(`${target}-gcc`, [...options, prefixMap, ...inputs, "-o", output]);
}
