import { compare, getOrAdd, sum } from "../../base/collections.ts";
import { type Control, passOf } from "../../base/control.ts";
import { formatList } from "../../base/format.ts";
import { sumOfSums } from "../../core/sums.ts";
import {
  functionsNamed,
  type QueryContext,
  type ResolvedFilter,
  summarizeTrace,
  weightOf,
} from "../../engine/index.ts";
import { baseName } from "../../io/folders.ts";
import { Configr } from "../../perf/trace-info.ts";
import {
  aggregateSites,
  type InstructionRow,
  measure,
  type Site,
  siteKey,
  type Totals,
} from "../common/sites.ts";
import { type Covered, directionsRun } from "../coverage/query.ts";

export interface AnnotatedInstruction extends InstructionRow {
  /** Of a branch. */
  taken?: number;
  /** On the first instruction of a basic block. Cycles need trace with cycle counts. */
  block?: { cycles?: number; ipc?: number };
  /** The text of its innermost line. */
  source?: string;
}

export interface SourceLine {
  line: number;
  text?: string;
  /** Of its instructions, also those that were inlined there. */
  count: number;
  heat: number;
  /** Of trace. A line has run `partly` if one of its branches went only one way. */
  coverage?: "ran" | "partly" | "missed";
}

/** Lines that follow each other. Without the file they have no text, and are only those that have code. */
export interface SourceExcerpt {
  file: string;
  isFound: boolean;
  lines: SourceLine[];
}

/** The totals are the function's own. */
export interface Annotation extends Totals {
  function: string;
  binary: string;
  problem?: string;
  /** Why a trace with cycle counts has none for these blocks. */
  cyclesNote?: string;
  /** Of trace. */
  covered?: Covered;
  instructions: AnnotatedInstruction[];
  sources: SourceExcerpt[];
}

/** Of longer code, which has no symbols to divide it, only the instructions that were seen are shown. */
const MAX_INSTRUCTIONS = 100_000n;
const [CONTEXT_LINES, BRIDGED_LINES] = [2, 12];

function markBlocks(instructions: AnnotatedInstruction[]): void {
  const targets = new Set(instructions.map(({ target }) => target));
  const starts = [...instructions.keys()].filter(
    (n) => n === 0 || instructions[n - 1].exit || targets.has(instructions[n].address),
  );
  starts.forEach((start, n) => {
    const own = instructions.slice(start, starts[n + 1]);
    const [cycles, timed] = [
      sum(own.map((each) => each.cycles ?? 0)),
      sum(own.map((each) => each.timed ?? 0)),
    ];
    instructions[start].block = cycles ? { cycles, ipc: timed / cycles } : {};
  });
}

async function excerptsOf(
  { sources }: QueryContext,
  instructions: AnnotatedInstruction[],
): Promise<SourceExcerpt[]> {
  const files = new Map<string, Map<number, SourceLine>>();
  for (const instruction of instructions) {
    // The function's own file comes first. A line counts an instruction once, however often it recurs.
    const places = new Map(
      instruction.frames.toReversed().map(({ file, line }) => [`${file}:${line}`, { file, line }]),
    );
    for (const { file, line } of places.values()) {
      if (!line || !file) continue;
      const own = getOrAdd(
        getOrAdd(files, file, () => new Map<number, SourceLine>()),
        line,
        () => ({ line, count: 0, heat: 0 }),
      );
      own.count += instruction.count;
      own.heat += weightOf(instruction);
    }
  }

  const excerpts: SourceExcerpt[] = [];
  for (const [file, used] of files) {
    const text = await sources.linesOf(file);
    const numbers = [...used.keys()].sort((a, b) => a - b);
    for (const each of instructions)
      if (each.frames[0]?.file === file) each.source = text?.[each.frames[0].line - 1];
    if (!text)
      excerpts.push({ file, isFound: false, lines: [...used.values()].sort((a, b) => a.line - b.line) });
    for (let n = 0; text && n < numbers.length; n++) {
      const first = Math.max(1, numbers[n] - CONTEXT_LINES);
      while (numbers[n + 1] - numbers[n] <= BRIDGED_LINES) n++;
      const length = Math.max(numbers[n], Math.min(numbers[n] + CONTEXT_LINES, text.length)) - first + 1;
      const lines = Array.from({ length }, (_, at) => ({
        line: first + at,
        count: 0,
        heat: 0,
        ...used.get(first + at),
        text: text[first + at - 1],
      }));
      excerpts.push({ file, isFound: true, lines });
    }
  }
  return excerpts;
}

