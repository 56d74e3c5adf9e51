// Reads the headers and symbols of ELF files, for the search for a capture's binaries and for naming
// functions. The parser is in the core, which is Sightline's C++ compiled to WebAssembly. The core does no
// I/O: it answers with the range of bytes that it needs next, and this module fetches those bytes and calls
// the core again. So only the needed parts of a large binary are read.
//
// A `SparseFile` is the core's copy of those parts of a file that have been read so far.

import { InputError } from "../base/input-error.ts";
import type { Core, ElfIdentity, ElfSymbols, BytesNeeded, SparseFile } from "../core/module.ts";
import { readRange } from "../io/byte-source.ts";
import { toHex } from "../io/fields.ts";
import type { FileRef, Platform } from "../io/platform.ts";

/** A file, and what its ELF headers say about it. */
export interface ElfFile extends Omit<ElfIdentity, "buildId"> {
  file: FileRef;
  /** The build ID in hexadecimal, if the file has one. */
  buildId?: string;
}

/** A `PT_LOAD` segment, with its file offset and its link-time address. */
export interface LoadSegment {
  offset: bigint;
  address: bigint;
  size: bigint;
  isCode: boolean;
}

/** Headers and notes lie close together, so reading ahead saves most of the small reads. */
const MIN_READ_BYTES = 16 << 10;

/**
 * Calls `parse` again and again, supplying the bytes that it asks for, until it has a result. `files` holds a
 * binary, and perhaps its debug file. The result is null if the parser rejects the files.
 */
export async function runParser<Result extends object>(
  platform: Pick<Platform, "open">,
  module: Pick<Core, "SparseFile">,
  files: FileRef[],
  parse: (sparseFiles: SparseFile[]) => Result | BytesNeeded | null,
): Promise<Result | null> {
  const sparseFiles = files.map(({ size }) => new module.SparseFile(size));
  try {
    for (;;) {
      const answer = parse(sparseFiles);
      if (!answer || !("need" in answer)) return answer;
      const { offset, size, debug } = answer.need;
      // `debug` says that the bytes are wanted from the debug file, and not from the binary.
      const index = debug ? 1 : 0;
      const bytes = await readRange(platform.open(files[index]), offset, Math.max(size, MIN_READ_BYTES));
      sparseFiles[index].supply(offset, bytes);
    }
  } finally {
    for (const sparseFile of sparseFiles) sparseFile.delete();
  }
}

/**
 * Converts the core's table of segments, which has an array for each field, to an object for each segment.
 */
export function toLoadSegments(columns: ElfSymbols["segments"]): LoadSegment[] {
  return Array.from(columns.offset, (offset, n) => ({
    offset,
    address: columns.address[n],
    size: columns.size[n],
    isCode: columns.executable[n] !== 0,
  }));
}

export class ElfFiles {
  private readonly identities = new WeakMap<FileRef, Promise<ElfFile | undefined>>();
  private readonly readErrors = new WeakMap<FileRef, InputError>();

  constructor(
    private readonly platform: Platform,
    private readonly core: Core,
  ) {}

  /**
   * Reads the headers of a file, once. Returns undefined for anything but a little-endian ELF file, and for a
   * local file that cannot be read. A failure to read from a server is thrown, and the next call tries again.
   */
  identify(file: FileRef): Promise<ElfFile | undefined> {
    const identity = this.identities.get(file) ?? this.readIdentity(file);
    this.identities.set(file, identity);
    return identity;
  }

  /** Returns the error that kept `identify` from reading the file, if there was one. */
  readErrorOf(file: FileRef): InputError | undefined {
    return this.readErrors.get(file);
  }

  /**
   * Reads all symbols of a binary and its debug file. If `anchor` names a symbol, the result also has that
   * symbol's address and file offset. The result's `table` and `variables` are C++ objects, which the caller
   * must delete.
   */
  readSymbols(binary: FileRef, debug: FileRef | undefined, anchor = ""): Promise<ElfSymbols | null> {
    const files = debug ? [binary, debug] : [binary];
    return runParser(this.platform, this.core, files, ([sparseBinary, sparseDebug]) =>
      this.core.readSymbols(sparseBinary, sparseDebug ?? null, anchor),
    );
  }

  async readSegments(file: FileRef): Promise<LoadSegment[]> {
    return (await this.withSymbols(file, /* anchor */ "", ({ segments }) => toLoadSegments(segments))) ?? [];
  }

  /** Returns the link-time address of a symbol. */
  readSymbolAddress(file: FileRef, name: string): Promise<bigint | undefined> {
    return this.withSymbols(file, name, ({ anchorAddress }) => anchorAddress);
  }

  async readFunctions(file: FileRef): Promise<{ name: string; address: bigint }[]> {
    // `bounds` has a row for each range of the file that belongs to one function, and `table` names the rows.
    const functions = await this.withSymbols(file, /* anchor */ "", ({ table, bounds }) =>
      Array.from(bounds.offset, (_, n) => ({ name: table.name(n), address: table.address(n) })),
    );
    return functions ?? [];
  }

  private async readIdentity(file: FileRef): Promise<ElfFile | undefined> {
    try {
      const identity = await runParser(this.platform, this.core, [file], ([elf]) => this.core.identify(elf));
      return identity ? { ...identity, file, buildId: toHex(identity.buildId) || undefined } : undefined;
    } catch (error) {
      if (error instanceof InputError) this.readErrors.set(file, error);
      const isOnServer = "url" in file.location;
      if (!isOnServer) return undefined;
      this.identities.delete(file);
      throw error;
    }
  }

  /** Reads the symbols for a single use, and frees them afterwards. */
  private async withSymbols<Result>(
    file: FileRef,
    anchor: string,
    use: (symbols: ElfSymbols) => Result,
  ): Promise<Result | undefined> {
    const symbols = await this.readSymbols(file, /* debug */ undefined, anchor);
    if (!symbols) return undefined;
    try {
      return use(symbols);
    } finally {
      symbols.table.delete();
      symbols.variables.delete();
    }
  }
}
