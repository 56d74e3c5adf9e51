/** The few things about a selection that are worth saying first. */
import { LEVELS, OPERATIONS } from "./enums.ts";
import { formatCount, formatList, formatShare, plural } from "./format.ts";
import { stackOf } from "./queries/call-tree.ts";
import { type SampleSums, sumOfSums } from "./queries/profile.ts";
import type { FunctionRow, Summary } from "./queries/summary.ts";
import { LEVEL_NAMES, slowestLevel, threadReport } from "./tables.ts";

export type Evidence = { function: string } | { stack: string[] } | { tid: number };

/** `subject` and `claim` make one sentence. */
export interface Insight {
  /** The number that the sentence is about, and what it measures. */
  figure: string;
  measure: string;
  subject: string;
  claim: string;
  evidence: Evidence;
}

/** Below this share, nothing is worth a sentence. */
const NOTABLE = 0.05;
/** Fewer samples than this prove nothing. */
const ENOUGH_SAMPLES = 20;
/** A callee is rare if its caller is called this many times as often. */
const RARE = 10;

function best<Item>(items: Iterable<Item>, score: (item: Item) => number): Item | undefined {
  let found: Item | undefined;
  let most = 0;
  for (const item of items) if (score(item) > most) [found, most] = [item, score(item)];
  return found;
}

function rareAndCostly({ tree, count }: Summary): Insight | undefined {
  if (!tree) return undefined;
  const { calls, parent, total } = tree;
  const node = best(calls.keys(), (n) =>
    calls[n] > 0 && calls[parent[n]] >= RARE * calls[n] ? total[n] : 0,
  );
  if (node === undefined || total[node] < NOTABLE * count) return undefined;
  const stack = stackOf(tree, node);
  return {
    figure: formatShare(total[node] / count),
    measure: "of instructions",
    subject: stack[stack.length - 1],
    claim: `is rare and costly: it runs only ${calls[node] === 1 ? "once" : `${formatCount(calls[node])} times`} in ${plural(calls[parent[node]], "call")} of ${stack[stack.length - 2]}.`,
    evidence: { stack },
  };
}

function hottest({ functions, count, unit }: Summary): Insight | undefined {
  const top = functions.at(0);
  if (!top) return undefined;
  const calls = top.calls ? `, in ${plural(top.calls, "call")}` : "";
  const claim =
    unit === "samples"
      ? `has the most samples: ${formatCount(top.count)}.`
      : `runs the most instructions itself: ${formatCount(top.count)}${calls}.`;
  return {
    figure: formatShare(top.count / count),
    measure: `of ${unit}`,
    subject: top.name,
    claim,
    evidence: { function: top.name },
  };
}

function busiestThread(summary: Summary): Insight | undefined {
  const threads = threadReport(summary).rows;
  const top = threads.at(0);
  if (!top || threads.length < 2 || top.count < (1.5 * summary.count) / threads.length) return undefined;
  const claim = `is the busiest of ${plural(threads.length, "thread")}, with ${formatCount(top.count)} ${summary.unit}.`;
  return {
    figure: formatShare(top.count / summary.count),
    measure: `of ${summary.unit}`,
    subject: `${top.name || "Thread"} (${top.tid})`,
    claim,
    evidence: { tid: top.tid },
  };
}

function* latencyInsights(summary: Summary): Generator<Insight> {
  const all = sumOfSums(summary.functions);
  const rows = summary.functions.filter(
    (row): row is FunctionRow & { sums: SampleSums } => row.sums !== undefined,
  );
  const slowest = best(rows, ({ sums }) => sums.latency);
  if (slowest) {
    const level = slowestLevel(slowest.sums);
    const waits =
      level && level !== "l1" && slowest.sums.latencies[LEVELS.indexOf(level)] > slowest.sums.latency / 3;
    const cause = waits
      ? ` Its loads are held up by ${LEVEL_NAMES[level].replace("Another", "another")}.`
      : "";
    const claim = `waits longest, with ${formatShare(slowest.count / summary.count)} of the samples.${cause}`;
    yield {
      figure: formatShare(slowest.sums.latency / all.latency),
      measure: "of latency",
      subject: slowest.name,
      claim,
      evidence: { function: slowest.name },
    };
  }

  const peer = LEVELS.indexOf("peer");
  if (all.levels[peer] >= ENOUGH_SAMPLES && all.latencies[peer] >= (NOTABLE / 2) * all.latency) {
    const sharers = rows
      .filter(({ sums }) => sums.latencies[peer] >= all.latencies[peer] / 10)
      .sort((a, b) => b.sums.latencies[peer] - a.sums.latencies[peer])
      .map(({ name }) => name);
    const claim = "for data in another core's cache. Threads may be sharing a cache line.";
    if (sharers.length) {
      yield {
        figure: formatShare(all.latencies[peer] / all.latency),
        measure: "of latency",
        subject: formatList(sharers),
        claim: `${sharers.length > 1 ? "wait" : "waits"} ${claim}`,
        evidence: { function: sharers[0] },
      };
    }
  }

  const branches = (sums: SampleSums): number => sums.operations[OPERATIONS.indexOf("branch")];
  const erratic = best(rows, ({ sums }) =>
    sums.mispredicts >= Math.max(ENOUGH_SAMPLES, 2 * NOTABLE * branches(sums)) ? sums.mispredicts : 0,
  );
  if (erratic && branches(erratic.sums)) {
    const claim = `is hard to predict: ${formatCount(erratic.sums.mispredicts)} of its ${formatCount(branches(erratic.sums))} sampled branches went the other way.`;
    yield {
      figure: formatShare(erratic.sums.mispredicts / branches(erratic.sums)),
      measure: "mispredicted",
      subject: erratic.name,
      claim,
      evidence: { function: erratic.name },
    };
  }
}

const MOST_INSIGHTS = 3;

export function insightsOf(summary: Summary): Insight[] {
  const first = summary.unit === "samples" ? [...latencyInsights(summary)] : [rareAndCostly(summary)];
  const insights = [...first, hottest(summary), busiestThread(summary)].filter(
    (insight) => insight !== undefined,
  );
  return insights
    .filter(({ subject }, n) => insights.findIndex((other) => other.subject === subject) === n)
    .slice(0, MOST_INSIGHTS);
}
