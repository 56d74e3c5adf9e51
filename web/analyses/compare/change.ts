/** What a comparison gives. */
import { formatCount } from "../../base/format.ts";
import type { Level } from "../../core/enums.ts";
import type { CallTree, Capability, Source } from "../../engine/index.ts";

export const COMPARED = ["function", "binary", "source", "level", "stack"] as const;
export type Compared = (typeof COMPARED)[number];

/** The capability that a comparison by each key needs, and the refusal for a source that lacks it. */
const REQUIREMENTS: Partial<Record<Compared, { needs: Capability; refusal(source: Source): string }>> = {
  source: {
    needs: "instructionCounts",
    refusal: ({ holds }) => `${capitalized(holds)} are not counted by source line.`,
  },
  level: { needs: "dataAddresses", refusal: () => "Only SPE samples have memory levels." },
  stack: { needs: "stacks", refusal: ({ holds }) => `${capitalized(holds)} have no call stacks.` },
};

const capitalized = (text: string): string => text[0].toUpperCase() + text.slice(1);

/** Returns the reason if captures of this source cannot be compared by this key. */
export function whyNotBy(source: Source, by: Compared): string | undefined {
  const requirement = REQUIREMENTS[by];
  return requirement && !source.has[requirement.needs] ? requirement.refusal(source) : undefined;
}

export interface Change {
  before: number;
  after: number;
  /** The difference that sampling alone can make. Exact counts have none. */
  noise?: number;
}

/** What a row stands for. */
export interface Subject {
  function?: string;
  binary?: string;
  file?: string;
  /** In the later build, if it ran there. */
  line?: number;
  level?: Level;
  stack?: string[];
}

export interface Changes {
  count: Change;
  /** Of SPE samples, in cycles: the total latency, and that less the wait to issue. */
  latency?: Change;
  execution?: Change;
}

export type ChangeRow = Subject & Changes;

export interface Comparison {
  /** Samples are scaled to `operations` or `events` where the captures say their intervals. */
  unit: "instructions" | "operations" | "events" | "samples";
  by: Compared;
  names: Record<"before" | "after", string>;
  total: Changes;
  /** The greatest change first, and those within noise last. */
  rows: ChangeRow[];
  /** By stack: the later call tree, and for each node what it and its callees were before. */
  flame?: { tree: CallTree; changes: Change[] };
  notes: string[];
}

export const difference = ({ before, after }: Change): number => after - before;
export const isNoise = (change: Change): boolean =>
  change.noise !== undefined && Math.abs(difference(change)) <= change.noise;
export const isChanged = (change: Change): boolean => difference(change) !== 0 && !isNoise(change);
export const trendOf = (change: Change): "grown" | "shrunk" | "steady" =>
  !isChanged(change) ? "steady" : difference(change) > 0 ? "grown" : "shrunk";
/** Infinite for what is new. */
export const growth = (change: Change): number => difference(change) && difference(change) / change.before;

/** Samples are judged by their execution latency, unless only their count has changed. */
export const leading = ({ count, execution }: Changes): Change =>
  execution && (isChanged(execution) || !isChanged(count)) ? execution : count;

export const signed = (value: number, format: (size: number) => string = formatCount): string =>
  `${value > 0 ? "+" : value < 0 ? "-" : ""}${format(Math.abs(value))}`;

export function formatGrowth(change: Change): string {
  if (!change.before && change.after) return "new";
  if (change.before && !change.after) return "gone";
  return signed(100 * growth(change), (percent) => `${percent.toFixed(percent && percent < 0.1 ? 2 : 1)}%`);
}

/** The totals, each with its name for people. */
export function totalsOf({ unit, total }: Comparison): [string, Change][] {
  const count: [string, Change] = [capitalized(unit), total.count];
  return total.execution ? [count, ["Execution latency in cycles", total.execution]] : [count];
}

export function describeTotal([what, change]: [string, Change]): string {
  const { before, after } = change;
  const remark = isNoise(change) ? ", within sampling noise" : "";
  return `${what}: ${formatCount(before)} before, ${formatCount(after)} after (${formatGrowth(change)}${remark}).`;
}

/** The totals that have grown by more than `percent`, and by more than sampling can explain. */
export function regressions(comparison: Comparison, percent: number): [string, Change][] {
  return totalsOf(comparison).filter(
    ([, change]) => isChanged(change) && 100 * difference(change) > percent * change.before,
  );
}
