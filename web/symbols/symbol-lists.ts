// Parses the two kinds of symbol list that are plain text: the kernel's /proc/kallsyms, and the perf-PID.map
// that a JIT compiler writes. They name the functions of code that has no ELF file. Lines of any other shape
// are skipped.

import { compare } from "../base/collections.ts";
import type { MadeSymbol } from "./made-elf.ts";
import { splitLines } from "../io/text-files.ts";

/** A line of kallsyms has an address, a type as `nm` prints it, a name, and perhaps a module in brackets. */
const KALLSYMS_LINE = /^\s*([\da-f]{8,16})\s+([a-z?])\s+(\S+)(?:\s+\[(\S+)\])?\s*$/i;
/** The types of code are `t` for text and `w` for weak, in upper case if the symbol is global. */
const CODE_SYMBOL_TYPE = /[tw]/i;
/**
 * A line of a JIT map has an address and a size in hexadecimal, and then a name, which may contain spaces.
 */
const JIT_MAP_LINE = /^\s*(?:0x)?([\da-f]{1,16})\s+(?:0x)?([\da-f]{1,8})\s+(\S.*?)\s*$/i;
/**
 * Requiring four characters in the first field keeps a line of prose from passing for a JIT map. In "a bad
 * idea", the first two words are valid hexadecimal.
 */
const LONG_FIRST_FIELD = /^\s*\w{4}/;

interface KernelSymbol extends MadeSymbol {
  /** The module that defines the symbol, or undefined for the kernel itself. */
  module?: string;
}

export interface Kallsyms {
  /** The address of each symbol of the kernel itself, both code and data. */
  addresses: Map<string, bigint>;
  /**
   * The functions of the kernel and of its modules, in ascending order of address. kallsyms gives no sizes,
   * so each `size` is 0.
   */
  symbols: KernelSymbol[];
}

/**
 * Tells the kind of a list by its first line that is not blank. "map" is a JIT map, and undefined means that
 * the text is neither kind.
 */
export function symbolListKind(text: string): "kallsyms" | "map" | undefined {
  const firstLine = splitLines(text).find((line) => line.trim()) ?? "";
  if (KALLSYMS_LINE.test(firstLine)) return "kallsyms";
  if (JIT_MAP_LINE.test(firstLine) && LONG_FIRST_FIELD.test(firstLine)) return "map";
  return undefined;
}

/** The kernel shows an unprivileged reader only zeros as addresses. Such a list gives no symbols. */
export function parseKallsyms(text: string): Kallsyms {
  const addresses = new Map<string, bigint>();
  const functions = new Map<bigint, KernelSymbol>();
  for (const line of splitLines(text)) {
    const fields = KALLSYMS_LINE.exec(line);
    if (!fields) continue;
    const [, digits, type, name, module] = fields;
    const address = BigInt(`0x${digits}`);
    if (address === 0n) continue;
    if (!module) addresses.set(name, address);
    // Names such as `$x` are Arm's mapping symbols, which tell code from data.
    const isFunction = CODE_SYMBOL_TYPE.test(type) && !name.startsWith("$");
    // If an address has several names, the last name wins, as it does in perf.
    if (isFunction) functions.set(address, { name, address, size: 0, module });
  }
  return { addresses, symbols: [...functions.values()].sort((a, b) => compare(a.address, b.address)) };
}

/** If the compiler has used an address more than once, the last line for that address wins. */
export function parseJitMap(text: string): MadeSymbol[] {
  const functions = new Map<bigint, MadeSymbol>();
  for (const line of splitLines(text)) {
    const fields = JIT_MAP_LINE.exec(line);
    if (!fields) continue;
    const [, addressDigits, sizeDigits, name] = fields;
    const address = BigInt(`0x${addressDigits}`);
    const size = parseInt(sizeDigits, 16);
    if (size > 0) functions.set(address, { name, address, size });
  }
  return [...functions.values()];
}
