// What the search for a capture, or the import of trace in another format, hands to the code that opens it.

import type { FileRef, Folder } from "../io/host.ts";
import type { Finding } from "../perf/finding.ts";

export interface FoundCapture {
  /** A perf.data, or a bundle that contains one. */
  capture: FileRef;
  /** The folders and archives that came with the capture, in which its binaries are to be looked for. */
  searchEntries: (FileRef | Folder)[];
  /** The problems that were noticed on the way, for the user. */
  findings: Finding[];
  /** Whether the perf.data was made from a trace snapshot or a raw dump. */
  isImported?: boolean;
}
