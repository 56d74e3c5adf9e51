// Decides what to do with the files that a user drops on the page or picks. A capture opens, and a second one
// is compared with it. Binaries and sources go to the open capture, or wait for one. A raw dump of trace
// bytes brings up the import form, which asks for what a perf.data would have said.
//
// A capture is a perf.data, or a bundle that holds one with its binaries. A file is loose if it was given by
// itself, and not within a folder. In `SortedFiles`, `looseElfFiles` are the ELF files among those, and
// `programFiles` are all that can supply code, symbols or source. The engine runs in a worker, which
// `callEngine` calls. `runJob(channel, label, work)` shows work in the header, where the user can stop it.
// `.peek()` reads a signal without subscribing to it.

import { stringify } from "devalue";
import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { RawSettings } from "../../importers/raw-settings.ts";
import { isSourceFilePath } from "../../io/folders.ts";
import type { FileRef } from "../../io/platform.ts";
import { callEngine } from "../service/client.ts";
import type { FileOrFolder, ProgramFileSet } from "../service/program-files.ts";
import {
  capture,
  type CaptureFiles,
  type CaptureOrigin,
  closeCapture,
  decodeWholeCapture,
  givenBinaries,
  openCapture,
  type OpenCapture,
  wholeResult,
} from "./capture.ts";
import {
  currentImport,
  type ImportRequest,
  pendingImport,
  rememberImport,
  showImportForm,
} from "./imports.ts";
import { type JobHandle, runJob } from "./jobs.ts";
import { showInitialView } from "./linked-capture.ts";
import { notice, notify, reportError } from "./notices.ts";
import { compareWith } from "./other-capture.ts";
import { debuginfodUrls, writeSetting } from "./settings.ts";
import { isOlderRecording, type SortedFiles, sortFiles } from "./sort-files.ts";
import { navigate, view } from "./view.ts";

/** At most this many unrecognized files are examined to see whether they are raw dumps. */
const MAX_GUESSED_DUMPS = 4;

function openGivenCapture(job: JobHandle, { file, binaries, findings }: CaptureFiles): Promise<void> {
  function onOpen(info: OpenCapture): CaptureOrigin {
    showInitialView(info);
    // A file from the user has no demo or URL as its origin.
    return {};
  }
  return openCapture(job, file, [...binaries, ...givenBinaries.peek()], onOpen, findings);
}

/** A capture that was found inside a folder or an archive. */
interface ContainedCapture extends CaptureFiles {
  container: FileOrFolder;
  /** Whether it was converted from another format, whose binaries the user can give load addresses. */
  isImported?: boolean;
}

/** Returns the first capture in any of the folders or archives. All the other files become its binaries. */
async function findContainedCapture(fileSet: ProgramFileSet): Promise<ContainedCapture | undefined> {
  for (const container of [...fileSet.folders, ...fileSet.files]) {
    const found = await callEngine((engine) => engine.findCapture(container));
    if (!found) continue;
    const remaining = {
      ...fileSet,
      files: fileSet.files.filter((file) => file !== container),
      folders: fileSet.folders.filter((folder) => folder !== container),
    };
    return { ...found, file: found.capture, binaries: [found.binaries, remaining], container };
  }
  return undefined;
}

/** Opens the first capture in any of the folders or archives. Returns false if there is none. */
async function tryOpenContainedCapture(
  job: JobHandle,
  { programFiles, looseElfFiles }: SortedFiles,
): Promise<boolean> {
  const found = await findContainedCapture(programFiles);
  if (!found) return false;
  await openGivenCapture(job, found);
  // An imported trace does not say where binaries were loaded, so the form asks that for the ELF files.
  if (found.isImported) {
    const request = { input: found.container, files: [] };
    rememberImport(request);
    if (looseElfFiles.length) showImportForm(request, looseElfFiles);
  }
  return true;
}

/**
 * A capture that is dropped on the Compare tab is opened as the capture to compare with, and the binaries
 * that come with it are its own. Returns whether the files were used in that way.
 */
