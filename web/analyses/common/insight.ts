/** The few things about a selection that are worth saying first. Those that take a pass of their own are in
 * queries/sample-insights.ts and calls/insights.ts. */
import { formatCount, formatShare, plural } from "../../base/format.ts";
import { stackOf, type Summary, weightOf } from "../../engine/index.ts";
import type { Call } from "./call.ts";

export type Evidence =
  | { function: string; address?: bigint }
  | { stack: string[] }
  | { tid: number }
  | { line: bigint }
  | { call: Call };

export interface Insight {
  kind: string;
  /** The sentence begins with this, as a percentage, and goes on with `text`. Names are between backticks. */
  share: number;
  /** In place of the percentage. */
  figure?: string;
  text: string;
  /** The next step. */
  advice?: string;
  evidence: Evidence;
}

export const sentenceOf = ({ share, figure = formatShare(share), text }: Insight): string =>
  `${figure} ${text}`;

/** Below this share, nothing is worth a sentence. */
const NOTABLE = 0.05;
/** A callee is rare if its caller is called this many times as often. */
const RARE = 10;

function rareAndCostly({ tree, count }: Summary): Insight | undefined {
  if (!tree) return undefined;
  const { calls, parent, total } = tree;
  const costOf = (n: number): number =>
    calls[n] > 0 && !tree.functions[tree.function[n]].isPause && calls[parent[n]] >= RARE * calls[n]
      ? total[n]
      : 0;
  const node = calls.reduce((best, _, n) => (costOf(n) > costOf(best) ? n : best), 0);
  if (costOf(node) < NOTABLE * count) return undefined;
  const stack = stackOf(tree, node);
  const often = calls[node] === 1 ? "once" : `${formatCount(calls[node])} times`;
  const text = `of instructions are in \`${stack.at(-1)}\`, which runs only ${often} in ${plural(calls[parent[node]], "call")} of \`${stack.at(-2)}\`.`;
  return { kind: "rare-call", share: total[node] / count, text, evidence: { stack } };
}

function hottest({ functions: [top], count, period, unit, event }: Summary): Insight {
  const amount = event ? plural(top.count, "sample") : formatCount(top.count);
  const text = `of ${event ?? unit} are in \`${top.name}\` itself: ${amount}${top.calls ? `, in ${plural(top.calls, "call")}` : ""}.`;
  return {
    kind: "hottest",
    share: weightOf(top) / (period ?? count),
    text,
    evidence: { function: top.name },
  };
}

function busiestThread(summary: Summary): Insight | undefined {
  const { threads, event, unit, count, period } = summary;
  if (threads.length < 2) return undefined;
  const [top] = threads;
  const share = period === undefined ? top.count / count : top.period / period;
  if (share < 1.5 / threads.length) return undefined;
  const text = `of ${event ?? unit} are of \`${top.name || "thread"}\` (${top.tid}), the busiest of ${plural(threads.length, "thread")}.`;
  return { kind: "busiest-thread", share, text, evidence: { tid: top.tid } };
}

export function traceInsights(summary: Summary): Insight[] {
  if ((summary.unit === "samples" && !summary.event) || !summary.count) return [];
  return [rareAndCostly(summary), hottest(summary), busiestThread(summary)].filter(
    (insight) => insight !== undefined,
  );
}

const MAX_INSIGHTS = 5;

/** `later` ones have taken a pass of their own, and say more of a function than one of the `first`. */
export function bestOf(first: Insight[], later: Insight[]): Insight[] {
  const named = new Set(later.map(({ evidence }) => "function" in evidence && evidence.function));
  const others = first.filter(({ evidence }) => !("function" in evidence && named.has(evidence.function)));
  return [...later, ...others].slice(0, MAX_INSIGHTS);
}
