import { formatHex } from "../base/format.ts";
import type { Interval } from "../base/interval.ts";

const END = 2n ** 64n - 1n;

/** Hexadecimal `START-END` (the end left out), `START+SIZE` or one address, with commas between. */
export function parseAddresses(text: string): Interval[] | undefined {
  const ranges = text.split(",").map((part) => {
    const [, start, sign, other] =
      /^\s*(?:0x)?([\da-f]{1,16})\s*(?:([-+])\s*(?:0x)?([\da-f]{1,16}))?\s*$/i.exec(part) ?? [];
    if (!start) return undefined;
    const [from, second] = [BigInt(`0x${start}`), BigInt(`0x${other ?? 1}`)];
    const until = sign === "-" ? second : from + second;
    return from < until && from < END ? { from, until: until < END ? until : END } : undefined;
  });
  return ranges.every((range) => range !== undefined) ? ranges : undefined;
}

export function formatAddresses({ from, until }: Interval): string {
  return until === from + 1n ? formatHex(from) : `${formatHex(from)}-${formatHex(until)}`;
}

/** A file offset: decimal, or hexadecimal with 0x. */
export function parseOffset(text: string): number | undefined {
  const digits = text.trim().replaceAll(",", "");
  return /^(\d{1,15}|0x[\da-f]{1,13})$/i.test(digits) ? Number(digits) : undefined;
}
