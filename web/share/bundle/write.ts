import { getOrAdd, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatCount } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { Capture, SavedResults } from "../../engine/index.ts";
import { type Member, writeZip } from "../../io/archives/zip.ts";
import { sourceOfBytes } from "../../io/byte-source.ts";
import { baseName, normalize } from "../../io/folders.ts";
import type { FileRef, Host } from "../../io/host.ts";
import type { Recording } from "../../perf/recording.ts";
import { variantOf } from "../../perf/tasks.ts";
import { MANIFEST_NAME } from "../../symbols/file-kinds.ts";
import { deflate } from "../compression.ts";
import { CACHE_NAME, encodeCache } from "./cache.ts";
import { BUNDLE_VERSION, LONGEST_NOTE, type Manifest, SOURCES_FOLDER } from "./manifest.ts";
import { PACKING_QUERY } from "./packing.ts";
import { Redaction } from "./redaction.ts";
import { refuseIfNameRemains } from "./remaining-name.ts";
import { sharedCapture } from "./shared-capture.ts";

export interface BundleOptions {
  /** A URL's fragment. */
  view?: string;
  note?: string;
  withSources?: boolean;
  /** Without the host name and the command line. */
  anonymous?: boolean;
  /** For a copy that stays on this machine: the capture is kept as it is, with its stack copies. */
  isPrivate?: boolean;
  /** A cache of more objects is left out. */
  maxCached?: number;
}

export interface Share {
  count: number;
  size: number;
  /** As they were recorded, or as DWARF has them. */
  paths: string[];
}

export interface BundleContents {
  /** The capture's. */
  name: string;
  note: string;
  /** Of the whole bundle, to within a few bytes for each member. */
  size: number;
  binaries: Share;
  /** Those that there are, whether they are chosen or not. */
  sources: Share;
  buildIds: string[];
  /** The names of all processes in the capture, whatever the view. */
  processes: string[];
  /** Whether it has the host name or the command line. */
  namesMachine: boolean;
  /** Whether stack copies have been taken out of the capture. */
  lacksStackCopies: boolean;
}

export interface BundlePlan {
  contents: BundleContents;
  /** Returns the files in which the host name was overwritten, besides its own field. */
  write(sink: (bytes: Uint8Array) => Promise<void>, control?: Control): Promise<string[]>;
}

/** The two headers of a member, and its descriptor. */
const HEADER_BYTES = 92;

const shareOf = (files: FileRef[], paths: string[]): Share => ({
  count: files.length,
  paths,
  size: sum(files.map(({ size }) => size)),
});
const plainName = (path: string): string => normalize(baseName(path.replaceAll("\\", "/"))) || "file";

/** The capture's name inside a bundle. */
export function bundledName({ info, recording }: Capture, anonymous = false): string {
  const name = plainName(info.name);
  return anonymous ? new Redaction(recording).text(name) : name;
}

function processesOf({ tasks, names }: Recording): string[] {
  const pids = new Set(tasks.map(({ pid }) => pid).filter((pid) => pid > 0));
  return [...pids].map((pid) => `${names.get(pid) ?? "process"} (${pid})`);
}

/** The cache names no file of this machine, and is as if it had been made from the bundle. */
function portable(cache: SavedResults, binaries: Manifest["binaries"], anonymous = false): SavedResults {
  const statuses = [...cache.binaries].map(([image, status]) => {
    const held = binaries.find(
      (each) =>
        each.path === status.path && each.buildId === status.buildId && each.variant === variantOf(status),
    );
    const unusable = held?.refused?.problem && { ...held.refused.problem, file: held.refused.name };
    return [image, { ...status, file: held?.members.at(0) ?? held?.refused?.name, unusable }] as const;
  });
  const machine = { ...cache.recording.machine, ...(anonymous && { host: undefined, command: [] }) };
  return { ...cache, binaries: new Map(statuses), recording: { ...cache.recording, machine } };
}

