// Extends Folder (a directory, archive or server in which binaries are looked for) for folders that already
// know which of their files belong to which image. An image is a binary or anonymous region that a capture
// mapped. A bundle, Sightline's zip of a capture with its binaries, is such a folder, because it stores the
// outcome of an earlier search.

import type { FileRef, Folder } from "../io/platform.ts";
import type { Image } from "../perf/tasks.ts";
import type { RefusedFile } from "./refusals.ts";

/** The outcome of the search for one image's files. */
export interface ImageFiles {
  /** The binary and its debug files. */
  files: FileRef[];
  /** A file that seemed to be the image's but could not be used, and why. */
  refused?: RefusedFile;
}

/** A folder in which binaries are looked for. */
export interface BinaryFolder extends Folder {
  /** Returns the files that were chosen for an image. An ordinary directory or archive lacks this method. */
  filesForImage?(image: Image): Promise<ImageFiles | undefined>;
}
