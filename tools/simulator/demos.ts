import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { buildEtmDemo } from "./etm/demo.ts";
import { PROGRAMS, SYMFS } from "./paths.ts";
import type { ProgramName } from "./program.ts";
import { SOURCE_ROOT, sourcesOf } from "./sources.ts";
import { buildSpeDemo } from "./spe/demo.ts";

export { buildEtmDemo, DEMO_LOGGER_PID, DEMO_SERVER_PID } from "./etm/demo.ts";
export { buildSpeDemo, DEMO_JOB_PID, DEMO_THREAD_NAMES } from "./spe/demo.ts";

/** An entry of index.json. Paths are relative to that file. */
export interface DemoEntry {
  id: "etm" | "spe";
  title: string;
  about: string;
  capture: string;
  /** A later run, with a regression. */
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
  function place(path: string, write: (file: string) => void): string {
    const file = join(folder, path);
    mkdirSync(dirname(file), { recursive: true });
    write(file);
    return path;
  }
  const copy = (from: string, path: string) => place(path, (file) => copyFileSync(from, file));

  const entries = DEMOS.map(({ id, title, about, programs, build }) => ({
    id,
    title,
    about,
    capture: place(`${id}/perf.data`, (file) => writeFileSync(file, build().bytes)),
    rerun: place(`${id}/later.data`, (file) => writeFileSync(file, build({ isRerun: true }).bytes)),
    binaries: programs.map((name) => copy(join(SYMFS, "usr/bin", name), `${id}/${name}`)),
    sources: [...new Set(programs.flatMap(sourcesOf))].map((path) =>
      copy(join(PROGRAMS, path), `${id}${SOURCE_ROOT}/${path}`),
    ),
  }));
  writeFileSync(join(folder, "index.json"), `${JSON.stringify(entries, null, 2)}\n`);
  return entries;
}
