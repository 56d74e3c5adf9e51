import type { FileRef, Folder } from "../io/host.ts";
import type { Image } from "../perf/tasks.ts";

/** What the search for an image's files came to. */
export interface Held {
  files: FileRef[];
  refused?: Refused;
}

/** A file that seems to be an image's, and cannot be used for it. */
export interface Refused {
  name: string;
  buildId?: string;
  /** Why, as sentences, unless it is for its build ID. Another build would give a plausible and wrong trace. */
  problem?: { cause: string; fix: string };
  /** A bundle leaves it behind. */
  file?: FileRef;
}

/** A folder in which binaries are looked for. One that was made for a capture knows which files serve which image. */
export interface BinaryFolder extends Folder {
  heldFor?(image: Image): Promise<Held | undefined>;
}
