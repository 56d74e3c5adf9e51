// Parses what Android's simpleperf adds to a perf.data: facts about the device, the symbols of its binaries,
// and a copy of /proc/kallsyms. The layouts are described in record_file_format.h and record_file.proto in
// simpleperf's source.

import { concatBytes } from "../io/byte-source.ts";
import { FieldReader } from "../io/fields.ts";
import { ProtobufMessage } from "./protobuf.ts";
import { RECORD_HEADER_BYTES } from "./record-header.ts";
import { SimpleperfType } from "./record-types.ts";

/** FEAT_SIMPLEPERF_START: simpleperf numbers its own features from here. */
export const FIRST_SIMPLEPERF_FEATURE = 128;
/** The FEAT_* numbers of the features that Sightline reads. */
export const SimpleperfFeature = { FILE: 128, META_INFO: 129, FILE2: 132, INIT_MAP: 134 } as const;

/** The values of simpleperf's `enum DsoType`. */
const DSO_KERNEL_MODULE = 1;
const DSO_ELF_FILE = 2;

/** The field numbers of the message FileFeature, and of the messages in it. */
const FileField = { PATH: 1, MIN_VADDR: 3, SYMBOL: 4, ELF_FILE: 6, KERNEL_MODULE: 7 } as const;
const SymbolField = { VADDR: 1, LEN: 2, NAME: 3 } as const;
/** This field is `file_offset_of_min_vaddr` in ElfFile, and `memory_offset_of_min_vaddr` in KernelModule. */
const OFFSET_OF_MIN_VADDR_FIELD = 1;

/** The symbols of one binary, as they were on the device. */
export interface EmbeddedFile {
  /** The virtual address at which the binary's code begins. */
  address: bigint;
  /** The offset of that address in the file or, for a kernel module, in its memory. */
  offset?: bigint;
  symbols: { name: string; address: bigint; size: number }[];
}

export interface EmbeddedSymbols {
  kallsyms?: string;
  /** The binaries by their paths. */
  files: Map<string, EmbeddedFile>;
}

function readNulTerminated(fields: FieldReader): string {
  const ahead = fields.copy();
  let length = 0;
  while (ahead.u8() !== 0) length++;
  return fields.text(length + 1);
}

export class SimpleperfData {
  readonly embedded: EmbeddedSymbols = { files: new Map() };
  readonly metaInfo = new Map<string, string>();
  /** The bodies of the SPLIT records since the last SPLIT_END. */
  private splitParts: Uint8Array[] = [];

  /**
   * The names of the events, with keys of the form `type,config`. They come from the meta information
   * `event_type_info`, each line of which is `name,type,config`.
   */
  get eventNames(): Map<string, string> {
    const lines = this.metaInfo.get("event_type_info")?.split("\n") ?? [];
    return new Map(lines.map((line) => [line.replace(/^[^,]*,/, ""), line.split(",")[0]]));
  }

  addMetaInfo(section: FieldReader): void {
    while (section.remaining) {
      const key = readNulTerminated(section);
      this.metaInfo.set(key, readNulTerminated(section));
    }
  }

  /** FEAT_FILE has a `file_struct` for each binary. */
  addFileFeature(section: FieldReader): void {
    while (section.remaining) {
      const file = section.take(section.u32());
      const path = readNulTerminated(file);
      const dsoType = file.u32();
      const address = file.u64();
      const symbols = file.list(() => ({
        address: file.u64(),
        size: file.u32(),
        name: readNulTerminated(file),
      }));
      const hasOffset = (dsoType === DSO_ELF_FILE || dsoType === DSO_KERNEL_MODULE) && file.remaining >= 8;
      this.embedded.files.set(path, { address, offset: hasOffset ? file.u64() : undefined, symbols });
    }
  }

  /** FEAT_FILE2 has a size and a FileFeature message for each binary. */
  addFile2Feature(section: FieldReader): void {
    while (section.remaining) {
      const file = new ProtobufMessage(section.take(section.u32()));
      const symbols = file.messages(FileField.SYMBOL).map((symbol) => ({
        address: symbol.integer(SymbolField.VADDR),
        size: Number(symbol.integer(SymbolField.LEN)),
        name: symbol.text(SymbolField.NAME),
      }));
      const details = file.messages(FileField.ELF_FILE).at(0) ?? file.messages(FileField.KERNEL_MODULE).at(0);
      this.embedded.files.set(file.text(FileField.PATH), {
        address: file.integer(FileField.MIN_VADDR),
        offset: details?.integer(OFFSET_OF_MIN_VADDR_FIELD) ?? 0n,
        symbols,
      });
    }
  }

  addRecord(type: number, body: FieldReader): void {
    if (type === SimpleperfType.KERNEL_SYMBOL) this.embedded.kallsyms = body.sizedText();
    else if (type === SimpleperfType.SPLIT) this.splitParts.push(body.bytes(body.remaining).slice());
    else if (type === SimpleperfType.SPLIT_END) this.joinSplitRecord();
  }

  /**
   * simpleperf writes a long record as SPLIT records, whose bodies together are the record and its header.
   */
  private joinSplitRecord(): void {
    const record = FieldReader.of(concatBytes(this.splitParts));
    this.splitParts = [];
    const type = record.take(RECORD_HEADER_BYTES).u32();
    this.addRecord(type, record);
  }
}

/** Finds the kernel's start address in its symbols. Old versions of simpleperf record its mapping at 0. */
export function findKernelStart({ kallsyms = "", files }: EmbeddedSymbols): bigint | undefined {
  // This finds the line of `_text` or `_stext`. If that is absent or has the address 0, the first of the
  // kernel's embedded symbols is used.
  const digits = /^([\da-f]+) \w _s?text$/m.exec(kallsyms)?.[1] ?? "0";
  return BigInt(`0x${digits}`) || files.get("[kernel.kallsyms]")?.symbols.at(0)?.address;
}
