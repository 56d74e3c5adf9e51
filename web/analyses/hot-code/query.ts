// Ranks instructions and source lines by their cost, for `report --by instruction`, `report --by source` and
// the web page. The cost is the execution latency for SPE samples, and the count for instruction trace. A
// large program has a million sites (instructions that ran or were sampled), so all are ranked, but only the
// sites within the limit are disassembled and get percentiles.
//
// An `image` is the numeric ID of a mapped binary.

import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { heaviestFirst, type QueryContext, type ResolvedFilter, weightOf } from "../../engine/index.ts";
import { inFileOrder } from "../../symbols/code-reader.ts";
import {
  byCodeAddress,
  codeAddress,
  type CodeAddress,
  countSites,
  type InstructionRow,
  type Measured,
  measureSites,
  type Site,
} from "../common/sites.ts";
import type { Totals } from "../common/totals.ts";

export interface SourceRow extends Measured {
  function: string;
  binary: string;
  file?: string;
  line?: number;
  /** The address of the line's costliest instruction. */
  address: bigint;
  /** The addresses of all the line's instructions that were counted, the costliest first. */
  addresses: bigint[];
}

type ListName = "instructions" | "lines";

export interface HotCode extends Totals {
  instructions: InstructionRow[];
  lines: SourceRow[];
  /** The number of rows of each list that lie beyond the limit. */
  omitted: Record<ListName, number>;
  /** Whether a trace has cycle counts for any of the instructions. */
  hasCycles: boolean;
  /** Sentences for the user that say why some binaries have no source lines, or listed instructions no text. */
  problems: string[];
}

interface LocatedSite extends CodeAddress {
  site: Site;
}

/** The sites of one source line in one function, with only the sums by which lines are ranked. */
interface LineGroup extends CodeAddress, Pick<SourceRow, "function" | "file" | "line" | "count"> {
  /** The execution latency of SPE samples, the period of ordinary samples, or else the count. */
  weight: number;
  /** The costliest site comes first. */
  members: LocatedSite[];
}

function costliestSiteFirst(a: LocatedSite, b: LocatedSite): number {
  return heaviestFirst(a.site, b.site) || byCodeAddress(a, b) || a.site.image - b.site.image;
}

function costliestLineFirst(a: LineGroup, b: LineGroup): number {
  return (
    b.weight - a.weight ||
    b.count - a.count ||
    byCodeAddress(a, b) ||
    costliestSiteFirst(a.members[0], b.members[0])
  );
}

function rankSites(context: QueryContext, sites: Iterable<Site>): LocatedSite[] {
  const located: LocatedSite[] = [];
  for (const site of sites) {
    // With ordinary samples of several perf events, `count` is of the event by which sites are ranked. A site
    // that has only samples of the other events is listed too.
    if (!site.count && !site.otherEvents) continue;
    const { binary, address } = codeAddress(context, site);
    located.push({ binary, address, site });
  }
  return located.sort(costliestSiteFirst);
}

/**
 * An inlined instruction belongs to its innermost line. Code without source lines gets one group for each
 * function.
 */
async function rankLines(
  { code, symbols }: QueryContext,
  sites: LocatedSite[],
  { signal }: Control,
): Promise<LineGroup[]> {
  const groups = new Map<string, LineGroup>();
  // DWARF is read fastest in the order of the addresses.
  for (const member of sites.toSorted((a, b) => inFileOrder(a.site, b.site))) {
    signal?.throwIfAborted();
    const { binary, address } = member;
    const { image, offset, count } = member.site;
    const { name } = symbols.nameOf(symbols.functionAt(image, offset));
    const frames = await code.sourceFramesOf(image, offset);
    const { file, line } = frames.at(0) ?? {};
    const group = getOrAdd(groups, `${image} ${line} ${file}\0${name}`, () => ({
      function: name,
      binary,
      address,
      file,
      line,
      count: 0,
      weight: 0,
      members: [],
    }));
    group.count += count;
    group.weight += weightOf(member.site);
    group.members.push(member);
  }
  for (const group of groups.values()) {
    group.members.sort(costliestSiteFirst);
    group.address = group.members[0].address;
  }
  return [...groups.values()].sort(costliestLineFirst);
}

function toSourceRow({ function: name, binary, address, file, line, members }: LineGroup): SourceRow {
  const addresses = members.map((member) => member.address);
  const measured = measureSites(members.map(({ site }) => site));
  return Object.assign({ function: name, binary, address, addresses, file, line }, measured);
}

async function toInstructionRows(
  { code }: QueryContext,
  located: LocatedSite[],
  { signal }: Control,
): Promise<InstructionRow[]> {
  const sites = located.map(({ site }) => site);
  const instructions = await code.describeInstructions(sites, signal);
  return instructions.map((instruction, n) => Object.assign(instruction, measureSites([sites[n]])));
}

/** A system-wide capture has dozens of binaries, so only the problems of the hottest few are spelled out. */
function shortened(problemsByBinary: (string | undefined)[], lacking: string): string[] {
  const MAX_PROBLEMS = 3;
  const problems = [...new Set(problemsByBinary)].filter((problem) => problem !== undefined);
  if (problems.length <= MAX_PROBLEMS + 1) return problems;
  const others = `${problems.length - MAX_PROBLEMS} more binaries lack ${lacking} too.`;
  return [...problems.slice(0, MAX_PROBLEMS), others];
}

/**
 * Says why binaries that were found lack source lines, and why `undisassembled`, the listed instructions that
 * have no text, lack it. Missing binaries are reported elsewhere.
 */
async function findBinaryProblems(
  { code, symbols }: QueryContext,
  sites: LocatedSite[],
  undisassembled: LocatedSite[],
): Promise<string[]> {
  function foundImagesOf(located: LocatedSite[]): number[] {
    const images = new Set(located.filter(({ site }) => site.count).map(({ site }) => site.image));
    return [...images].filter((image) => symbols.statusOf(image).status === "found");
  }
  const ofLines = await Promise.all(foundImagesOf(sites).map((image) => code.linesProblemOf(image)));
  const ofCode = await Promise.all(
    foundImagesOf(undisassembled).map((image) => code.disassemblyProblemOf(image)),
  );
  return [...shortened(ofLines, "source lines"), ...shortened(ofCode, "disassembly")];
}

/** Each list is cut off after `limit` rows. If `only` names one list, the other is left empty. */
export async function hotCode(
  context: QueryContext,
  filter: ResolvedFilter,
  { limit, only }: { limit?: number; only?: ListName },
  control: Control,
): Promise<HotCode> {
  const { sites, totals } = await countSites(context, filter, "siteBuckets", control);
  const ranked = rankSites(context, sites.values());

  const allLines = only === "instructions" ? [] : await rankLines(context, ranked, control);
  const lines = allLines.slice(0, limit).map(toSourceRow);
  const allInstructions = only === "lines" ? [] : ranked;
  const listed = allInstructions.slice(0, limit);
  const instructions = await toInstructionRows(context, listed, control);
  const undisassembled = listed.filter((_, n) => instructions[n].asm === undefined);
  return {
    ...totals,
    instructions,
    lines,
    omitted: {
      instructions: allInstructions.length - instructions.length,
      lines: allLines.length - lines.length,
    },
    hasCycles: ranked.some(({ site }) => site.cycles),
    problems: await findBinaryProblems(context, ranked, undisassembled),
  };
}
