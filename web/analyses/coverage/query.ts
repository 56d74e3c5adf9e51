/** Which lines and which directions of branches ran. */
import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { aggregateSites, type Site } from "../common/sites.ts";

/** A line has run if any of its instructions has. A conditional branch has two directions. */
export type Covered = Record<"lines" | "linesRun" | "directions" | "directionsRun", number>;

export interface FunctionCoverage extends Covered {
  function: string;
  binary: string;
  file?: string;
  instructions: number;
  instructionsRun: number;
}

export interface FileCoverage extends Covered {
  file: string;
  /** Whether each line with code has run. */
  ran: Map<number, boolean>;
}

export interface Coverage {
  functions: FunctionCoverage[];
  files: FileCoverage[];
  notes: string[];
}

interface Counting {
  row: FunctionCoverage;
  lines: Map<string, boolean>;
}

/** Of a binary with more code, only the functions that ran are read. */
const MAX_CODE_BYTES = 32 << 20;
const NOTHING: Covered = { lines: 0, linesRun: 0, directions: 0, directionsRun: 0 };

export const directionsRun = ({ count, taken = 0 }: Pick<Site, "count" | "taken">): number =>
  Number(taken > 0) + Number(count > taken);

function noteLine<Key>(row: Covered, ran: Map<Key, boolean>, line: Key, hasRun: boolean): void {
  const known = ran.get(line);
  if (known === undefined) row.lines++;
  if (hasRun && !known) row.linesRun++;
  ran.set(line, hasRun || !!known);
}

export interface CodeStretch {
  id: number;
  image: number;
  /** The offset of its first instruction. */
  from: bigint;
  /** One that has not run has no site. */
  instructions: { isConditional: boolean; source?: { file: string; line: number }; site?: Site }[];
}

/** Visits the code of each binary that ran, function by function. Returns what a reader must know of it. */
export async function visitCode(
  context: QueryContext,
  filter: ResolvedFilter,
  control: Control,
  visit: (stretch: CodeStretch) => void | Promise<void>,
): Promise<string[]> {
  const { code, symbols } = context;
  const byImage = new Map<number, Map<number, Site>>();
  for (const site of (await aggregateSites(context, filter, "percentiles", control)).sites.values())
    if (site.count) getOrAdd(byImage, site.image, () => new Map()).set(Number(site.offset), site);
  const notes: string[] = [];
  for (const [image, sites] of [...byImage].sort(([a], [b]) => a - b)) {
    const stretches = symbols.stretchesIn(image);
    const isLarge =
      stretches.reduce((bytes, { from, until }) => bytes + Number(until - from), 0) > MAX_CODE_BYTES;
    if (isLarge)
      notes.push(`${symbols.binaryName(image)} is large, so only its functions that ran are counted.`);
    const ran = new Set([...sites.values()].map(({ offset }) => symbols.functionAt(image, offset)));
    for (const { id, from, until, isNamed } of stretches) {
      control.signal?.throwIfAborted();
      // What has no name and did not run is mostly padding and data.
      const read = ran.has(id) || (isNamed() && !isLarge) ? await code.scan(image, from, until) : undefined;
      if (!read?.conditional.length) continue;
      const instructions = read.conditional.map((isConditional, n) => {
        const [line, file] = [read.line?.[n], read.files?.[read.file?.[n] ?? 0]];
        const source = line && file ? { file, line } : undefined;
        return { isConditional, source, site: sites.get(Number(from) + 4 * n) };
      });
      await visit({ id, image, from, instructions });
    }
    const problem = await code.problemOf(image);
    if (problem) notes.push(problem);
  }
  return notes;
}

export async function coverage(
  context: QueryContext,
  filter: ResolvedFilter,
  _: object,
  control: Control,
): Promise<Coverage> {
  const [files, rows] = [new Map<string, FileCoverage>(), new Map<number, Counting>()];
  const notes = await visitCode(context, filter, control, ({ id, instructions }) => {
    const { name, binary } = context.symbols.nameOf(id);
    const { row, lines } = getOrAdd(rows, id, (): Counting => ({
      row: { function: name, binary, instructions: 0, instructionsRun: 0, ...NOTHING },
      lines: new Map(),
    }));
    for (const { isConditional, source, site } of instructions) {
      const own =
        source &&
        getOrAdd(files, source.file, () => ({
          file: source.file,
          ran: new Map<number, boolean>(),
          ...NOTHING,
        }));
      row.instructions++;
      row.instructionsRun += Number(!!site);
      if (own) {
        row.file ??= source.file;
        noteLine(row, lines, `${source.line} ${source.file}`, !!site);
        noteLine(own, own.ran, source.line, !!site);
      }
      for (const each of isConditional ? [row, ...(own ? [own] : [])] : []) {
        each.directions += 2;
        each.directionsRun += site ? directionsRun(site) : 0;
      }
    }
  });
  const functions = Array.from(rows.values(), ({ row }) => row).sort(
    (a, b) =>
      Number(!a.file) - Number(!b.file) ||
      Number(!a.instructionsRun) - Number(!b.instructionsRun) ||
      compare(a.binary, b.binary) ||
      compare(a.function, b.function),
  );
  return { functions, files: [...files.values()].sort((a, b) => compare(a.file, b.file)), notes };
}
