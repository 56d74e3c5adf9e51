/** What Android's simpleperf adds to the container: facts about the device, symbols, and the kernel's names. */
import { Fields } from "../io/fields.ts";
import { SimpleperfType } from "./record-types.ts";

export const SimpleperfFeature = { FILE: 128, META_INFO: 129, FILE2: 132, INIT_MAP: 134 } as const;

/** The symbols of one file, as they were on the device. */
export interface EmbeddedFile {
  /** Where its code begins, and where that is in the file or, for a module, in memory. */
  address: bigint;
  offset?: bigint;
  symbols: { name: string; address: bigint; size: number }[];
}

export interface Embedded {
  kallsyms?: string;
  /** By path. */
  files: Map<string, EmbeddedFile>;
}

const [MODULE, ELF] = [1, 2];

function cString(fields: Fields): string {
  let length = 0;
  for (const ahead = fields.copy(); ahead.u8() !== 0;) length++;
  return fields.text(length + 1);
}

function varint(fields: Fields): bigint {
  for (let [value, shift] = [0n, 0n]; shift < 70n; shift += 7n) {
    const byte = fields.u8();
    value |= BigInt(byte & 0x7f) << shift;
    if (byte < 0x80) return BigInt.asUintN(64, value);
  }
  throw new RangeError("not a number");
}

/** A protocol buffer's fields, by their numbers. These messages have only integers and bytes. */
function messageOf(fields: Fields): { numbers: bigint[]; parts: (Fields[] | undefined)[] } {
  const [numbers, parts] = [Array<bigint>(16).fill(0n), [] as Fields[][]];
  while (fields.remaining) {
    const key = Number(varint(fields));
    if ((key & 7) === 0) numbers[key >> 3] = varint(fields);
    else if ((key & 7) === 2) (parts[key >> 3] ??= []).push(fields.take(Number(varint(fields))));
    else fields.skip((key & 7) === 1 ? 8 : 4);
  }
  return { numbers, parts };
}

export class Simpleperf {
  readonly embedded: Embedded = { files: new Map() };
  readonly facts = new Map<string, string>();
  private split: Uint8Array[] = [];

  /** By `type,config`. */
  get eventNames(): Map<string, string> {
    const lines = this.facts.get("event_type_info")?.split("\n") ?? [];
    return new Map(lines.map((line) => [line.replace(/^[^,]*,/, ""), line.split(",")[0]]));
  }

  addFacts(fields: Fields): void {
    while (fields.remaining) this.facts.set(cString(fields), cString(fields));
  }

  addFiles(section: Fields): void {
    while (section.remaining) {
      const fields = section.take(section.u32());
      const [path, type, address] = [cString(fields), fields.u32(), fields.u64()];
      const symbols = fields.list(() => ({
        address: fields.u64(),
        size: fields.u32(),
        name: cString(fields),
      }));
      const offset = (type === ELF || type === MODULE) && fields.remaining >= 8 ? fields.u64() : undefined;
      this.embedded.files.set(path, { address, offset, symbols });
    }
  }

  addFileMessages(section: Fields): void {
    while (section.remaining) {
      const { numbers, parts } = messageOf(section.take(section.u32()));
      const symbols = (parts[4] ?? []).map(messageOf).map((symbol) => ({
        address: symbol.numbers[1],
        size: Number(symbol.numbers[2]),
        name: symbol.parts[3]?.[0].text() ?? "",
      }));
      const [own] = parts[6] ?? parts[7] ?? [];
      const offset = own ? messageOf(own).numbers[1] : 0n;
      this.embedded.files.set(parts[1]?.[0].text() ?? "", { address: numbers[3], offset, symbols });
    }
  }

  /** A long record is written in parts, which together are that record with its header. */
  addRecord(type: number, body: Fields): void {
    if (type === SimpleperfType.KERNEL_SYMBOL) this.embedded.kallsyms = body.sizedText();
    if (type === SimpleperfType.SPLIT) this.split.push(body.bytes(body.remaining).slice());
    if (type !== SimpleperfType.SPLIT_END) return;
    const bytes = new Uint8Array(this.split.reduce((size, part) => size + part.length, 0));
    this.split.splice(0).reduce((at, part) => (bytes.set(part, at), at + part.length), 0);
    const whole = Fields.of(bytes);
    this.addRecord(whole.take(8).u32(), whole);
  }
}

/** Old versions map the kernel from address 0 on. Its symbols tell where it really begins. */
export function kernelStartOf({ kallsyms = "", files }: Embedded): bigint | undefined {
  const digits = /^([\da-f]+) \w _s?text$/m.exec(kallsyms)?.[1];
  return (digits && BigInt(`0x${digits}`)) || files.get("[kernel.kallsyms]")?.symbols.at(0)?.address;
}
