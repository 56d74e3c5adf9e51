/** Code and names that come in other forms are made into ELF files, which the core and bundles already know. */
import { chunksOf } from "../io/byte-source.ts";
import { Writer } from "../io/byte-writer.ts";
import type { FileRef, Host } from "../io/host.ts";

export const Machine = { ARM: 40, AARCH64: 183 } as const;

export interface MadeSymbol {
  name: string;
  address: bigint;
  /** With 0, it reaches to the next. */
  size: number;
}

/** One stretch of code. */
export interface ElfPlan {
  machine: number;
  buildId?: string;
  address: bigint;
  size: number;
  symbols: MadeSymbol[];
  /** The code, which then lies at `codeOffset`. Without it the file only has names, for code at `offset`. */
  code?: FileRef | Uint8Array;
  offset?: number;
}

const [HEADER_BYTES, SEGMENT_BYTES, SECTION_BYTES, SYMBOL_BYTES] = [64, 56, 64, 24];
const Section = { CODE: 1, SYMBOLS: 2, STRINGS: 3, NOTE: 7, NO_BITS: 8 } as const;
const [GLOBAL_FUNCTION, GLOBAL_LABEL, LOADED_CODE, READ_EXECUTE] = [0x12, 0x10, 6, 5];
const [SECTIONS, PAGE_BYTES] = [5, 4096];

/** The name of the table of strings, by which the core knows a made file. */
const MARK = ".sightline";

/** All but the code, padded to a page. A name that begins with `$` marks a place, and is no function. */
export function tablesOf({
  machine,
  buildId = "",
  address,
  size,
  symbols,
  code,
  offset = 0,
}: ElfPlan): Uint8Array {
  const id = buildId.match(/../g)?.map((byte) => parseInt(byte, 16)) ?? [];
  const strings = new TextEncoder().encode(
    `\0${MARK}\0${symbols.map(({ name }) => `${name.replaceAll("\0", "")}\0`).join("")}`,
  );
  const symbolsAt = HEADER_BYTES + SEGMENT_BYTES + SECTIONS * SECTION_BYTES;
  const noteAt = symbolsAt + SYMBOL_BYTES * (symbols.length + 1);
  const stringsAt = noteAt + 16 + id.length;
  const out = new Writer(Math.ceil((stringsAt + strings.length) / PAGE_BYTES) * PAGE_BYTES);
  const codeAt = code ? out.bytes.length : offset;

  out.put("448", 0x464c457f, 0x010102, 0);
  out.put(
    "2248884222222",
    3,
    machine,
    1,
    0,
    HEADER_BYTES,
    HEADER_BYTES + SEGMENT_BYTES,
    0,
    HEADER_BYTES,
    SEGMENT_BYTES,
    1,
    SECTION_BYTES,
    SECTIONS,
    3,
  );
  out.put("44888888", 1, READ_EXECUTE, codeAt, address, address, code ? size : 0, size, 1);
  const section = (
    type: number,
    at: number,
    length: number,
    { flags = 0, start = 0n, link = 0, stride = 0, name = 0 } = {},
  ): void => out.put("4488884488", name, type, flags, start, at, length, link, Number(link > 0), 1, stride);
  section(0, 0, 0);
  section(code ? Section.CODE : Section.NO_BITS, codeAt, size, { flags: LOADED_CODE, start: address });
  section(Section.SYMBOLS, symbolsAt, noteAt - symbolsAt, { link: 3, stride: SYMBOL_BYTES });
  section(Section.STRINGS, stringsAt, strings.length, { name: 1 });
  section(Section.NOTE, noteAt, id.length && stringsAt - noteAt);

  out.at += SYMBOL_BYTES;
  let nameAt = MARK.length + 2;
  for (const symbol of symbols) {
    out.put(
      "411288",
      nameAt,
      symbol.name.startsWith("$") ? GLOBAL_LABEL : GLOBAL_FUNCTION,
      0,
      1,
      symbol.address,
      symbol.size,
    );
    nameAt = strings.indexOf(0, nameAt) + 1;
  }
  out.put("4444", 4, id.length, 3, 0x00554e47);
  out.append(id);
  out.append(strings);
  return out.bytes;
}

export async function makeElf(
  host: Host,
  name: string,
  plan: ElfPlan,
): Promise<FileRef & { codeOffset: number }> {
  const tables = tablesOf(plan);
  const { code } = plan;
  async function* chunks(): AsyncGenerator<Uint8Array, void> {
    yield tables;
    if (code) yield* code instanceof Uint8Array ? [code] : chunksOf(host.open(code));
  }
  return { ...(await host.spool(name, chunks())), codeOffset: tables.length };
}
