/** Finds the capture in a folder or an archive, and keeps the rest as places for its binaries. */
import { compare } from "../base/collections.ts";
import type { Core } from "../core/module.ts";
import { isTooDeep, openArchive } from "../io/archives/archives.ts";
import { baseName } from "../io/folders.ts";
import type { FileRef, Folder, Host } from "../io/host.ts";
import type { Finding } from "../perf/finding.ts";
import { kindOf } from "../symbols/file-kinds.ts";
import { damagedArchive } from "../symbols/given.ts";
import type { Placement } from "./memory.ts";
import { importSnapshot } from "./snapshot.ts";
import { joinThreads } from "./thread-files.ts";

export interface Found {
  capture: FileRef;
  places: (FileRef | Folder)[];
  notes: Finding[];
  /** Whether it has been made of a trace snapshot or a raw dump. */
  isImported?: boolean;
}

/** Only so many files, the least deep ones, are looked into. */
const MAX_SNIFFED = 500;

const depthOf = ({ name }: FileRef): number => name.split("/").length;
/** perf keeps the recording before as perf.data.old. */
const isOld = ({ name }: FileRef): number => Number(/\.old(\/|$)/i.test(name));

/** Long comments can hide its first section. */
const isSnapshotName = ({ name }: FileRef): boolean => /(^|\/)snapshot\.ini$/i.test(name);

async function withThreads(host: Host, capture: FileRef, files: FileRef[]): Promise<FileRef> {
  if (baseName(capture.name) !== "data") return capture;
  const parts = files.filter(
    ({ name }) => name.startsWith(capture.name) && /^\.\d+$/.test(name.slice(capture.name.length)),
  );
  return parts.length
    ? joinThreads(
        host,
        capture,
        parts.sort((a, b) => compare(a.name, b.name)),
      )
    : capture;
}

class Search {
  constructor(
    private readonly host: Host,
    private readonly core: Core,
    private readonly placements?: Placement[],
  ) {}

  async inFile(file: FileRef): Promise<Found | undefined> {
    const kind = await kindOf(this.host, file);
    if (kind === "capture" || kind === "bundle") return { capture: file, places: [], notes: [] };
    if (kind !== "archive") return undefined;
    const { folder, isWhole } = await openArchive(this.host, this.core, file);
    const found = await this.inFolder(folder, Infinity);
    if (found && !isWhole) found.notes.push(damagedArchive(file.name, (await folder.list()).length));
    return found;
  }

  async inFolder(folder: Folder, levels: number): Promise<Found | undefined> {
    const files = await folder.list();
    const top = files.reduce((least, file) => Math.min(least, depthOf(file)), Infinity);
    const sniffed = files
      .filter((file) => depthOf(file) < top + levels)
      .sort((a, b) => isOld(a) - isOld(b) || depthOf(a) - depthOf(b) || compare(a.name, b.name))
      .slice(0, MAX_SNIFFED);
    const kinds = await Promise.all(sniffed.map((file) => kindOf(this.host, file).catch(() => "other")));
    const archives = sniffed.filter(
      (file, n) => kinds[n] === "archive" && !isTooDeep(file) && !/\.(ko\.\w+|apk|jar)$/i.test(file.name),
    );
    const places = [folder, ...archives.filter(({ name }) => /\.t(ar|gz|bz|xz)/i.test(name))];

    const capture = sniffed.find((_, n) => kinds[n] === "capture" || kinds[n] === "bundle");
    if (capture) {
      const name =
        baseName(capture.name) === "data"
          ? (capture.name.split("/").at(-2) ?? baseName(folder.name))
          : capture.name;
      return { capture: { ...(await withThreads(this.host, capture, files)), name }, places, notes: [] };
    }
    const index = sniffed.find((file, n) => kinds[n] === "snapshot" || isSnapshotName(file));
    if (index) {
      const found = await importSnapshot(this.host, this.core, folder, index, this.placements);
      return { ...found, places: [...found.places, folder] };
    }
    // A sysroot is full of compressed files, and none of them is a capture.
    for (const archive of archives.filter(
      ({ name }) => files.length === 1 || /perf|\.data/i.test(baseName(name)),
    )) {
      const found = await this.inFile(archive);
      if (found)
        return { ...found, places: [...found.places, ...places.filter((place) => place !== archive)] };
    }
    return undefined;
  }
}

/** Of a folder, only the top is looked at. `placements` are for a trace snapshot. */
export function findCapture(
  host: Host,
  core: Core,
  place: FileRef | Folder,
  placements?: Placement[],
): Promise<Found | undefined> {
  const search = new Search(host, core, placements);
  return "list" in place ? search.inFolder(place, 1) : search.inFile(place);
}
