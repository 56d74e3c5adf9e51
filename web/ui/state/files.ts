/** What happens to the files that a user drops or picks. */
import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { RawSettings } from "../../importers/raw-settings.ts";
import { blobFile } from "../../io/browser/files.ts";
import { isSourceName } from "../../io/folders.ts";
import type { FileRef } from "../../io/host.ts";
import type { Finding } from "../../perf/finding.ts";
import { BINARY_KINDS } from "../../symbols/file-kinds.ts";
import type { ProgramFileSet, FileOrFolder } from "../service/capture-service.ts";
import { callEngine } from "../service/client.ts";
import {
  capture,
  closeCapture,
  decodeWholeCapture,
  givenBinaries,
  openCapture,
  wholeResult,
} from "./capture.ts";
import {
  showImportForm,
  pendingImport,
  type ImportRequest,
  currentImport,
  rememberImport,
} from "./imports.ts";
import { type JobHandle, runJob } from "./jobs.ts";
import { notice, notify, reportError } from "./notices.ts";
import { type CaptureFiles, compareWith } from "./other-capture.ts";
import { debuginfodUrls, writeSetting } from "./settings.ts";
import { showInitialView } from "./linked-capture.ts";
import { navigate, view } from "./view.ts";

/** Only so many files at the top of a folder are looked into for a capture or a tarball. */
const MAX_SNIFFED = 500;
const MAX_GUESSED = 4;

export function pickedFiles(list: FileList): FileRef[] {
  return Array.from(list, (file) => blobFile(file.webkitRelativePath || file.name, file));
}

async function filesBelow(entry: FileSystemEntry): Promise<FileRef[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) =>
      (entry as FileSystemFileEntry).file(resolve, reject),
    );
    return [blobFile(entry.fullPath.slice(1), file)];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  let files: FileRef[] = [];
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((resolve, reject) =>
      reader.readEntries(resolve, reject),
    );
    if (!entries.length) return files;
    // A dangling link is no reason to refuse a sysroot.
    files = files.concat(...(await Promise.all(entries.map((each) => filesBelow(each).catch(() => [])))));
  }
}

/** Must be called during the event, after which its items are gone. */
export async function droppedFiles({ items }: DataTransfer): Promise<FileRef[]> {
  const found = Array.from(items, (item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry?.isDirectory ? filesBelow(entry) : Promise.resolve(file ? [blobFile(file.name, file)] : []);
  });
  return (await Promise.all(found)).flat();
}

interface Sorted {
  captures: FileRef[];
  /** Loose ELF files, which are among `binaries` too. */
  programs: FileRef[];
  others: FileRef[];
  binaries: ProgramFileSet;
}

async function sortFiles(files: FileRef[]): Promise<Sorted> {
  const depthOf = ({ name }: FileRef): number => name.split("/").length - 1;
  const loose = files.filter((file) => depthOf(file) === 0);
  const sniffed = [...loose, ...files.filter((file) => depthOf(file) === 1).slice(0, MAX_SNIFFED)];
  const kinds = await callEngine((engine) => engine.kindsOf(sniffed));
  // The files of a snapshot can be picked without their folder.
  if (loose.some((_, n) => kinds[n] === "snapshot"))
    return sortFiles(files.map((file) => ({ ...file, name: `snapshot/${file.name}` })));
  const folders = new Map<string, FileRef[]>();
  for (const file of files.filter((each) => depthOf(each) > 0)) {
    const [top, ...below] = file.name.split("/");
    if (!folders.has(top)) folders.set(top, []);
    folders.get(top)?.push({ ...file, name: below.join("/") });
  }
  const isBinary = (file: FileRef, n: number): boolean =>
    depthOf(file) === 0
      ? BINARY_KINDS.includes(kinds[n]) && !isSourceName(file.name)
      : kinds[n] === "archive" && file.name.includes(".tar");
  return {
    // perf keeps the recording before as perf.data.old.
    captures: loose
      .filter((_, n) => kinds[n] === "capture" || kinds[n] === "bundle")
      .sort((a, b) => Number(/\.old$/i.test(a.name)) - Number(/\.old$/i.test(b.name))),
    programs: loose.filter((_, n) => kinds[n] === "binary"),
    others: loose.filter((file, n) => kinds[n] === "other" && !isSourceName(file.name)),
    binaries: {
      files: sniffed.filter(isBinary),
      sources: loose.filter((file, n) => kinds[n] !== "binary" && isSourceName(file.name)),
      folders: [...folders].map(([name, below]) => ({ name, files: below })),
    },
  };
}

function open(
  job: JobHandle,
  file: FileRef,
  beside: ProgramFileSet[] = [],
  notes?: Finding[],
): Promise<void> {
  return openCapture(
    job,
    file,
    [...beside, ...givenBinaries.peek()],
    (info) => {
      showInitialView(info);
      return {};
    },
    notes,
  );
}

/** The first capture that is inside one of the folders or archives. */
async function findInner(
  binaries: ProgramFileSet,
): Promise<(CaptureFiles & { place: FileOrFolder; isImported?: boolean }) | undefined> {
  for (const place of [...binaries.folders, ...binaries.files]) {
    const found = await callEngine((engine) => engine.findCapture(place));
    if (!found) continue;
    const rest = {
      ...binaries,
      files: binaries.files.filter((file) => file !== place),
      folders: binaries.folders.filter((folder) => folder !== place),
    };
    return { ...found, file: found.capture, binaries: [found.binaries, rest], place };
  }
  return undefined;
}

/** Returns whether there was one. */
async function openInner(job: JobHandle, { binaries, programs }: Sorted): Promise<boolean> {
  const found = await findInner(binaries);
  if (!found) return false;
  const { place } = found;
  await open(job, found.file, found.binaries, found.notes);
  if (found.isImported) rememberImport({ input: place, files: [] });
  if (found.isImported && programs.length) showImportForm({ input: place, files: [] }, programs);
  return true;
}