async function tryOpenAsOtherCapture({
  captures,
  unrecognized,
  programFiles,
}: SortedFiles): Promise<boolean> {
  if (view.peek().tab !== "compare" || !capture.peek() || captures.length > 1) return false;
  const contained = captures.length ? undefined : await findContainedCapture(programFiles);
  const hasBinaries = programFiles.files.length + programFiles.folders.length > 0;
  const looseFile = captures.at(0) ?? (hasBinaries ? undefined : unrecognized.at(0));
  const other = contained ?? (looseFile && { file: looseFile, binaries: [programFiles] });
  if (!other) return false;
  await compareWith(other);
  return true;
}

/** Returns the ELF files that were given before any capture, and are waiting for one. */
async function programsGivenEarlier(): Promise<FileRef[]> {
  const earlierFiles = capture.peek() ? [] : givenBinaries.peek().flatMap(({ files }) => files);
  const kinds = await callEngine((engine) => engine.classifyFiles(earlierFiles));
  return earlierFiles.filter((_, index) => kinds[index] === "binary");
}

/**
 * Shows the import form for a raw dump, or for more binaries of an imported trace, which has no mappings to
 * say where they were loaded. Returns whether the form is shown.
 */
async function tryShowImportForm({ looseElfFiles, unrecognized }: SortedFiles): Promise<boolean> {
  for (const dump of unrecognized.slice(0, MAX_GUESSED_DUMPS)) {
    const guess = await callEngine((engine) => engine.guessRaw(dump));
    if (!guess) continue;
    const request = { input: dump, guess, files: await programsGivenEarlier() };
    showImportForm(request, [...looseElfFiles, ...unrecognized.filter((file) => file !== dump)]);
    return true;
  }
  // The files go to the form that is on the screen, or else to the import that the open capture was made
  // from.
  const request = pendingImport.peek() ?? currentImport.peek();
  const addedFiles = [...looseElfFiles, ...unrecognized];
  if (!request || !addedFiles.length) return false;
  showImportForm(request, addedFiles);
  return true;
}

/**
 * Converts and opens what the import form describes. The form stays on the screen until that has worked. If
 * the input is at fault, `onProblem` gets the text for the form to show.
 */
export function openImport(
  request: ImportRequest,
  settings: RawSettings,
  onProblem: (text: string) => void,
): void {
  const { input, guess } = request;
  void runJob("open", "Reading", async (job) => {
    try {
      // Only a raw dump has a `guess` at its format. A raw dump is a single file, and so has a `location`.
      // Any other input is one of Arm's trace snapshots (a folder of .ini files and trace buffers), which is
      // read again with the given load addresses.
      const found = await callEngine((engine) =>
        guess && "location" in input
          ? engine.importRaw(input, settings)
          : engine.findCapture(input, settings.placements),
      );
      if (!found) {
        throw new InputError(
          `${input.name} no longer has a trace snapshot in it.`,
          "Drop it on the page again.",
        );
      }
      await openGivenCapture(job, {
        file: found.capture,
        binaries: [found.binaries],
        findings: found.findings,
      });
      rememberImport(request);
      pendingImport.value = undefined;
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      onProblem(`${error.message} ${error.fix}`);
    }
  });
}

/** Saves the user's debuginfod servers, and decodes the capture again if any of them is new. */
export function setDebuginfodServers(urls: string[]): void {
  const hasNewServer = urls.some((url) => !debuginfodUrls.peek().includes(url));
  debuginfodUrls.value = urls;
  writeSetting("debuginfod", urls.join(" "));
  callEngine((engine) => engine.setDebuginfodServers(urls)).then(async () => {
    if (hasNewServer) await decodeWholeCapture();
  }, reportError);
}

/**
 * Returns a text that changes whenever a binary of the capture changes its status, as from missing to found.
 */
function binaryStatusKey(): string {
  // The statuses of the kernel and of JIT code have addresses, which are bigints and so not for JSON.
  return stringify([...(wholeResult.peek()?.health.binaries.values() ?? [])]);
}

/**
 * Decodes again with binaries that have just been added, and says so if they were of no use.
 * `statusKeyBefore` is the `binaryStatusKey` from before they were added, or undefined if decoding had not
 * finished then.
 */
