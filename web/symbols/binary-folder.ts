// A folder that knows which of its files belong to which image (a mapped binary or anonymous region of a
// capture). Bundles, our zips of a capture with its binaries, are such folders, because they store the
// outcome of the search for each image's files.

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
  /**
   * Returns the files that were chosen for an image. Only a folder that was made for a capture has this
   * method.
   */
  filesForImage?(image: Image): Promise<ImageFiles | undefined>;
}
