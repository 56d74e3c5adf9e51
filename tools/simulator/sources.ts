import { readdirSync } from "node:fs";
import { join } from "node:path";
import { PROGRAMS } from "./paths.ts";
import type { ProgramName } from "./program.ts";

/** The folder that the binaries' DWARF gives for `programs/`. */
export const SOURCE_ROOT = "/src";

const folder = (name: string) =>
  readdirSync(join(PROGRAMS, name))
    .sort()
    .map((file) => `${name}/${file}`);

/** A program's source files and headers, relative to `programs/`. */
export function sourcesOf(name: ProgramName): string[] {
  const runtime = ["runtime/runtime.h", "runtime/runtime.c"];
  if (name === "shopd") return [...folder(name), ...runtime];
  if (name === "recommend") return [...folder(name), ...runtime, "runtime/thread.S"];
  if (name === "orders") return ["orders.c", ...runtime, "runtime/jump.S"];
  return [`${name}.c`, ...runtime];
}
