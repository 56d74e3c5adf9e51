import { createReadStream, type Stats, statSync } from "node:fs";
import { serversIn } from "../engine/binaries/debuginfod.ts";
import type { OpenOptions } from "../engine/capture.ts";
import { loadCore } from "../engine/core.ts";
import type { FileRef, Folder, Host } from "../engine/host.ts";
import { BINARY_KINDS, kindOf } from "../engine/inputs.ts";
import { cannotRead, fileAt, folderAt } from "../engine/node/files.ts";
import { findCapture, type Found } from "../engine/unpack/find-capture.ts";
import { InputError } from "../perf/source.ts";
import { openAny, type Opened } from "../share/bundle/read.ts";

function statusOf(path: string): Stats {
  try {
    return statSync(path);
  } catch (error) {
    throw cannotRead(path, error);
  }
}

/** `-` is standard input. What cannot seek is spooled. */
async function placeAt(host: Host, path: string): Promise<FileRef | Folder> {
  if (path === "-") {
    if (process.stdin.isTTY)
      throw new InputError("Standard input is a terminal.", "Pipe a capture in, or name its file.");
    return host.spool("standard input", process.stdin);
  }
  const status = statusOf(path);
  if (status.isDirectory()) return folderAt(path);
  return status.isFIFO() ? host.spool(path, createReadStream(path)) : fileAt(path, status.size);
}

export async function findInput(host: Host, path: string): Promise<Found> {
  const place = await placeAt(host, path);
  const found = await findCapture(host, await loadCore(host.module), place);
  if (found) return found;
  // Opening it tells why it is no capture.
  if ("location" in place) return { capture: place, places: [], notes: [] };
  throw new InputError(
    `The folder ${path} has no capture at its top.`,
    "Name the perf.data, or the folder that `perf record` wrote.",
  );
}

async function placeOfBinaries(host: Host, path: string): Promise<FileRef | Folder> {
  const place = await placeAt(host, path);
  if ("list" in place || BINARY_KINDS.includes(await kindOf(host, place))) return place;
  throw new InputError(
    `${path} is neither an ELF binary, an archive nor a list of symbols.`,
    "Give --symbols a binary, a folder, kallsyms, a perf-PID.map, or what `perf archive` made.",
  );
}

export function sourcePlaces(paths: string[] = []): (FileRef | Folder)[] {
  return paths.map((path) =>
    statusOf(path).isDirectory() ? folderAt(path) : fileAt(path, statusOf(path).size),
  );
}

export async function openCapture(
  host: Host,
  { capture: file, places: beside, notes }: Found,
  options: OpenOptions & { symbols?: string[]; sources?: string[] },
): Promise<Opened> {
  const places: (FileRef | Folder)[] = [];
  for (const path of options.symbols ?? []) places.push(await placeOfBinaries(host, path));
  const sources = sourcePlaces(options.sources);
  const opened = await openAny(host, file, { ...options, notes }).catch((error: unknown) => {
    const isUnnamed = error instanceof InputError && !error.message.includes(file.name);
    throw isUnnamed ? new InputError(`${file.name}: ${error.message}`, error.fix) : error;
  });
  const { capture } = opened;
  try {
    if (!opened.bundle) await capture.setServers(serversIn(process.env.DEBUGINFOD_URLS));
    await capture.addBinaries(beside);
    await capture.addBinaries(places);
    await capture.addSources(sources);
    return opened;
  } catch (error) {
    capture.close();
    throw error;
  }
}
