import { toColumns } from "./columns.ts";
import type { Selection } from "./core.ts";

/** Half-open. */
export interface Interval<Position = bigint> {
  from: Position;
  until: Position;
}

/** What a query counts. An absent or empty list lets everything through. */
export interface Filter {
  cpus?: readonly number[];
  pids?: readonly number[];
  tids?: readonly number[];
  /** Nanoseconds on perf's clock. */
  times?: readonly Interval[];
  /** For instruction trace without time: positions on the timeline's axis. */
  instructions?: Interval<number>;
  /** For samples: the names of functions. */
  functions?: readonly string[];
}

/** A filter whose functions have been looked up. */
export interface ResolvedFilter extends Omit<Filter, "functions"> {
  functionIds?: readonly number[];
}

/** One CPU's instructions in one span of a piece, counted from the span's start. */
export interface InstructionWindow extends Interval<number> {
  span: number;
  cpu: number;
}

const NO_FUNCTION = 0xffffffff;

export function selectsAll({ cpus, pids, tids, times, instructions, functionIds }: ResolvedFilter): boolean {
  return !cpus?.length && !pids?.length && !tids?.length && !times?.length && !instructions && !functionIds;
}

export function toSelection(filter: ResolvedFilter, windows: readonly InstructionWindow[]): Selection {
  return {
    cpus: filter.cpus ?? [],
    pids: filter.pids ?? [],
    tids: filter.tids ?? [],
    times: toColumns(filter.times ?? [], "from", "until"),
    functions: filter.functionIds ? [...filter.functionIds, NO_FUNCTION].sort((a, b) => a - b) : [],
    byInstructions: filter.instructions !== undefined,
    windows: toColumns(windows, "span", "cpu", "from", "until"),
  };
}
