/** The pass of the queries about data, which those that are shown together can share. */
import type { Control } from "../../base/control.ts";
import {
  aggregateColumns,
  type AggregateColumns,
  type QueryContext,
  type ResolvedFilter,
} from "../../engine/index.ts";

const ALL = ["latencies", "pages", "data", "nodes", "lines", "extents"] as const;
type Name = (typeof ALL)[number];

export interface DataOptions {
  lineSize?: number;
  pageSize?: number;
  /** Makes one pass serve `memory`, `cacheLines` and `heatMap`, if they are given the same filter and sizes. */
  sharesPass?: boolean;
}

export const [DEFAULT_LINE_SIZE, DEFAULT_PAGE_SIZE] = [64, 4096];

export function aggregateData<Names extends Name>(
  context: QueryContext,
  filter: ResolvedFilter,
  names: Names[],
  { lineSize = DEFAULT_LINE_SIZE, pageSize = DEFAULT_PAGE_SIZE, sharesPass }: DataOptions,
  control: Control,
): Promise<AggregateColumns<Names>> {
  const sizes = {
    lineBits: Math.log2(lineSize),
    pageBits: Math.log2(pageSize),
    blockBits: context.recording.topology.blockBits,
  };
  if (!sharesPass) return aggregateColumns(context, { filter, aggregates: { names, ...sizes } }, control);
  return context.memo.get(["data", 1], [filter, sizes], control, (own) =>
    aggregateColumns(context, { filter, aggregates: { names: [...ALL], ...sizes } }, own),
  );
}
