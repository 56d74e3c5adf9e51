import type { FileEntry } from "@zip.js/zip.js";
import { getOrAdd } from "../../base/collections.ts";
import { InputError } from "../../base/input-error.ts";
import { type BundledCapture, Capture, type OpenOptions, type SavedResults } from "../../engine/index.ts";
import { isZip } from "../../io/archives/archives.ts";
import { listZip, matchesChecksum, startOf } from "../../io/archives/zip.ts";
import { readRange } from "../../io/byte-source.ts";
import { baseName, normalize } from "../../io/folders.ts";
import type { FileRef, Folder, Host } from "../../io/host.ts";
import { variantOf } from "../../perf/tasks.ts";
import type { BinaryFolder } from "../../symbols/binary-folder.ts";
import { isBundle, MANIFEST_NAME } from "../../symbols/file-kinds.ts";
import { CACHE_NAME, decodeCache, LARGEST_CACHE } from "./cache.ts";
import { damagedBundle, LARGEST_MANIFEST, type Manifest, parseManifest, SOURCES_FOLDER } from "./manifest.ts";
import { isRedactionOf } from "./redaction.ts";

/** A local member up to this size is checked before it is used. Of a hosted one, only what is needed is read. */
const LARGEST_CHECKED = 256 << 20;
const START_BYTES = 64;

/** A member is looked into only when it is needed, because on a server each look is a request. */
class Members {
  private readonly found = new Map<string, Promise<FileRef>>();

  constructor(
    private readonly host: Host,
    private readonly file: FileRef,
    readonly entries: Map<string, FileEntry>,
  ) {}

  get(name: string): Promise<FileRef> {
    const member = getOrAdd(this.found, name, () => this.locate(name));
    member.catch(() => this.found.delete(name));
    return member;
  }

  async read(name: string, limit: number): Promise<Uint8Array<ArrayBuffer>> {
    if ((this.entries.get(name)?.uncompressedSize ?? 0) > limit)
      throw damagedBundle(this.file.name, `${name} is larger than it can be`);
    const member = await this.get(name);
    return readRange(this.host.open(member), 0, member.size);
  }

  private async locate(name: string): Promise<FileRef> {
    const { file } = this;
    const entry = this.entries.get(name);
    if (!entry) throw damagedBundle(file.name, `it lacks ${name}`);
    if (entry.compressionMethod !== 0 || entry.encrypted) {
      throw new InputError(
        `${file.name} has been packed again with compression, so it cannot be read by ranges.`,
        "Use the bundle as Sightline made it, or unpack it and open the folders in it.",
      );
    }
    const size = entry.uncompressedSize;
    const start = await startOf(this.host.open(file), entry);
    const isChecked = name === MANIFEST_NAME || (!("url" in file.location) && size <= LARGEST_CHECKED);
    if (start === undefined || (isChecked && !(await matchesChecksum(entry))))
      throw damagedBundle(file.name, `${name} does not match its checksum`);
    return { ...file, name, start: file.start + start, size };
  }
}

const nothing = { find: () => Promise.resolve(undefined), list: () => Promise.resolve([]) };

function binariesOf(members: Members, { binaries }: Manifest): BinaryFolder {
  return {
    ...nothing,
    name: "",
    async heldFor(image) {
      const { path, buildId } = image;
      const held = binaries.find(
        (each) =>
          each.buildId === buildId && each.variant === variantOf(image) && (buildId || each.path === path),
      );
      const files = await Promise.all(held?.members.map((name) => members.get(name)) ?? []);
      return { files, refused: held?.refused };
    },
  };
}

/** Each source lies at the path that DWARF names. Anonymizing may have overwritten a host name in that. */
function sourcesOf(members: Members): Folder | undefined {
  const byName = new Map<string, string[]>();
  for (const name of members.entries.keys())
    if (name.startsWith(SOURCES_FOLDER)) getOrAdd(byName, baseName(name), () => []).push(name);
  const find = (path: string): Promise<FileRef | undefined> => {
    const exact = SOURCES_FOLDER + normalize(path);
    const names = byName.get(baseName(path)) ?? [];
    const best = names.includes(exact) ? exact : names.find((name) => isRedactionOf(name, exact));
    return best ? members.get(best) : Promise.resolve(undefined);
  };
  return byName.size ? { ...nothing, name: "", find } : undefined;
}

export interface Bundle extends Omit<BundledCapture, "saved">, Pick<Manifest, "view" | "note"> {
  capture(): Promise<FileRef>;
  /** Of the capture's member. */
  captureSize: number;
  /** A key for each binary, debug file and source, which is equal for the same file in another bundle. */
  files: string[];
  /** Nothing if it is of another version, or damaged. */
  cache(): Promise<SavedResults | undefined>;
}

/** Nothing for a file that is no bundle. */
export async function readBundle(host: Host, file: FileRef): Promise<Bundle | undefined> {
  const source = host.open(file);
  const start = await readRange(source, 0, START_BYTES);
  const entries = isZip(start) ? await listZip(source) : undefined;
  if (!entries?.has(MANIFEST_NAME)) {
    if (isBundle(start)) throw damagedBundle(file.name, "it is cut short, or its directory cannot be read");
    return undefined;
  }
  const members = new Members(host, file, entries);
  const text = new TextDecoder().decode(await members.read(MANIFEST_NAME, LARGEST_MANIFEST));
  const manifest = parseManifest(file.name, text);
  const lacking = manifest.binaries.flatMap((each) => each.members).find((name) => !entries.has(name));
  if (lacking) throw damagedBundle(file.name, `it lacks ${lacking}`);
  return {
    fingerprint: manifest.fingerprint,
    view: manifest.view,
    note: manifest.note,
    binaries: binariesOf(members, manifest),
    sources: sourcesOf(members),
    captureSize: entries.get(manifest.capture)?.uncompressedSize ?? 0,
    files: [
      ...manifest.binaries.flatMap(({ path, buildId, variant, members: names }) =>
        names.map((name) => `${buildId ?? path} ${variant} ${entries.get(name)?.uncompressedSize}`),
      ),
      ...[...entries.keys()].filter((name) => name.startsWith(SOURCES_FOLDER)),
    ],
    capture: async () => ({ ...(await members.get(manifest.capture)), name: baseName(manifest.capture) }),
    cache: () => members.read(CACHE_NAME, LARGEST_CACHE).then(decodeCache, () => undefined),
  };
}

export interface Opened {
  capture: Capture;
  bundle?: Pick<Manifest, "view" | "note">;
}

/** Opens a capture or a bundle. */
export async function openAny(host: Host, file: FileRef, options: OpenOptions = {}): Promise<Opened> {
  const bundle = await readBundle(host, file);
  if (!bundle) return { capture: await Capture.open(host, file, options) };
  const [inner, cache] = await Promise.all([bundle.capture(), bundle.cache()]);
  const { view, note, fingerprint, binaries, sources } = bundle;
  const bundled = { fingerprint, binaries, sources, saved: cache };
  return { capture: await Capture.open(host, inner, { ...options, bundled }), bundle: { view, note } };
}
