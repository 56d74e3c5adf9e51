// Reads and writes address ranges and file offsets as users type them. The command line, the page's input
// fields and the page's links all use this notation, so every form that is accepted here must stay valid.

import { formatHex } from "../base/format.ts";
import type { Interval } from "../base/interval.ts";

const MAX_ADDRESS = 2n ** 64n - 1n;
/** The groups are the start, the optional `-` or `+`, and the end or size that follows that sign. */
const ADDRESS_RANGE = /^\s*(?:0x)?([\da-f]{1,16})\s*(?:([-+])\s*(?:0x)?([\da-f]{1,16}))?\s*$/i;
/** The limits on the number of digits keep the offset within the integers that a `number` holds exactly. */
const FILE_OFFSET = /^(\d{1,15}|0x[\da-f]{1,13})$/i;

function parseAddressRange(text: string): Interval | undefined {
  const match = ADDRESS_RANGE.exec(text);
  if (!match) return undefined;
  // A single address is a range of size 1.
  const [, startDigits, operator, operandDigits = "1"] = match;
  const from = BigInt(`0x${startDigits}`);
  const operand = BigInt(`0x${operandDigits}`);
  const end = operator === "-" ? operand : from + operand;
  const until = end < MAX_ADDRESS ? end : MAX_ADDRESS;
  return from < until ? { from, until } : undefined;
}

/**
 * Parses hexadecimal ranges with commas between them. Each is `START-END` with an exclusive end,
 * `START+SIZE`, or one address. Returns undefined if any of them is malformed or empty.
 */
export function parseAddressRanges(text: string): Interval[] | undefined {
  const ranges = text.split(",").map(parseAddressRange);
  return ranges.every((range) => range !== undefined) ? ranges : undefined;
}

export function formatAddressRange({ from, until }: Interval): string {
  const isOneAddress = until === from + 1n;
  return isOneAddress ? formatHex(from) : `${formatHex(from)}-${formatHex(until)}`;
}

/**
 * Parses a decimal offset, or a hexadecimal one with `0x`, ignoring commas. Returns undefined if it is
 * malformed.
 */
export function parseFileOffset(text: string): number | undefined {
  const digits = text.trim().replaceAll(",", "");
  return FILE_OFFSET.test(digits) ? Number(digits) : undefined;
}
