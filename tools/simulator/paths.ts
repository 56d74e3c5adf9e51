import { fileURLToPath } from "node:url";

const beside = (name: string) => fileURLToPath(new URL(name, import.meta.url));

/** The root under which the captures' binaries lie: what `--symbols` and perf's `--symfs` take. */
export const SYMFS = beside("symfs");
export const LISTINGS = beside("listings");
export const PROGRAMS = beside("programs");
export const RUNS = beside("runs");
export const TRACER_SOURCE = beside("record/tracer.cpp");
