// Runs programs for the benchmark, and measures their wall-clock time and peak memory.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readSync } from "node:fs";

export const CLI = "dist/node/cli.js";
/**
 * Has Node print its peak memory as it ends. `maxRSS` would begin at that of this process, which is large.
 */
const PEAK = `data:text/javascript,import{readFileSync}from"node:fs";process.on("exit",()=>console.error("peak",readFileSync("/proc/self/status","utf8").split("VmHWM:")[1].trim().split(" ")[0]))`;

export interface Timed {
  seconds: number;
  output: string;
  megabytes: number;
}

export function timed(program: string, args: string[], input?: string): Timed {
  const start = performance.now();
  const { status, error, stdout, stderr } = spawnSync(program, args, {
    input,
    encoding: "utf8",
    maxBuffer: 2 ** 29 - 24,
  });
  if (status !== 0) throw new Error(`${program} failed: ${error?.message ?? stderr}`);
  const megabytes = Math.round(Number(/^peak (\d+)$(?![^]*^peak)/m.exec(stderr)?.[1]) / 1024);
  return { seconds: (performance.now() - start) / 1000, output: stdout, megabytes };
}

/** Returns the median of three runs. */
export function median(run: () => Timed): Timed {
  return [run(), run(), run()].sort((a, b) => a.seconds - b.seconds)[1];
}

export const sightline = (...args: string[]): Timed =>
  median(() => timed(process.execPath, ["--import", PEAK, CLI, ...args]));

/**
 * Starts the command line with each list of arguments at once, and returns the seconds until all have ended.
 */
export async function secondsTogether(...runs: string[][]): Promise<number> {
  const start = performance.now();
  const ends = await Promise.all(
    runs.map((args) => once(spawn(process.execPath, [CLI, ...args], { stdio: "ignore" }), "exit")),
  );
  if (ends.some(([status]) => status !== 0)) throw new Error("Sightline failed");
  return (performance.now() - start) / 1000;
}

/** Returns the seconds that just reading the file takes. It also brings the file into the page cache. */
export function secondsToRead(path: string): number {
  const buffer = Buffer.allocUnsafe(1 << 20);
  const once = (): number => {
    const start = performance.now();
    const file = openSync(path, "r");
    while (readSync(file, buffer));
    closeSync(file);
    return (performance.now() - start) / 1000;
  };
  return Math.min(once(), once());
}

/** Adds up the counts in a TSV report by function. */
export function totalOf({ output }: Timed): number {
  return output
    .split("\n")
    .slice(1, -1)
    .reduce((sum, line) => sum + Number(line.split("\t", 3)[2]), 0);
}
