/** The instruction that has waited longest for a cache line, without a pass of its own where that can be helped. */
import { compare } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import {
  aggregate,
  aggregateColumns,
  type AggregateRows,
  type QueryContext,
  type ResolvedFilter,
} from "../../engine/index.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import { siteKey } from "../common/sites.ts";
import { addressesOf, type CacheLine, linesOf } from "../memory/cache-lines.ts";

/** With fewer pieces than this there is no forecast, and a second pass is short. */
const FORECAST_EVERY = 32;
const MAX_WATCHED = 20;

/** What a pass has noted of the lines that it was told to watch. */
export interface Watched {
  lineBits: number;
  watchedLines: readonly bigint[];
  lineSites: AggregateRows["lineSites"][];
}

/** The lines that will be worth watching, by a small part of the selection: contended, with `minShare` of the execution latency. */
export async function forecastLines(
  context: QueryContext,
  filter: ResolvedFilter,
  lineBits: number,
  minShare: number,
  { signal }: Control,
): Promise<bigint[]> {
  const ask = { filter, aggregates: { names: ["lines" as const], lineBits }, every: FORECAST_EVERY };
  const { tables, execution } = await aggregateColumns(context, ask, { signal });
  const contended = linesOf(context, tables.lines, minShare * execution).filter(
    ({ sharing }) => sharing !== "none",
  );
  return addressesOf(contended.slice(0, MAX_WATCHED));
}

/** One for each line. It takes a pass unless all have been watched. */
export async function costliestPlaces(
  context: QueryContext,
  filter: ResolvedFilter,
  lines: CacheLine[],
  watched: Watched,
  control: Control,
): Promise<InstructionInfo[]> {
  const [watchedLines, { lineBits }] = [addressesOf(lines), watched];
  const { lineSites } = watchedLines.every((line) => watched.watchedLines.includes(line))
    ? watched
    : await aggregate(context, filter, { names: ["lineSites"], lineBits, watchedLines }, control);
  const places: InstructionInfo[] = [];
  for (const { views } of lines) {
    const sites = new Map<string, AggregateRows["lineSites"]>();
    for (const site of lineSites) {
      if (!views.some(({ space, line }) => space === site.space && line === site.address)) continue;
      const key = siteKey(site.image, site.offset);
      sites.set(key, { ...site, execution: site.execution + (sites.get(key)?.execution ?? 0) });
    }
    const [{ image, offset }] = [...sites.values()].sort(
      (a, b) => b.execution - a.execution || a.image - b.image || compare(a.offset, b.offset),
    );
    places.push(await context.code.placeOf(image, offset));
  }
  return places;
}