/** Marks the lines, and counts as the coverage report does: an instruction belongs to its innermost line. */
function cover(instructions: AnnotatedInstruction[], excerpts: SourceExcerpt[]): Covered {
  const lines = new Map<string, { hasRun: boolean; isPartial: boolean }>();
  const branches = instructions.filter(({ conditional }) => conditional);
  for (const each of instructions) {
    const [frame] = each.frames;
    if (!frame?.line) continue;
    const line = getOrAdd(lines, `${frame.file}:${frame.line}`, () => ({ hasRun: false, isPartial: false }));
    line.hasRun ||= each.count > 0;
    line.isPartial ||= !!each.conditional && directionsRun(each) < 2;
  }
  for (const { file, lines: shown } of excerpts) {
    for (const each of shown) {
      const line = lines.get(`${file}:${each.line}`);
      if (line || each.count) each.coverage = !each.count ? "missed" : line?.isPartial ? "partly" : "ran";
    }
  }
  return {
    lines: lines.size,
    linesRun: [...lines.values()].filter(({ hasRun }) => hasRun).length,
    directions: 2 * branches.length,
    directionsRun: sum(branches.map(directionsRun)),
  };
}

function editedSources({ sources }: QueryContext, excerpts: SourceExcerpt[]): string | undefined {
  const names = excerpts.filter(({ file }) => sources.isEdited(file)).map(({ file }) => baseName(file));
  if (!names.length) return undefined;
  return `The checksum of ${formatList(names)} is not that of the source which was compiled, so its text is not shown. Add the sources of that build.`;
}

function untimedBlocks(
  { recording }: QueryContext,
  instructions: AnnotatedInstruction[],
): string | undefined {
  const countsCycles = recording.trace?.units.some(({ configr }) => configr & Configr.CYCLE_COUNTS);
  if (!countsCycles || !instructions.some(({ count }) => count) || instructions.some(({ timed }) => timed))
    return undefined;
  return "The trace's cycle counts are too far apart to time these blocks. `sightline doctor --goal cycles` gives a command that records finer ones.";
}

async function annotateOne(
  context: QueryContext,
  id: number,
  unit: Totals["unit"],
  sites: Map<string, Site>,
): Promise<Annotation> {
  const { code, symbols } = context;
  const { name, binary, image } = symbols.nameOf(id);
  const stretches = symbols.stretchesOf(id);
  const offsets = new Set(
    [...sites.values()]
      .filter((site) => site.image === image && symbols.functionAt(image, site.offset) === id)
      .map(({ offset }) => offset),
  );
  const codeBytes = stretches.reduce((bytes, { from, until }) => bytes + until - from, 0n);
  if (codeBytes <= 4n * MAX_INSTRUCTIONS) {
    for (const { from, until } of stretches)
      for (let offset = from; offset + 4n <= until; offset += 4n) offsets.add(offset);
  }

  const instructions: AnnotatedInstruction[] = [];
  for (const offset of [...offsets].sort(compare)) {
    const site = sites.get(siteKey(image, offset));
    instructions.push({
      ...(await code.placeOf(image, offset)),
      ...measure(site ? [site] : []),
      taken: site?.taken,
    });
  }
  markBlocks(instructions);
  const sources = await excerptsOf(context, instructions);
  const problem =
    (await code.problemOf(image)) ??
    (sources.length
      ? editedSources(context, sources)
      : `The DWARF of ${binary} has no lines for this function. Build all of it with \`-g\`.`);
  const cyclesNote = untimedBlocks(context, instructions);
  const count = sum(instructions.map((each) => each.count));
  const { latency, execution } = sumOfSums(instructions);
  const covered = unit === "instructions" ? cover(instructions, sources) : undefined;
  return {
    function: name,
    binary,
    unit,
    count,
    latency,
    execution,
    problem,
    cyclesNote,
    covered,
    instructions,
    sources,
  };
}

/** An annotation for each function of that name, the most counted first. */
export async function annotate(
  context: QueryContext,
  filter: ResolvedFilter,
  { name }: { name: string },
  control: Control,
): Promise<Annotation[]> {
  const { functions } = await summarizeTrace(context, {}, passOf(control, 0, 2));
  // A function that is called can still have no samples.
  const unseen = functions.some((row) => row.name === name) ? [] : context.symbols.idsNamed(name);
  const ids = unseen.length ? unseen : functionsNamed(name, functions);
  // Trace counts every block anyway, and would only be slowed by a filter.
  const functionIds =
    context.recording.trace?.kind === "spe"
      ? ids.filter((id) => filter.functionIds?.includes(id) ?? true)
      : filter.functionIds;
  const { sites, unit } = await aggregateSites(
    context,
    { ...filter, functionIds },
    "percentiles",
    passOf(control, 1, 2),
  );
  const annotations: Annotation[] = [];
  for (const id of ids) annotations.push(await annotateOne(context, id, unit, sites));
  return annotations;
}
