/** Numbers for people. They are the same in every locale, so that they can be quoted and searched for. */

export function formatCount(count: number | bigint): string {
  return (typeof count === "number" ? Math.round(count) : count).toString().replace(/\B(?=(\d{3})+$)/g, ",");
}

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : many}`;
}

export function formatShare(share: number): string {
  return share > 0 && share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

function scaled(value: number, units: string[]): string {
  let unit = 0;
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${unit === 0 || Math.abs(value) >= 999.5 ? formatCount(value) : Number(value.toPrecision(3))}${units[unit]}`;
}

export const formatBytes = (bytes: number): string => scaled(bytes, [" B", " kB", " MB", " GB", " TB"]);
export const formatDuration = (ns: number): string => scaled(ns, [" ns", " µs", " ms", " s"]);
export const formatRounded = (count: number): string => scaled(count, ["", "k", "M", "G", "T"]);

/** Seconds, as perf prints a time and as `--time` takes it. */
export function formatTime(ns: bigint): string {
  return `${ns / 1_000_000_000n}.${(ns % 1_000_000_000n).toString().padStart(9, "0")}`;
}

export const formatHex = (value: bigint): string => `0x${value.toString(16)}`;

/** "a", "a and b", "a, b and 3 more". */
export function formatList(items: readonly string[], most = 3): string {
  const shown =
    items.length > most ? [...items.slice(0, most - 1), `${items.length - most + 1} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}

/** "0-3,8", as Linux spells a set of CPUs. */
export function formatIds(ids: readonly number[]): string {
  const sorted = [...new Set(ids)].sort((a, b) => a - b);
  const runs: number[][] = [];
  for (const id of sorted) {
    if (runs.at(-1)?.at(-1) === id - 1) runs[runs.length - 1][1] = id;
    else runs.push([id]);
  }
  return runs.map((run) => run.join("-")).join();
}

export const formatCpus = (cpus: readonly number[]): string =>
  `CPU${new Set(cpus).size === 1 ? "" : "s"} ${formatIds(cpus)}`;