/** Says what a bundle would hold. Nothing is written until `write` is called. */
export async function planBundle(
  host: Host,
  capture: Capture,
  { view = "", note = "", withSources, anonymous = false, isPrivate, maxCached }: BundleOptions,
  control: Control = {},
): Promise<BundlePlan> {
  if (note.length > LONGEST_NOTE)
    throw new InputError(`A note holds at most ${formatCount(LONGEST_NOTE)} characters.`, "Shorten it.");
  const packing = await capture.query(PACKING_QUERY, {}, {}, control);
  const shared = isPrivate
    ? { source: host.open(capture.file), recording: capture.recording }
    : await sharedCapture(host, capture, anonymous, control);
  const redaction = anonymous ? new Redaction(shared.recording) : undefined;
  const clean = (text: string): string => redaction?.text(text) ?? text;
  const member = (kind: "binaryFile" | "textFile", name: string, file: FileRef): Member => [
    name,
    redaction?.[kind](name, host.open(file)) ?? host.open(file),
  ];

  const files = new Map<FileRef, string>();
  // The details in parentheses can name places of this machine.
  const binaries = packing.binaries.map(({ image, files: own, refused }) => ({
    path: clean(image.path),
    buildId: image.buildId,
    variant: variantOf(image),
    members: own.map((file, n) =>
      getOrAdd(
        files,
        file,
        () => `binaries/${files.size}/${clean(plainName(image.path))}${n ? ".debug" : ""}`,
      ),
    ),
    refused: refused && {
      name: clean(plainName(refused.name)),
      buildId: refused.buildId,
      problem: refused.problem && { ...refused.problem, cause: refused.problem.cause.replace(/ \(.*/s, "") },
    },
  }));
  const sources = new Map([...packing.sources].map(([path, file]) => [SOURCES_FOLDER + clean(path), file]));
  const name = bundledName(capture, anonymous);
  const manifest: Manifest = {
    version: BUNDLE_VERSION,
    fingerprint: capture.info.fingerprint,
    capture: `capture/${name}`,
    view: clean(view),
    note: clean(note),
    binaries,
  };
  if (redaction) {
    const included = { binaries: [...files.keys()], sources: withSources ? [...sources.values()] : [] };
    await refuseIfNameRemains(host, redaction, shared, included);
  }
  const members: Member[] = [
    [MANIFEST_NAME, sourceOfBytes(new TextEncoder().encode(JSON.stringify(manifest, null, 2)))],
    [manifest.capture, redaction?.capture(manifest.capture, shared.source) ?? shared.source],
    ...[...files].map(([file, path]) => member("binaryFile", path, file)),
    ...(withSources ? [...sources].map(([path, file]) => member("textFile", path, file)) : []),
  ];
  // The cache has offsets into the capture as it was opened.
  const fitting = shared.recording === capture.recording ? packing.saved : undefined;
  const text = fitting && encodeCache(portable(fitting, binaries, anonymous), maxCached);
  const cache: Member[] =
    text && !redaction?.isIn(text) ? [[CACHE_NAME, sourceOfBytes(await deflate(text))]] : [];
  const size = sum(
    [...members, ...cache].map(([path, source]) => HEADER_BYTES + 2 * path.length + source.size),
  );

  const { machine, hasStackCopies } = capture.recording;
  return {
    contents: {
      name,
      note: manifest.note,
      size,
      binaries: shareOf(
        [...files.keys()],
        binaries.filter(({ members }) => members.length).map(({ path }) => path),
      ),
      sources: shareOf([...sources.values()], [...packing.sources.keys()].map(clean)),
      processes: processesOf(capture.recording).map(clean),
      namesMachine: !anonymous && !!(machine.host ?? machine.command?.length),
      lacksStackCopies: hasStackCopies && !isPrivate,
      buildIds: binaries.flatMap(({ buildId, members }) => (buildId && members.length ? [buildId] : [])),
    },
    async write(sink, writing = {}) {
      let done = 0;
      await writeZip([...members, ...cache], sink, (count) => {
        writing.signal?.throwIfAborted();
        writing.onProgress?.(Math.min(1, (done += count) / size));
      });
      return [...(redaction?.changed ?? [])];
    },
  };
}
