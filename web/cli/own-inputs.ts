/** The files that a command reads, which its output must neither replace nor lay open. */
import { fstatSync, realpathSync, type Stats, statSync } from "node:fs";
import { relative } from "node:path";
import { InputError } from "../base/input-error.ts";
import type { Capture } from "../engine/index.ts";
import { isSourceName } from "../io/folders.ts";
import type { Host } from "../io/host.ts";
import { fileAt, quietly } from "../io/node/files.ts";
import { type InputKind, kindOf } from "../symbols/file-kinds.ts";

/** What no command writes. A compressed file can also be an earlier export. */
const NEVER_WRITTEN: readonly InputKind[] = ["capture", "binary", "kallsyms", "snapshot"];
const INPUT_NAME = /\.(ini|bin|map|apk|zip|tar(\.\w+)?|t[gbx]z2?|ko\.\w+)$|(^|\/)data\.\d+$/i;

/** `-` is standard input. */
const statusAt = (path: string): Stats | undefined =>
  quietly(() => (path === "-" ? fstatSync(0) : statSync(path)));

function wouldBeLost(output: string): InputError {
  return new InputError(`${output} is also an input, and would be lost.`, "Choose another place with -o.");
}

function refuseIfAmong(output: string, paths: readonly string[]): void {
  const target = statusAt(output);
  if (!target?.isFile()) return;
  const isTarget = (status?: Stats): boolean => status?.dev === target.dev && status.ino === target.ino;
  if (paths.map(statusAt).some(isTarget)) throw wouldBeLost(output);
}

/** Of the files and folders that were named. In a folder, that is any file of a kind that is looked for there. */
export async function refuseToOverwrite(
  host: Host,
  output: string,
  inputs: readonly string[],
): Promise<void> {
  refuseIfAmong(output, inputs);
  const target = statusAt(output);
  if (!target?.isFile()) return;
  const isInFolder = inputs.some(
    (input) =>
      statusAt(input)?.isDirectory() &&
      !/^\.\.(\/|$)/.test(relative(realpathSync(input), realpathSync(output))),
  );
  if (!isInFolder) return;
  const kind = await kindOf(host, fileAt(output, target.size)).catch((): InputKind => "other");
  if (NEVER_WRITTEN.includes(kind) || INPUT_NAME.test(output) || isSourceName(output))
    throw wouldBeLost(output);
}

/** Of the files that were found without being named: in a build-ID cache, or at their recorded paths. */
export async function refuseToOverwriteBinaries(output: string, capture: Capture): Promise<void> {
  if (!statusAt(output)?.isFile()) return;
  const files = [capture.file, ...(await capture.programFiles.listBinaries())];
  refuseIfAmong(
    output,
    files.flatMap(({ location }) => ("path" in location ? location.path : [])),
  );
}

/** Of the file that was named and, for a folder, of the capture in it. A pipe is readable by its owner alone. */
export function permissionsOf(path: string, { file }: Capture): Stats[] {
  const named = statusAt(path);
  const inner = named?.isDirectory() && "path" in file.location ? statusAt(file.location.path) : undefined;
  return [named, inner].filter((status) => status !== undefined);
}
