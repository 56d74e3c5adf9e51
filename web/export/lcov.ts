/** LCOV's tracefile. */
import type { FileCounts } from "../analyses/coverage/line-counts.ts";
import { QUERIES } from "../analyses/index.ts";
import { compare, getOrAdd } from "../base/collections.ts";
import { InputError } from "../base/input-error.ts";
import { type Exporter, NOTHING_RAN, type Target, writeLines } from "./exporter.ts";
import { printable } from "./text-tables.ts";

type Counts = Pick<FileCounts, "lines" | "functions" | "branches">;

const byLine = <Value>(map: Map<number, Value>): [number, Value][] => [...map].sort(([a], [b]) => a - b);

function addCounts(into: Counts, { lines, functions, branches }: Counts): void {
  for (const [line, count] of lines) into.lines.set(line, (into.lines.get(line) ?? 0) + count);
  for (const [name, { line, count }] of functions)
    getOrAdd(into.functions, name, () => ({ line, count: 0 })).count += count;
  for (const [line, own] of branches) {
    const all = getOrAdd(into.branches, line, () => []);
    own.forEach(({ count, taken }, n) => {
      all[n] = { count: count + (all[n]?.count ?? 0), taken: taken + (all[n]?.taken ?? 0) };
    });
  }
}

function* record(path: string, { lines, functions, branches }: Counts): Generator<string> {
  yield `TN:\nSF:${printable(path)}`;
  // A comma would end the name.
  const named = [...functions]
    .map(([name, own]) => ({ name: printable(name).replaceAll(",", "_"), ...own }))
    .sort((a, b) => a.line - b.line || compare(a.name, b.name));
  for (const { line, name } of named) yield `FN:${line},${name}`;
  for (const { count, name } of named) yield `FNDA:${count},${name}`;
  yield `FNF:${named.length}\nFNH:${named.filter(({ count }) => count).length}`;

  let [directions, directionsRun] = [0, 0];
  for (const [line, own] of byLine(branches)) {
    for (const [block, { count, taken }] of own.entries()) {
      for (const [direction, times] of [taken, count - taken].entries()) {
        yield `BRDA:${line},${block},${direction},${count ? times : "-"}`;
        directions++;
        directionsRun += Number(times > 0);
      }
    }
  }
  yield `BRF:${directions}\nBRH:${directionsRun}`;
  for (const [line, count] of byLine(lines)) yield `DA:${line},${count}`;
  yield `LF:${lines.size}\nLH:${[...lines.values()].filter(Boolean).length}\nend_of_record`;
}

export function lcov(target: Target): Exporter {
  const files = new Map<string, Counts>();
  const problems = new Set<string>();
  function* records(): Generator<string> {
    for (const [path, counts] of [...files].sort(([a], [b]) => compare(a, b))) yield* record(path, counts);
  }
  return {
    async add({ capture, filter, control }) {
      const result = await capture.query(QUERIES.lineCounts, filter, {}, control);
      for (const note of result.notes) problems.add(note);
      for (const own of result.files) {
        // genhtml reads the sources, so a file is named where it was found.
        const place = own.found?.location;
        const path = place && "path" in place && own.found?.start === 0 ? place.path : own.file;
        addCounts(
          getOrAdd(files, path, () => ({ lines: new Map(), functions: new Map(), branches: new Map() })),
          own,
        );
      }
    },
    finish() {
      const [problem] = problems;
      if (!files.size)
        throw problem
          ? new InputError("LCOV needs source lines, and the code that ran has none.", problem)
          : NOTHING_RAN;
      for (const note of problems) target.note(note);
      return writeLines(target.write, records());
    },
  };
}
