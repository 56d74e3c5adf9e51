// Formats numbers, times and lists for people to read.
// The results are the same in every locale, so that they can be quoted and searched for.

/** Matches each position in a number that is followed by whole groups of three digits. */
const THOUSANDS_BOUNDARY = /\B(?=(\d{3})+$)/g;
/** From this value on, three significant digits would round to 1000. */
const NEXT_UNIT_THRESHOLD = 999.5;
/** A smaller share would be rounded to 0.0%. */
const MIN_SHOWN_SHARE = 0.0005;
const NS_PER_SECOND = 1_000_000_000n;

/** Rounds to a whole number, such as "1,234,567". */
export function formatCount(count: number | bigint): string {
  const whole = typeof count === "number" ? Math.round(count) : count;
  return whole.toString().replace(THOUSANDS_BOUNDARY, ",");
}

/** Returns a count with its noun, such as "1 thread" or "2 threads". */
export function plural(count: number, noun: string, pluralNoun = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : pluralNoun}`;
}

/** Formats a share from 0 to 1 as a percentage, such as "12.3%". */
export function formatShare(share: number): string {
  return share > 0 && share < MIN_SHOWN_SHARE ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

/**
 * Formats a value in the largest unit that keeps it at 1 or more. Each unit is 1000 times the unit before.
 * The result has three significant digits, except that the first unit and values from 1000 on are whole
 * numbers.
 */
function formatWithUnit(value: number, units: string[]): string {
  let scaled = value;
  let unit = 0;
  while (Math.abs(scaled) >= NEXT_UNIT_THRESHOLD && unit < units.length - 1) {
    scaled /= 1000;
    unit++;
  }
  const isWhole = unit === 0 || Math.abs(scaled) >= NEXT_UNIT_THRESHOLD;
  return `${isWhole ? formatCount(scaled) : Number(scaled.toPrecision(3))}${units[unit]}`;
}

export const formatBytes = (bytes: number): string =>
  formatWithUnit(bytes, [" B", " kB", " MB", " GB", " TB"]);
export const formatDuration = (ns: number): string => formatWithUnit(ns, [" ns", " µs", " ms", " s"]);
/** Abbreviates a count, such as "1.23M". */
export const formatAbbreviated = (count: number): string => formatWithUnit(count, ["", "k", "M", "G", "T"]);

/** Formats nanoseconds as seconds, such as "12.000000345", the form of perf's output and of `--time`. */
export function formatTime(ns: bigint): string {
  return `${ns / NS_PER_SECOND}.${(ns % NS_PER_SECOND).toString().padStart(9, "0")}`;
}

export const formatHex = (value: bigint | number): string => `0x${value.toString(16)}`;

/** Returns "a", "a and b" or "a, b and 3 more". The "3 more" counts as one of the `maxEntries`. */
export function formatList(items: readonly string[], maxEntries = 3): string {
  let entries = items;
  if (items.length > maxEntries) {
    const named = items.slice(0, maxEntries - 1);
    entries = [...named, `${items.length - named.length} more`];
  }
  if (entries.length < 2) return entries.join("");
  return `${entries.slice(0, -1).join(", ")} and ${entries.at(-1)}`;
}

/** Formats a set of numbers as Linux spells a set of CPUs, such as "0-3,8". */
export function formatIdRanges(ids: readonly number[]): string {
  const ranges: { first: number; last: number }[] = [];
  for (const id of [...new Set(ids)].sort((a, b) => a - b)) {
    const range = ranges.at(-1);
    if (range?.last === id - 1) range.last = id;
    else ranges.push({ first: id, last: id });
  }
  return ranges.map(({ first, last }) => (first === last ? `${first}` : `${first}-${last}`)).join();
}

/** Returns "CPU 2" or "CPUs 0-3,8". */
export function formatCpus(cpus: readonly number[]): string {
  return `${new Set(cpus).size === 1 ? "CPU" : "CPUs"} ${formatIdRanges(cpus)}`;
}