async function decodeWithAddedFiles(
  { files, sources, folders }: ProgramFileSet,
  statusKeyBefore: string | undefined,
): Promise<void> {
  await decodeWholeCapture();
  if (!wholeResult.peek()?.isComplete || statusKeyBefore !== binaryStatusKey()) return;
  const hasSources =
    sources.length > 0 || folders.some((folder) => folder.files.some(({ name }) => isSourceFilePath(name)));
  // A debug file changes no status, but is of use on the tab that shows source lines.
  if (hasSources || view.peek().tab === "annotate") return;
  const names = formatList([...files, ...folders].map(({ name }) => name));
  notify({
    tone: "info",
    message: `Nothing that this capture lacks is in ${names}.`,
    fix: "The Overview lists its binaries and their build IDs.",
  });
}

async function addToOpenCapture(fileSet: ProgramFileSet): Promise<void> {
  const statusKeyBefore = wholeResult.peek()?.isComplete ? binaryStatusKey() : undefined;
  await callEngine((engine) => engine.addProgramFiles(fileSet));
  void decodeWithAddedFiles(fileSet, statusKeyBefore);
}

/**
 * Opens the first loose capture, and compares it with the second if there is one. Without a capture among the
 * files, it gives the binaries and sources to the open capture.
 */
async function handleLooseFiles(
  job: JobHandle,
  { captures, unrecognized, programFiles }: SortedFiles,
): Promise<void> {
  const hasProgramFiles =
    programFiles.files.length + programFiles.sources.length + programFiles.folders.length > 0;
  if (hasProgramFiles) givenBinaries.value = [...givenBinaries.peek(), programFiles];

  // An unrecognized file is opened too, because the error then tells why it is no capture.
  const isForOpenCapture = hasProgramFiles && capture.peek() !== undefined;
  const first = captures.at(0) ?? (isForOpenCapture ? undefined : unrecognized.at(0));
  const second = captures.at(1);
  if (first) {
    try {
      await openGivenCapture(job, { file: first, binaries: [] });
      // The second capture counts as the later run, unless it has a name like perf.data.old.
      if (second) await compareWith({ file: second, binaries: [] }, isOlderRecording(second));
    } catch (error) {
      reportError(error, first.name);
    }
  } else if (capture.peek()) {
    await addToOpenCapture(programFiles);
  }

  const unused = [...captures, ...unrecognized].filter((file) => file !== first && file !== second);
  if (unused.length && !notice.peek()) {
    notify({
      tone: "info",
      message: `Left out ${formatList(unused.map(({ name }) => name))}.`,
      fix: "Sightline takes a capture, a second to compare it with, and their binaries.",
    });
  }
}

/** Tries each use of the files in turn, and stops at the first that applies. */
async function handleFiles(job: JobHandle, files: FileRef[]): Promise<void> {
  if (!files.length) {
    notify({
      tone: "error",
      message: "There are no files in what was dropped.",
      fix: "Drop a perf.data, binaries, or a folder with them.",
    });
    return;
  }
  const sorted = await sortFiles(files);
  if (await tryOpenAsOtherCapture(sorted)) return;
  if (!sorted.captures.length) {
    if (await tryOpenContainedCapture(job, sorted)) return;
    if (await tryShowImportForm(sorted)) return;
  }
  pendingImport.value = undefined;
  await handleLooseFiles(job, sorted);
}

/** Each drop waits for the previous drop, so that binaries reach a capture that is still being opened. */
let dropQueue = Promise.resolve();

/** This is where all files enter that the user drops or picks. */
export function receiveFiles(files: FileRef[] | Promise<FileRef[]>): void {
  notify(undefined);
  dropQueue = dropQueue.then(() => runJob("open", "Reading", async (job) => handleFiles(job, await files)));
}

/** Closes the capture, forgets its binaries, and goes back to the first screen. */
export function startOver(): void {
  closeCapture();
  givenBinaries.value = [];
  notify(undefined);
  navigate({});
}
