// Keeps a command's output from harming its inputs: `-o` must not replace a capture, a binary or a source file, and
// the output must not be readable by more users than the capture is.

import { fstatSync, realpathSync, type Stats, statSync } from "node:fs";
import { relative } from "node:path";
import { InputError } from "../base/input-error.ts";
import type { Capture } from "../engine/index.ts";
import { isSourceFilePath } from "../io/folders.ts";
import type { Host } from "../io/host.ts";
import { fileAt, ignoringErrors } from "../io/node/files.ts";
import { type InputKind, detectInputKind } from "../symbols/file-kinds.ts";

/** No command writes files of these kinds. Compressed files are not among them, since some exports are compressed. */
const NEVER_WRITTEN: readonly InputKind[] = ["capture", "binary", "kallsyms", "snapshot"];
/** The names of other inputs: trace snapshots, JIT maps, archives, kernel modules, and the parts of `perf record --threads`. */
const INPUT_NAME = /\.(ini|bin|map|apk|zip|tar(\.\w+)?|t[gbx]z2?|ko\.\w+)$|(^|\/)data\.\d+$/i;

/** `-` is standard input. A path that cannot be read has no status. */
const statusAt = (path: string): Stats | undefined =>
  ignoringErrors(() => (path === "-" ? fstatSync(0) : statSync(path)));

function wouldBeLost(output: string): InputError {
  return new InputError(`${output} is also an input, and would be lost.`, "Choose another place with -o.");
}

function refuseIfAmong(output: string, paths: readonly string[]): void {
  const target = statusAt(output);
  if (!target?.isFile()) return;
  const isTarget = (status?: Stats): boolean => status?.dev === target.dev && status.ino === target.ino;
  if (paths.map(statusAt).some(isTarget)) throw wouldBeLost(output);
}

function isInFolder(path: string, folder: string): boolean {
  if (!statusAt(folder)?.isDirectory()) return false;
  const leadsUp = /^\.\.(\/|$)/.test(relative(realpathSync(folder), realpathSync(path)));
  return !leadsUp;
}

/** Throws if the output is one of the named inputs, or lies in a named folder and is a file that could be read from there. */
export async function refuseToOverwrite(
  host: Host,
  output: string,
  inputs: readonly string[],
): Promise<void> {
  refuseIfAmong(output, inputs);
  const target = statusAt(output);
  if (!target?.isFile()) return;
  if (!inputs.some((input) => isInFolder(output, input))) return;
  const kind = await detectInputKind(host, fileAt(output, target.size)).catch((): InputKind => "other");
  if (NEVER_WRITTEN.includes(kind) || INPUT_NAME.test(output) || isSourceFilePath(output))
    throw wouldBeLost(output);
}

/** Throws if the output is a file that was found without being named: in a build-ID cache, or at its recorded path. */
export async function refuseToOverwriteBinaries(output: string, capture: Capture): Promise<void> {
  if (!statusAt(output)?.isFile()) return;
  const files = [capture.file, ...(await capture.programFiles.listBinaries())];
  refuseIfAmong(
    output,
    files.flatMap(({ location }) => ("path" in location ? location.path : [])),
  );
}

/** Returns the status of the named file, or of the named folder and the capture in it. A pipe's lets only its owner read. */
export function statusesOfInput(path: string, { file }: Capture): Stats[] {
  const named = statusAt(path);
  const inFolder = named?.isDirectory() && "path" in file.location ? statusAt(file.location.path) : undefined;
  return [named, inFolder].filter((status) => status !== undefined);
}
