/** Counts for each instruction. */
import { compare, getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { EXITS } from "../../core/enums.ts";
import { addSums, type Percentiles, percentilesOf, toSums } from "../../core/sums.ts";
import {
  aggregateColumns,
  type AggregateRows,
  asRows,
  type Counted,
  type QueryContext,
  type ResolvedFilter,
  type SampleTotals,
} from "../../engine/index.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import {
  type Buckets,
  bucketsBySite,
  histogramOf,
  LATENCY_PARTS,
  type LatencyPart,
} from "./site-histograms.ts";

export interface Measured extends Counted {
  percentiles?: Record<LatencyPart, Percentiles>;
  /** Of trace with cycle counts: its share of them, and the executions that those cover. */
  cycles?: number;
  timed?: number;
}

/** An instruction that ran or was sampled. */
export interface Site extends Measured {
  image: number;
  offset: bigint;
  /** Of a branch. */
  taken?: number;
  traits?: number;
  buckets?: Buckets;
}

export interface Totals extends SampleTotals {
  unit: "instructions" | "samples";
  /** Of ordinary samples. */
  event?: string;
  period?: number;
}

export type InstructionRow = InstructionInfo & Measured;

export const siteKey = (image: number, offset: bigint): string => `${image} ${offset}`;

function addBlock(
  sites: Map<string, Site>,
  { image, offset, size, instructions, exit, runs, taken, cycles, timedRuns }: AggregateRows["blocks"],
): void {
  for (let n = 0; n < instructions; n++) {
    // Only Thumb code has instructions of two sizes. Its blocks are spread evenly.
    const at = offset + BigInt(2 * Math.floor((n * size) / instructions / 2));
    const site = getOrAdd(sites, siteKey(image, at), (): Site => ({ image, offset: at, count: 0 }));
    site.count += runs;
    if (timedRuns)
      Object.assign(site, {
        cycles: (site.cycles ?? 0) + cycles / instructions,
        timed: (site.timed ?? 0) + timedRuns,
      });
    if (n === instructions - 1 && EXITS[exit] !== "none" && EXITS[exit] !== "barrier")
      site.taken = (site.taken ?? 0) + taken;
  }
}

export function sampledSite({ image, offset, traits, sums: values }: AggregateRows["sites"]): Site {
  const sums = toSums(values);
  return {
    image,
    offset,
    traits,
    sums,
    count: sums.samples,
    taken: sums.branches ? Math.max(0, sums.branches - sums.notTaken) : undefined,
  };
}

/** The sites by `siteKey`, and the targets of indirect branches if they are asked for. */
export async function aggregateSites(
  context: QueryContext,
  filter: ResolvedFilter,
  extra: "percentiles" | "targets",
  control: Control,
): Promise<Totals & { sites: Map<string, Site>; targets: AggregateRows["targets"][] }> {
  const isTrace = context.recording.trace?.kind === "etm";
  const names = [isTrace ? "blocks" : "sites", extra === "targets" ? "targets" : "siteBuckets"] as const;
  const columns = await aggregateColumns(context, { filter, aggregates: { names: [...names] } }, control);
  const {
    count,
    latency,
    execution,
    blocks = [],
    sites: sampled = [],
    targets = [],
  } = asRows(
    columns,
    names.filter((name) => name !== "siteBuckets"),
  );
  const sites = new Map(sampled.map((row) => [siteKey(row.image, row.offset), sampledSite(row)]));
  for (const block of blocks) addBlock(sites, block);
  for (const [image, offset, buckets] of extra === "percentiles"
    ? bucketsBySite(columns.tables.siteBuckets)
    : []) {
    const site = sites.get(siteKey(image, offset));
    if (site) site.buckets = buckets;
  }
  return { unit: isTrace ? "instructions" : "samples", count, latency, execution, sites, targets };
}

/** What several sites add up to. */
export function measure(sites: readonly Site[]): Measured {
  const measured: Measured = { count: 0 };
  for (const { count, sums, cycles, timed = 0 } of sites) {
    measured.count += count;
    if (sums) measured.sums = sites.length === 1 ? sums : addSums(measured.sums ?? toSums(), sums);
    if (cycles !== undefined)
      Object.assign(measured, {
        cycles: (measured.cycles ?? 0) + cycles,
        timed: (measured.timed ?? 0) + timed,
      });
  }
  if (!sites.some(({ buckets }) => buckets)) return measured;
  const [total, issue, translation, rest, execution] = LATENCY_PARTS.map((part) =>
    percentilesOf(histogramOf(sites, part)),
  );
  measured.percentiles = { total, issue, translation, rest, execution };
  return measured;
}

export type Located = Pick<InstructionInfo, "binary" | "address">;

/** Enough to sort by, at a fraction of the cost of a `InstructionInfo`. */
export function locate({ symbols }: QueryContext, { image, offset }: Site): Located {
  return { binary: symbols.binaryName(image), address: symbols.addressOf(image, offset) };
}

export const byPlace = (a: Located, b: Located): number =>
  compare(a.binary, b.binary) || compare(a.address, b.address);
