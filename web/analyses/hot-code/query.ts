/** The instructions and source lines that cost most. A large program has a million, so only those that are asked for are described. */
import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { heaviestFirst, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import { inFileOrder } from "../../symbols/code.ts";
import {
  aggregateSites,
  byPlace,
  type InstructionRow,
  locate,
  type Located,
  measure,
  type Measured,
  type Site,
  type Totals,
} from "../common/sites.ts";

export interface SourceRow extends Measured {
  function: string;
  binary: string;
  file?: string;
  line?: number;
  /** Of its most counted instruction. */
  address: bigint;
  addresses: bigint[];
}

type Part = "instructions" | "lines";

export interface HotCode extends Totals {
  instructions: InstructionRow[];
  lines: SourceRow[];
  /** How many more there are, beyond the limit. */
  omitted: Record<Part, number>;
  hasCycles: boolean;
  /** Why some binaries have no source lines. */
  problems: string[];
}

interface Ranked extends Located {
  site: Site;
}

interface Line extends Located, Pick<SourceRow, "function" | "file" | "line" | "count"> {
  execution: number;
  /** The hottest first. */
  members: Ranked[];
}

/** An inlined instruction belongs to its innermost line. Code without lines has a row for each function. */
async function linesOf(
  { code, symbols }: QueryContext,
  ranked: Ranked[],
  { signal }: Control,
): Promise<Line[]> {
  const lines = new Map<string, Line>();
  // Debug data is read fastest in the order of the addresses.
  for (const member of ranked.toSorted((a, b) => inFileOrder(a.site, b.site))) {
    signal?.throwIfAborted();
    const {
      binary,
      address,
      site: { image, offset, count, sums },
    } = member;
    const { name } = symbols.nameOf(symbols.functionAt(image, offset));
    const { file, line } = (await code.framesOf(image, offset)).at(0) ?? {};
    const own = getOrAdd(lines, `${image} ${line} ${file}\0${name}`, () => ({
      function: name,
      binary,
      address,
      file,
      line,
      count: 0,
      execution: 0,
      members: [],
    }));
    own.count += count;
    own.execution += sums?.execution ?? 0;
    own.members.push(member);
  }
  for (const own of lines.values()) own.address = own.members.sort(byHeat)[0].address;
  return [...lines.values()].sort(
    (a, b) =>
      b.execution - a.execution || b.count - a.count || byPlace(a, b) || byHeat(a.members[0], b.members[0]),
  );
}

function byHeat(a: Ranked, b: Ranked): number {
  return heaviestFirst(a.site, b.site) || byPlace(a, b) || a.site.image - b.site.image;
}

function describeLine({ function: name, binary, address, file, line, members }: Line): SourceRow {
  const addresses = members.map((member) => member.address);
  return Object.assign(
    { function: name, binary, address, addresses, file, line },
    measure(members.map(({ site }) => site)),
  );
}

/** With `only`, the other list is left empty. */
export async function hotCode(
  context: QueryContext,
  filter: ResolvedFilter,
  { limit, only }: { limit?: number; only?: Part },
  control: Control,
): Promise<HotCode> {
  const { code, symbols } = context;
  const { sites, unit, count, latency, execution } = await aggregateSites(
    context,
    filter,
    "percentiles",
    control,
  );
  const ranked = [...sites.values()]
    .filter((site) => site.count)
    .map((site): Ranked => {
      const { binary, address } = locate(context, site);
      return { binary, address, site };
    })
    .sort(byHeat);

  const allLines = only === "instructions" ? [] : await linesOf(context, ranked, control);
  const lines = allLines.slice(0, limit).map(describeLine);
  const allInstructions = only === "lines" ? [] : ranked;
  const shown = allInstructions.slice(0, limit).map(({ site }) => site);
  const instructions = (await code.placesOf(shown, control.signal)).map((place, n) =>
    Object.assign(place, measure([shown[n]])),
  );

  const images = new Set(ranked.map(({ site }) => site.image));
  const problems = await Promise.all(
    [...images]
      .filter((image) => symbols.statusOf(image).status === "found")
      .map((image) => code.problemOf(image)),
  );
  return {
    unit,
    count,
    latency,
    execution,
    instructions,
    lines,
    omitted: {
      instructions: allInstructions.length - instructions.length,
      lines: allLines.length - lines.length,
    },
    hasCycles: ranked.some(({ site }) => site.cycles),
    problems: problems.filter((problem) => problem !== undefined),
  };
}
