#!/usr/bin/env node
/** The entry point. For a large file, workers start while the rest is loaded. */
import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { startEarly } from "../io/node/threads.ts";

const LARGE_BYTES = 16 << 20;
const MAX_EARLY = 4;

function isLarge(path: string): boolean {
  try {
    return statSync(path).size >= LARGE_BYTES;
  } catch {
    return false;
  }
}

const [command, ...rest] = process.argv.slice(2);
const jobs = Number(/--jobs[ =](\d+)/.exec(rest.join(" "))?.[1] ?? availableParallelism());
if (jobs > 1 && command !== "open" && rest.some(isLarge))
  startEarly(new URL(/* @vite-ignore */ "worker.js", import.meta.url), Math.min(jobs, MAX_EARLY));
// Not awaited: what it loads may import from this file, and would wait for it in turn.
void import("./main.ts");
