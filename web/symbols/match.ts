// The result of searching for the files of one image, which is a binary or anonymous region that a capture
// mapped.

import type { ElfFile } from "./elf-files.ts";
import type { RefusedFile } from "./refusals.ts";

export interface Match {
  /** The image's ELF file. One that was made from a list of symbols has names, but no code. */
  binary?: ElfFile;
  /** A file with the symbols that were stripped from the binary. */
  debug?: ElfFile;
  /**
   * A file that could not be used. If there is a `binary` too, this is a fuller copy of it that is cut short.
   */
  refused?: RefusedFile;
}
