/** Filters, spelled as perf spells them. */
import { InvalidArgumentError, type Option } from "commander";
import type { Interval } from "../base/interval.ts";
import { FOREVER } from "../core/enums.ts";
import { parseAddresses, parseOffset } from "../share/ranges.ts";

/** Times, or shares of the capture's span. */
export type TimeFilter = { times: Interval[] } | { shares: Interval<number>[] };

const MAX_IDS = 1 << 16;

/** `0,2-3`. A repeated option adds to the list. */
export function parseIds(text: string, before: number[] = []): number[] {
  const ids = text.split(",").flatMap((part) => {
    const match = /^\s*(\d{1,10})(?:-(\d{1,10}))?\s*$/.exec(part);
    const [first, last] = [Number(match?.[1]), Number(match?.[2] ?? match?.[1])];
    if (!(last >= first && last - first < MAX_IDS && last < 2 ** 31)) {
      throw new InvalidArgumentError("Give numbers and ranges, such as 0,2-3.");
    }
    return Array.from({ length: last - first + 1 }, (_, n) => first + n);
  });
  return [...before, ...ids];
}

function wrongTime(): never {
  throw new InvalidArgumentError(
    "Give START,STOP in seconds, such as 1000.5,1000.75 or 1000.5, or shares, such as 0%-10% or 10%/2.",
  );
}

function parseSeconds(text: string): bigint {
  const [, whole, fraction = ""] = /^(?=\.?\d)(\d{0,10})(?:\.(\d{0,9}))?$/.exec(text) ?? wrongTime();
  return BigInt(whole + fraction.padEnd(9, "0"));
}

function parseTimes(text: string): Interval {
  const [start, stop = "", ...rest] = text.split(",");
  // perf includes the stop time.
  const interval = {
    from: start ? parseSeconds(start) : 0n,
    until: stop ? parseSeconds(stop) + 1n : FOREVER,
  };
  return rest.length || !text || interval.from >= interval.until ? wrongTime() : interval;
}

function parseShare(text: string): Interval<number> {
  const [, first, last, slice = "1"] = /^([\d.]+)%(?:-([\d.]+)%|\/(\d+))?$/.exec(text) ?? wrongTime();
  const [from, until] = last
    ? [Number(first), Number(last)]
    : [Number(first) * (Number(slice) - 1), Number(first) * Number(slice)];
  return from >= 0 && from < until && until <= 100 ? { from: from / 100, until: until / 100 } : wrongTime();
}

export function parseTimeFilter(text: string): TimeFilter {
  if (text.includes("%")) return { shares: text.split(",").map((part) => parseShare(part.trim())) };
  return { times: text.trim().split(/\s+/).map(parseTimes) };
}

export function timesOfShares(shares: Interval<number>[], span: Interval): Interval[] {
  const at = (share: number): bigint =>
    span.from + BigInt(Math.round(share * Number(span.until - span.from)));
  return shares.map(({ from, until }) => ({ from: at(from), until: at(until) }));
}

export function wholeNumber(least: number, most: number): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= least && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`Give a whole number from ${least} to ${most}.`);
  };
}

export function percentage(text: string): number {
  if (/^(\d+\.?\d*|\.\d+)%?$/.test(text)) return parseFloat(text);
  throw new InvalidArgumentError("Give a percentage, such as 5 or 0.5.");
}

export function namesAmong<Name extends string>(
  names: readonly Name[],
): (text: string, before?: Name[]) => Name[] {
  return (text, before = []) => {
    const given = text
      .toLowerCase()
      .split(",")
      .map((name) => names.find((each) => each.toLowerCase() === name.trim()));
    if (given.every((name) => name !== undefined)) return [...before, ...given];
    throw new InvalidArgumentError(`Give one or more of ${names.join(", ")}.`);
  };
}

/** Such as `0,1` or `EL0`. */
export function exceptionLevels(text: string, before: string[] = []): string[] {
  return namesAmong<string>(["0", "1", "2", "3"])(text.replace(/el(?=\d)/gi, ""), before);
}

/** Lets an option with choices take them in any letter case. */
export function acceptAnyCase(option: Option): void {
  const { argChoices, parseArg } = option;
  if (argChoices && parseArg)
    option.argParser((text, before: unknown) => parseArg(text.toLowerCase(), before));
}

export function addressRanges(text: string, before: Interval[] = []): Interval[] {
  const ranges = parseAddresses(text);
  if (!ranges)
    throw new InvalidArgumentError("Give hexadecimal START-END or START+SIZE, such as 0x420000+0x40.");
  return [...before, ...ranges];
}

export const repeated = (text: string, before: string[] = []): string[] => [...before, text];

export function fileOffset(text: string): number {
  const offset = parseOffset(text);
  if (offset === undefined) throw new InvalidArgumentError("Give a number of bytes, such as 4096 or 0x1000.");
  return offset;
}
