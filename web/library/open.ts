import type { Control } from "../base/control.ts";
import { InputError } from "../base/input-error.ts";
import { loadCore } from "../core/module.ts";
import { findCapture } from "../importers/find-capture.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import { openAny } from "../share/bundle/read.ts";
import { BINARY_KINDS, kindOf } from "../symbols/file-kinds.ts";
import { OpenCapture } from "./capture.ts";
import { checkedJobs } from "./checks.ts";
import type * as Api from "./sightline.js";

/** What Node and a browser do differently. */
export interface Platform {
  host(): Promise<Host>;
  named(place: string | URL, control: Control): Promise<FileRef | Folder>;
  held(name: string, blob: Blob): Promise<FileRef>;
}

function placeOf(
  platform: Platform,
  input: Api.Input,
  name: string,
  control: Control,
): Promise<FileRef | Folder> {
  if (typeof input === "string" || input instanceof URL) return platform.named(input, control);
  if (input instanceof Blob) return platform.held("name" in input ? String(input.name) : name, input);
  if (input instanceof ArrayBuffer || ArrayBuffer.isView(input))
    return platform.held(name, new Blob([input as BufferSource]));
  throw new TypeError("A file is given as a string, a URL, a Blob or bytes.");
}

async function binariesAt(
  platform: Platform,
  inputs: readonly Api.Input[],
  control: Control,
): Promise<(FileRef | Folder)[]> {
  const places: (FileRef | Folder)[] = [];
  for (const input of inputs) {
    const place = await placeOf(platform, input, `symbols[${places.length}]`, control);
    if ("location" in place && !BINARY_KINDS.includes(await kindOf(await platform.host(), place)))
      throw new InputError(
        `${place.name} is neither an ELF binary, an archive nor a list of symbols.`,
        "Give `symbols` binaries, folders, or what `perf archive` made.",
      );
    places.push(place);
  }
  return places;
}

export async function openOn(
  platform: Platform,
  input: Api.Input,
  { symbols = [], jobs, signal, onProgress }: Api.OpenOptions = {},
): Promise<Api.Capture> {
  signal?.throwIfAborted();
  const host = await platform.host();
  const place = await placeOf(platform, input, "perf.data", { signal });
  const binaries = await binariesAt(platform, [symbols].flat(), { signal });
  const found = await findCapture(host, await loadCore(host.module), place);
  // Opening a file tells why it is no capture.
  const file = found?.capture ?? ("location" in place ? place : undefined);
  if (!file)
    throw new InputError(`The folder ${place.name} has no capture at its top.`, "Name the perf.data itself.");
  const { capture } = await openAny(host, file, {
    jobs: checkedJobs(jobs),
    signal,
    onProgress,
    notes: found?.notes,
  });
  try {
    await capture.programFiles.addBinaries(found?.places ?? []);
    await capture.programFiles.addBinaries(binaries);
    signal?.throwIfAborted();
    return new OpenCapture(capture);
  } catch (error) {
    capture.close();
    throw error;
  }
}
