#!/usr/bin/env node
// The entry point of the command line. If an argument names a large file, it starts the worker threads first,
// so that they boot while the rest of the program is loaded. main.ts does everything else.

import { statSync } from "node:fs";
import { availableParallelism } from "node:os";
import { startSpareThreads } from "../io/node/threads.ts";

const MIN_LARGE_FILE_BYTES = 16 << 20;
const MAX_EARLY_WORKERS = 4;

/** The arguments have not been parsed yet, so each is tried as a path. A missing file gives false. */
function isLargeFile(argument: string): boolean {
  try {
    return statSync(argument).size >= MIN_LARGE_FILE_BYTES;
  } catch {
    return false;
  }
}

const [command, ...args] = process.argv.slice(2);
const givenJobs = /--jobs[ =](\d+)/.exec(args.join(" "))?.[1];
const jobs = Number(givenJobs ?? availableParallelism());
// One job needs no extra threads, and `open` leaves decoding to the browser.
if (jobs > 1 && command !== "open" && args.some(isLargeFile)) {
  startSpareThreads(
    new URL(/* @vite-ignore */ "worker.js", import.meta.url),
    Math.min(jobs, MAX_EARLY_WORKERS),
  );
}
// Awaiting this import could deadlock: the bundler may put shared code into this file, and main.ts would then
// wait for this file in turn.
void import("./main.ts");
