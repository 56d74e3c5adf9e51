// Describes what a bundle (a capture with its binaries and sources, in one file) is going to hold. The page
// and the command line show this to the user, who should know what the file reveals before sharing it. The
// description is not stored in the bundle.

import { sum } from "../../base/collections.ts";
import type { FileRef } from "../../io/platform.ts";
import type { Recording } from "../../perf/recording.ts";
import type { BundleLayout, RedactText } from "./layout.ts";

interface FileGroup {
  count: number;
  /** The size of all the files in bytes. */
  size: number;
  /** The paths of binaries as they were recorded, or of sources as DWARF names them. */
  paths: string[];
}

export interface BundleContents {
  /** The capture's file name. */
  name: string;
  /** The sender's message to the receiver. */
  note: string;
  /** The size of the whole bundle in bytes, to within a few bytes for each file in the zip. */
  size: number;
  binaries: FileGroup;
  /** The source files that were found, whether or not the user has chosen to include them. */
  sources: FileGroup;
  /** The build IDs of the binaries that are included. */
  buildIds: string[];
  /** The name and pid of every process in the capture, whatever the filter. */
  processes: string[];
  /** Whether the bundle has the host name or the command line. */
  revealsMachine: boolean;
  /**
   * Whether the copies of the user stack, which `--call-graph dwarf` puts into samples, have been removed.
   */
  lacksStackCopies: boolean;
}

interface PlannedBundle {
  /** The parsed header and records of the capture, before anything was removed. */
  recording: Recording;
  /** The paths of the files within the bundle, and the manifest that lists them. */
  layout: BundleLayout;
  /** The paths of the source files as DWARF names them. */
  sourcePaths: string[];
  size: number;
  /** Whether the host name and the command line are removed. */
  isAnonymous: boolean;
  keepsStackCopies: boolean;
}

function toFileGroup(files: FileRef[], paths: string[]): FileGroup {
  return { count: files.length, paths, size: sum(files.map(({ size }) => size)) };
}

function listProcesses({ tasks, names }: Recording): string[] {
  const pids = new Set(tasks.map(({ pid }) => pid).filter((pid) => pid > 0));
  return [...pids].map((pid) => `${names.get(pid) ?? "process"} (${pid})`);
}

/** `redact` overwrites the host name in a text if the bundle is anonymous. */
export function describeContents(bundle: PlannedBundle, redact: RedactText): BundleContents {
  const { recording, layout } = bundle;
  const { host, command } = recording.machine;
  // `members` are a binary's files in the zip. There are none if the file that was found for it was refused.
  const includedBinaries = layout.manifest.binaries.filter(({ members }) => members.length > 0);
  const recordedPaths = includedBinaries.map(({ path }) => path);
  return {
    name: layout.captureName,
    note: layout.manifest.note,
    size: bundle.size,
    binaries: toFileGroup([...layout.binaryPaths.keys()], recordedPaths),
    sources: toFileGroup([...layout.sourcesByPath.values()], bundle.sourcePaths.map(redact)),
    processes: listProcesses(recording).map(redact),
    revealsMachine: !bundle.isAnonymous && Boolean(host ?? command?.length),
    lacksStackCopies: recording.hasStackCopies && !bundle.keepsStackCopies,
    buildIds: includedBinaries.flatMap(({ buildId }) => (buildId ? [buildId] : [])),
  };
}
