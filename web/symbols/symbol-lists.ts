/** Symbols as lines of text: the kernel's kallsyms, and the `perf-PID.map` of a JIT compiler. */
import { compare } from "../base/collections.ts";
import type { MadeSymbol } from "./made-elf.ts";

const KALLSYMS_LINE = /^\s*([\da-f]{8,16})\s+([a-z?])\s+(\S+)(?:\s+\[(\S+)\])?\s*$/i;
const MAP_LINE = /^\s*(?:0x)?([\da-f]{1,16})\s+(?:0x)?([\da-f]{1,8})\s+(\S.*?)\s*$/i;
const CODE_TYPE = /[tw]/i;

export interface Kallsyms {
  /** Every name of the kernel's own. */
  addresses: Map<string, bigint>;
  /** Code, by address. */
  symbols: (MadeSymbol & { module?: string })[];
}

/** Takes UTF-16 too, as some editors and shells write it. */
export function textOf(bytes: Uint8Array): string {
  return new TextDecoder(
    { "255,254": "utf-16le", "254,255": "utf-16be" }[bytes.subarray(0, 2).join()],
  ).decode(bytes);
}

export const linesOf = (text: string): string[] => text.split(/\r\n|\r|\n/);

export function listKindOf(start: Uint8Array): "kallsyms" | "map" | undefined {
  const [first = ""] = linesOf(textOf(start)).filter((line) => line.trim());
  return KALLSYMS_LINE.test(first)
    ? "kallsyms"
    : MAP_LINE.test(first) && /^\s*\w{4}/.test(first)
      ? "map"
      : undefined;
}

/** Without the right to see them, all addresses are zero, and nothing is left. */
export function parseKallsyms(text: string): Kallsyms {
  const addresses = new Map<string, bigint>();
  const byAddress = new Map<bigint, Kallsyms["symbols"][number]>();
  for (const line of linesOf(text)) {
    const [, digits = "0", type = "", name = "", module] = KALLSYMS_LINE.exec(line) ?? [];
    const address = BigInt(`0x${digits}`);
    if (!address) continue;
    if (!module) addresses.set(name, address);
    // Of several names for one address, perf shows the last.
    if (CODE_TYPE.test(type) && !name.startsWith("$"))
      byAddress.set(address, { name, address, size: 0, module });
  }
  return { addresses, symbols: [...byAddress.values()].sort((a, b) => compare(a.address, b.address)) };
}

/** Where a compiler has used an address again, its last line counts. */
export function parseJitMap(text: string): MadeSymbol[] {
  const byAddress = new Map<bigint, MadeSymbol>();
  for (const line of linesOf(text)) {
    const [, start, size, name] = MAP_LINE.exec(line) ?? [];
    if (name && parseInt(size, 16))
      byAddress.set(BigInt(`0x${start}`), { name, address: BigInt(`0x${start}`), size: parseInt(size, 16) });
  }
  return [...byAddress.values()];
}
