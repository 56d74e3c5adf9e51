import { InputError } from "../base/input-error.ts";
import type { Core, ElfIdentity, ElfSymbols, Need, SparseFile } from "../core/module.ts";
import { readRange } from "../io/byte-source.ts";
import { toHex } from "../io/fields.ts";
import type { FileRef, Host } from "../io/host.ts";

export interface ElfFile extends Omit<ElfIdentity, "buildId"> {
  file: FileRef;
  buildId?: string;
}

/** Headers and notes lie close together, so a small read takes what follows along. */
const MIN_READ = 16 << 10;

/** Runs a reader of a module's, and fetches the bytes that it asks for. */
export async function parseFiles<Answer extends object>(
  host: Host,
  module: Pick<Core, "SparseFile">,
  files: FileRef[],
  step: (parts: SparseFile[]) => Answer | Need | null,
): Promise<Answer | null> {
  const parts = files.map(({ size }) => new module.SparseFile(size));
  try {
    for (;;) {
      const answer = step(parts);
      if (!answer || !("need" in answer)) return answer;
      const { offset, size, debug } = answer.need;
      const source = host.open(files[Number(debug)]);
      parts[Number(debug)].supply(offset, await readRange(source, offset, Math.max(size, MIN_READ)));
    }
  } finally {
    for (const part of parts) part.delete();
  }
}

export type LoadSegment = Record<"offset" | "address" | "size", bigint> & { isCode: boolean };

export function segmentsOf({ offset, address, size, executable }: ElfSymbols["segments"]): LoadSegment[] {
  return Array.from(offset, (own, n) => ({
    offset: own,
    address: address[n],
    size: size[n],
    isCode: !!executable[n],
  }));
}

export class ElfFiles {
  private readonly identities = new WeakMap<FileRef, Promise<ElfFile | undefined>>();
  private readonly errors = new WeakMap<FileRef, InputError>();

  constructor(
    private readonly host: Host,
    private readonly core: Core,
  ) {}

  /** Nothing for a file that is no little-endian ELF, or a local one that cannot be read. */
  identify(file: FileRef): Promise<ElfFile | undefined> {
    const identity =
      this.identities.get(file) ??
      parseFiles(this.host, this.core, [file], ([elf]) => this.core.identify(elf)).then(
        (found) => (found ? { ...found, file, buildId: toHex(found.buildId) || undefined } : undefined),
        (error: unknown) => {
          if (error instanceof InputError) this.errors.set(file, error);
          if (!("url" in file.location)) return undefined;
          this.identities.delete(file);
          throw error;
        },
      );
    this.identities.set(file, identity);
    return identity;
  }

  /** Why `identify` could not read the file. */
  errorOf(file: FileRef): InputError | undefined {
    return this.errors.get(file);
  }

  symbols(binary: FileRef, debug: FileRef | undefined, anchor = ""): Promise<ElfSymbols | null> {
    return parseFiles(this.host, this.core, debug ? [binary, debug] : [binary], ([elf, extra]) =>
      this.core.readSymbols(elf, extra ?? null, anchor),
    );
  }

  async segments(file: FileRef): Promise<LoadSegment[]> {
    return (await this.look(file, "", ({ segments }) => segmentsOf(segments))) ?? [];
  }

  addressOf(file: FileRef, name: string): Promise<bigint | undefined> {
    return this.look(file, name, ({ anchorAddress }) => anchorAddress);
  }

  async functions(file: FileRef): Promise<[name: string, address: bigint][]> {
    const list = ({ table, bounds }: ElfSymbols): [string, bigint][] =>
      Array.from(bounds.offset, (_, n) => [table.name(n), table.address(n)]);
    return (await this.look(file, "", list)) ?? [];
  }

  private async look<Result>(
    file: FileRef,
    anchor: string,
    read: (symbols: ElfSymbols) => Result,
  ): Promise<Result | undefined> {
    const symbols = await this.symbols(file, undefined, anchor);
    try {
      return symbols ? read(symbols) : undefined;
    } finally {
      symbols?.table.delete();
      symbols?.variables.delete();
    }
  }
}
