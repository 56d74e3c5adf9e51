// Finds the instruction that waited longest for each contended cache line, which the insight about that line
// names. The C++ decoder counts by instruction only for the lines that it is told to watch, and those are not
// known before a pass. So a quick pass over a small part of the samples predicts them, and a second full pass
// follows only if it missed one.
//
// A site is one instruction, known by its image and its offset in that file. An image is a mapped binary,
// which `image` gives as a numeric ID.

import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { AggregateRows } from "../../core/module.ts";
import { aggregate, aggregateColumns, type QueryContext, type ResolvedFilter } from "../../engine/index.ts";
import { inFileOrder, type InstructionInfo } from "../../symbols/code-reader.ts";
import { siteKey } from "../common/sites.ts";
import { type CacheLine, rankCacheLines, virtualAddresses } from "../memory/cache-lines.ts";

/**
 * The prediction reads one in this many pieces (a piece is the few megabytes of trace that one worker
 * decodes). With fewer pieces there is no prediction, and a second pass is short.
 */
const PREDICTION_STRIDE = 32;
const MAX_WATCHED_LINES = 20;

/** One thread's accesses to one watched line with one instruction. */
type LineSite = AggregateRows["lineSites"];

/** What a pass has counted for the lines that it was told to watch. */
export interface WatchedLines {
  /** The base-2 logarithm of the size of a line. */
  lineBits: number;
  addresses: readonly bigint[];
  sites: LineSite[];
}

/**
 * Returns the addresses of the lines that are likely to be contended with `minShare` of the execution
 * latency.
 */
export async function predictContendedLines(
  context: QueryContext,
  filter: ResolvedFilter,
  lineBits: number,
  minShare: number,
  { signal }: Control,
): Promise<bigint[]> {
  const { tables, execution } = await aggregateColumns(
    context,
    { filter, aggregates: { names: ["lines"], lineBits }, every: PREDICTION_STRIDE },
    { signal },
  );
  const costly = rankCacheLines(context, tables.lines, minShare * execution);
  const contended = costly.filter(({ sharing }) => sharing !== "none");
  return virtualAddresses(contended.slice(0, MAX_WATCHED_LINES));
}

/** Returns the instruction with the most execution latency on one line, over all threads. */
function costliestSite({ virtualLines }: CacheLine, sites: LineSite[]): LineSite {
  const byInstruction = new Map<string, LineSite>();
  for (const site of sites) {
    if (!virtualLines.some(({ space, line }) => space === site.space && line === site.address)) continue;
    const total = getOrAdd(byInstruction, siteKey(site.image, site.offset), () => ({
      ...site,
      execution: 0,
    }));
    total.execution += site.execution;
  }
  const [costliest] = [...byInstruction.values()].sort(
    (a, b) => b.execution - a.execution || inFileOrder(a, b),
  );
  return costliest;
}

/** Returns one instruction for each of the lines. It makes a pass unless all of them were watched. */
export async function findCostliestInstructions(
  context: QueryContext,
  filter: ResolvedFilter,
  lines: CacheLine[],
  watched: WatchedLines,
  control: Control,
): Promise<InstructionInfo[]> {
  const addresses = virtualAddresses(lines);
  let { sites } = watched;
  if (!addresses.every((address) => watched.addresses.includes(address))) {
    const settings = { lineBits: watched.lineBits, watchedLines: addresses };
    const pass = await aggregate(context, filter, { names: ["lineSites"], ...settings }, control);
    sites = pass.lineSites;
  }
  const instructions: InstructionInfo[] = [];
  for (const line of lines) {
    const { image, offset } = costliestSite(line, sites);
    instructions.push(await context.code.describeInstruction(image, offset));
  }
  return instructions;
}
