// Writes the two demos that the web page offers: a simulated instruction trace and simulated SPE samples,
// each with its binaries and source files. The build runs this to fill public/demos.

import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildEtmDemo } from "./etm/demo.ts";
import { PROGRAMS, SYMFS } from "./paths.ts";
import type { ProgramName } from "./program.ts";
import { SOURCE_ROOT, listSourceFiles } from "./sources.ts";
import { buildSpeDemo } from "./spe/demo.ts";

/** An entry of index.json. Paths are relative to that file. */
export interface DemoEntry {
  id: "etm" | "spe";
  title: string;
  about: string;
  capture: string;
  /** The capture of a later run that has a regression, to compare with `capture`. */
  rerun: string;
  binaries: string[];
  sources: string[];
}

interface Demo extends Pick<DemoEntry, "id" | "title" | "about"> {
  programs: ProgramName[];
  build(options?: { isRerun: boolean }): { bytes: Buffer };
}

const DEMOS: Demo[] = [
  {
    id: "etm",
    title: "One slow request",
    about:
      "A simulated instruction trace of a server in which one of 360 requests is slow because it sorts a price index.",
    programs: ["shopd", "logpack"],
    build: buildEtmDemo,
  },
  {
    id: "spe",
    title: "Waiting for memory",
    about:
      "Simulated SPE samples of a four-thread job that chases pointers through DRAM and falsely shares a cache line.",
    programs: ["recommend"],
    build: buildSpeDemo,
  },
];

/** Writes each demo's captures, binaries and sources into `folder`, with an index.json that lists them. */
export function writeDemos(folder: string): DemoEntry[] {
  function write(path: string, contents: Uint8Array): string {
    const file = join(folder, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, contents);
    return path;
  }

  const entries = DEMOS.map(({ id, title, about, programs, build }) => ({
    id,
    title,
    about,
    capture: write(`${id}/perf.data`, build().bytes),
    rerun: write(`${id}/later.data`, build({ isRerun: true }).bytes),
    binaries: programs.map((name) => write(`${id}/${name}`, readFileSync(join(SYMFS, "usr/bin", name)))),
    sources: [...new Set(programs.flatMap(listSourceFiles))].map((path) =>
      write(`${id}${SOURCE_ROOT}/${path}`, readFileSync(join(PROGRAMS, path))),
    ),
  }));
  writeFileSync(join(folder, "index.json"), `${JSON.stringify(entries, null, 2)}\n`);
  return entries;
}