/** On the Compare tab a capture is the second one, and the binaries that come with it are its own. */
async function openSecond({ captures, others, binaries }: Sorted): Promise<boolean> {
  if (view.peek().tab !== "compare" || !capture.peek() || captures.length > 1) return false;
  const inner = captures.length ? undefined : await findInner(binaries);
  const file = captures.at(0) ?? (binaries.files.length + binaries.folders.length ? undefined : others.at(0));
  const second = inner ?? (file && { file, binaries: [binaries] });
  if (second) await compareWith(second);
  return !!second;
}

/** Shows the form for a raw dump, or for binaries that trace without mappings has been given. Returns whether it has. */
async function ask({ programs, others }: Sorted): Promise<boolean> {
  for (const place of others.slice(0, MAX_GUESSED)) {
    const guess = await callEngine((engine) => engine.guessRaw(place));
    if (!guess) continue;
    const earlier = capture.peek() ? [] : givenBinaries.peek().flatMap(({ files }) => files);
    const kinds = await callEngine((engine) => engine.kindsOf(earlier));
    const files = earlier.filter((_, n) => kinds[n] === "binary");
    showImportForm({ input: place, guess, files }, [...programs, ...others.filter((file) => file !== place)]);
    return true;
  }
  const job = pendingImport.peek() ?? currentImport.peek();
  if (!job || !(programs.length + others.length)) return false;
  showImportForm(job, [...programs, ...others]);
  return true;
}

/** The form stays until the capture is open, and is told what is in the way. */
export function openImport(
  job: ImportRequest,
  settings: RawSettings,
  onProblem: (text: string) => void,
): void {
  const { input: place, guess } = job;
  void runJob("open", "Reading", async (handle) => {
    try {
      const found = await callEngine((engine) =>
        guess && "location" in place
          ? engine.importRaw(place, settings)
          : engine.findCapture(place, settings.placements),
      );
      if (found) await open(handle, found.capture, [found.binaries], found.notes);
      rememberImport(job);
      pendingImport.value = undefined;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      onProblem(`${error.message} ${error.fix}`);
    }
  });
}

export function setDebuginfodServers(urls: string[]): void {
  const added = urls.filter((url) => !debuginfodUrls.peek().includes(url));
  debuginfodUrls.value = urls;
  writeSetting("debuginfod", urls.join(" "));
  callEngine((engine) => engine.setServers(urls)).then(
    () => (added.length ? decodeWholeCapture() : undefined),
    reportError,
  );
}

function filesInUse(): string {
  return JSON.stringify([...(wholeResult.peek()?.health.binaries.values() ?? [])]);
}

/** Decodes again with binaries that have just been added, and says so if they were of no use. */
async function refreshWith(
  { files, sources, folders }: ProgramFileSet,
  before: string | undefined,
): Promise<void> {
  await decodeWholeCapture();
  const hasSources =
    sources.length > 0 || folders.some((folder) => folder.files.some(({ name }) => isSourceName(name)));
  // A debug file changes no status, and is for the tab that shows source lines.
  if (
    before !== filesInUse() ||
    !wholeResult.peek()?.isComplete ||
    hasSources ||
    view.peek().tab === "annotate"
  )
    return;
  const names = formatList([...files, ...folders].map(({ name }) => name));
  notify({
    tone: "info",
    message: `Nothing that this capture lacks is in ${names}.`,
    fix: "The Overview lists its binaries and their build IDs.",
  });
}

async function take(job: JobHandle, files: FileRef[]): Promise<void> {
  if (!files.length)
    return notify({
      tone: "error",
      message: "There are no files in what was dropped.",
      fix: "Drop a perf.data, binaries, or a folder with them.",
    });
  const sorted = await sortFiles(files);
  const { captures, others, binaries } = sorted;
  if (await openSecond(sorted)) return;
  if (!captures.length && ((await openInner(job, sorted)) || (await ask(sorted)))) return;
  pendingImport.value = undefined;
  const hasBinaries = binaries.files.length + binaries.sources.length + binaries.folders.length > 0;
  if (hasBinaries) givenBinaries.value = [...givenBinaries.peek(), binaries];

  // Opening a file that is nothing else tells why it is no capture either.
  const file = captures.at(0) ?? (hasBinaries && capture.peek() ? undefined : others.at(0));
  const second = captures.at(1);
  if (file) {
    await open(job, file)
      .then(() => second && compareWith({ file: second, binaries: [] }, /\.old$/i.test(second.name)))
      .catch((error: unknown) => reportError(error, file.name));
  } else if (capture.peek()) {
    const before = wholeResult.peek()?.isComplete ? filesInUse() : undefined;
    await callEngine((engine) => engine.addBinaries(binaries));
    void refreshWith(binaries, before);
  }
  const unused = [...captures, ...others]
    .filter((each) => each !== file && each !== second)
    .map(({ name }) => name);
  if (unused.length && !notice.peek()) {
    notify({
      tone: "info",
      message: `Left out ${formatList(unused)}.`,
      fix: "Sightline takes a capture, a second to compare it with, and their binaries.",
    });
  }
}

let lastArrival = Promise.resolve();

/** A capture opens. Binaries go to the capture that is open or being opened, or wait for one. */
export function receiveFiles(arriving: FileRef[] | Promise<FileRef[]>): void {
  notify(undefined);
  lastArrival = lastArrival.then(() => runJob("open", "Reading", async (job) => take(job, await arriving)));
}

export function startOver(): void {
  closeCapture();
  givenBinaries.value = [];
  notify(undefined);
  navigate({});
}
