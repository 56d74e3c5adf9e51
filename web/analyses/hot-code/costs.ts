/** What each instruction cost, with its function and its lines: what profiles are exported and compared from. */
import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { SourceFrame } from "../../core/inspector.ts";
import { sumOfSquares } from "../../core/sums.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { inFileOrder } from "../../symbols/code.ts";
import { histogramOf } from "../common/site-histograms.ts";
import { aggregateSites } from "../common/sites.ts";

export interface Cost {
  /** Instructions, SPE samples, or the period of ordinary samples; and the sum of the squares of its terms. */
  count: number;
  countSquares: number;
  /** Of SPE samples, in cycles: the sums of their total and execution latencies, and of the squares of those. */
  latency: number;
  latencySquares: number;
  execution: number;
  executionSquares: number;
}

export interface SiteCost extends Cost {
  /** Its function. */
  id: number;
  address: bigint;
  /** Innermost first. */
  frames: SourceFrame[];
  /** Where its function begins. */
  entry?: SourceFrame;
}

/** Without `lines`, no DWARF is read. */
export async function costs(
  context: QueryContext,
  filter: ResolvedFilter,
  { lines }: { lines?: boolean },
  control: Control,
): Promise<SiteCost[]> {
  const { code, symbols } = context;
  const { sites } = await aggregateSites(context, filter, "percentiles", control);
  const entries = new Map<number, Promise<SourceFrame | undefined>>();
  const entryOf = async (id: number): Promise<SourceFrame | undefined> => {
    const { image, address } = symbols.nameOf(symbols.frameOf(id));
    const start =
      address === undefined
        ? undefined
        : symbols.offsetsOf(image, { from: address, until: address + 1n }).at(0);
    return start && (await code.framesOf(image, start.from)).at(-1);
  };
  const rows: SiteCost[] = [];
  for (const site of [...sites.values()].sort(inFileOrder)) {
    control.signal?.throwIfAborted();
    const { image, offset, count, sums } = site;
    if (!count) continue;
    const id = symbols.functionAt(image, offset);
    rows.push({
      id,
      address: symbols.addressOf(image, offset),
      frames: lines ? await code.framesOf(image, offset) : [],
      entry: lines ? await getOrAdd(entries, id, () => entryOf(id)) : undefined,
      count,
      countSquares: count,
      latency: sums?.latency ?? 0,
      latencySquares: sumOfSquares(histogramOf([site], "total")),
      execution: sums?.execution ?? 0,
      executionSquares: sumOfSquares(histogramOf([site], "execution")),
    });
  }
  return rows;
}
