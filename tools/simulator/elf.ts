import { readFileSync } from "node:fs";
import { join } from "node:path";
import { memoized, upTo } from "./lists.ts";
import { SYMFS } from "./paths.ts";

const PT_LOAD = 1;
const PF_X = 1;
const SHT_SYMTAB = 2;
const SHT_NOTE = 7;
const NT_GNU_BUILD_ID = 3;
const STT_FUNC = 2;
const SYMBOL_BYTES = 24;

export interface ElfSymbol {
  name: string;
  address: bigint;
  size: number;
  isFunction: boolean;
}

/** As much of a 64-bit little-endian ELF file as a capture needs. Addresses are the linker's. */
export class Elf {
  readonly entry: bigint;
  readonly buildId: Buffer;
  readonly symbols: ElfSymbol[];

  constructor(private readonly data: Buffer) {
    this.entry = data.readBigUInt64LE(24);
    this.buildId = this.readBuildId();
    this.symbols = this.readSymbols();
  }

  symbol(name: string): ElfSymbol {
    const found = this.symbols.find((symbol) => symbol.name === name);
    if (!found) throw new Error(`no symbol ${name}`);
    return found;
  }

  private size(at: number): number {
    return Number(this.data.readBigUInt64LE(at));
  }

  private sections() {
    return upTo(this.data.readUInt16LE(60)).map((n) => {
      const at = this.size(40) + 64 * n;
      const offset = this.size(at + 24);
      const bytes = this.data.subarray(offset, offset + this.size(at + 32));
      return { type: this.data.readUInt32LE(at + 4), link: this.data.readUInt32LE(at + 40), bytes };
    });
  }

  private readBuildId(): Buffer {
    const note = this.sections().find(
      ({ type, bytes }) => type === SHT_NOTE && bytes.readUInt32LE(8) === NT_GNU_BUILD_ID,
    );
    if (!note) throw new Error("no build ID");
    return note.bytes.subarray(16, 16 + note.bytes.readUInt32LE(4));
  }

  /** The executable segment. */
  get code(): { address: bigint; offset: number; bytes: Buffer } {
    const at = upTo(this.data.readUInt16LE(56))
      .map((n) => this.size(32) + 56 * n)
      .find((header) => this.data.readUInt32LE(header) === PT_LOAD && this.data[header + 4] & PF_X);
    if (at === undefined) throw new Error("no executable segment");
    const offset = this.size(at + 8);
    const bytes = this.data.subarray(offset, offset + this.size(at + 32));
    return { address: this.data.readBigUInt64LE(at + 16), offset, bytes };
  }

  private readSymbols(): ElfSymbol[] {
    const sections = this.sections();
    const table = sections.find(({ type }) => type === SHT_SYMTAB);
    if (!table) return [];
    const names = sections[table.link].bytes;
    return upTo(table.bytes.length / SYMBOL_BYTES).map((n) => {
      const entry = table.bytes.subarray(n * SYMBOL_BYTES);
      const nameAt = entry.readUInt32LE(0);
      return {
        name: names.toString("utf8", nameAt, names.indexOf(0, nameAt)),
        address: entry.readBigUInt64LE(8),
        size: entry.readUInt32LE(16),
        isFunction: (entry[4] & 15) === STT_FUNC,
      };
    });
  }
}

/** `path` is as a capture names it, such as /usr/bin/orders. */
export const loadElf = memoized((path: string) => new Elf(readFileSync(join(SYMFS, path))));
