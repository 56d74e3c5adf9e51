import { createReadStream, type Stats, statSync } from "node:fs";
import type { OpenOptions } from "../engine/capture.ts";
import type { FileRef, Folder, Host } from "../engine/host.ts";
import { kindOf } from "../engine/inputs.ts";
import { cannotRead, fileAt, folderAt } from "../engine/node/files.ts";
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
export async function captureFile(host: Host, path: string): Promise<FileRef> {
  if (path === "-") {
    if (process.stdin.isTTY)
      throw new InputError("Standard input is a terminal.", "Pipe a capture in, or name its file.");
    return host.spool("standard input", process.stdin);
  }
  const status = statusOf(path);
  if (status.isDirectory()) {
    throw new InputError(
      `${path} is a folder.`,
      "Name the capture in it: `perf record --kcore` calls that `data`.",
    );
  }
  return status.isFIFO() ? host.spool(path, createReadStream(path)) : fileAt(path, status.size);
}

async function placeOfBinaries(host: Host, path: string): Promise<FileRef | Folder> {
  const status = statusOf(path);
  if (status.isDirectory()) return folderAt(path);
  const file = status.isFIFO() ? await host.spool(path, createReadStream(path)) : fileAt(path, status.size);
  if (["binary", "archive"].includes(await kindOf(host, file))) return file;
  throw new InputError(
    `${path} is neither an ELF binary nor a tarball.`,
    "Give --symbols a binary, a folder, or what `perf archive` made.",
  );
}

export function sourcePlaces(paths: string[] = []): (FileRef | Folder)[] {
  return paths.map((path) =>
    statusOf(path).isDirectory() ? folderAt(path) : fileAt(path, statusOf(path).size),
  );
}

export async function openCapture(
  host: Host,
  file: FileRef,
  options: OpenOptions & { symbols?: string[]; sources?: string[] },
): Promise<Opened> {
  const places: (FileRef | Folder)[] = [];
  for (const path of options.symbols ?? []) places.push(await placeOfBinaries(host, path));
  const sources = sourcePlaces(options.sources);
  const opened = await openAny(host, file, options).catch((error: unknown) => {
    const isUnnamed = error instanceof InputError && !error.message.includes(file.name);
    throw isUnnamed ? new InputError(`${file.name}: ${error.message}`, error.fix) : error;
  });
  const { capture } = opened;
  try {
    await capture.addBinaries(places);
    await capture.addSources(sources);
    return opened;
  } catch (error) {
    capture.close();
    throw error;
  }
}
