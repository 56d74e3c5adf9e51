// Finds the instruction that waited longest for each contended cache line, so that the advice about SPE
// samples (query.ts) can name that instruction. The C++ decoder counts by instruction only for the lines that
// it is told to watch, and the contended lines are not known before a pass over the samples. So a quick pass
// over a small part of the samples predicts the lines. The caller's full pass watches the predicted lines,
// and a second full pass follows only if the prediction missed a line.
//
// A site is one instruction, known by `image` (the numeric ID of a mapped binary) and its `offset` in that
// file. `execution` is execution latency: the cycles from issue to completion. A line's `virtualLines` are
// its addresses in each address space (`space`).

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

/** The accesses of all threads to one watched line with one instruction. `address` is that of the line. */
type LineSite = AggregateRows["lineSites"];

/** What a pass has counted for the lines that it was told to watch. */
interface WatchedLines {
  /** The base-2 logarithm of the size of a line. */
  lineBits: number;
  addresses: readonly bigint[];
  sites: LineSite[];
}

/**
 * Returns the addresses of the lines that are probably contended and have at least `minShare`, a fraction, of
 * all execution latency.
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

/** Returns the costliest instruction of each line. It makes another pass unless every line was watched. */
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
  return context.code.describeInstructions(lines.map((line) => costliestSite(line, sites)));
}
