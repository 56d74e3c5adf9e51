import { compare, earlier, getOrAdd, later, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { Interval } from "../../base/interval.ts";
import { FOREVER } from "../../core/enums.ts";
import { isEtm, type PieceResult } from "../../core/module.ts";
import { addSums, toSums } from "../../core/sums.ts";
import type { FunctionName, Symbols } from "../../symbols/symbols.ts";
import type { QueryContext } from "../context.ts";
import { type Times, timesOf } from "../decode/times.ts";
import { type ResolvedFilter, selectsAll } from "../filters/filter.ts";
import { type CallTree, callTreeOf, totalsByFunction } from "../stacks/call-tree.ts";
import type { Stacks } from "../stacks/stacks.ts";
import { type Activity, type ActivityAmounts, ActivityByThreadAndCpu } from "./activity.ts";
import { type Counted, heaviestFirst, Profile, weightOf } from "./profile.ts";
import { type Timeline, TimelineBuilder } from "./timeline.ts";

export interface FunctionRow extends FunctionName, Counted {
  id: number;
  /** With a call tree: instructions with those of the callees, and the calls that the trace shows. */
  total?: number;
  calls?: number;
  /** Of ordinary samples: the period with that of the callees. `total` counts the samples. */
  totalPeriod?: number;
}

export interface Summary {
  unit: "instructions" | "samples";
  /** Of ordinary samples, which have no latency. */
  event?: string;
  count: number;
  /** Of ordinary samples: the sum of their periods. */
  period?: number;
  /** SPE samples of operations that did not retire. They are in no other count. */
  speculative?: number;
  /** The heaviest first. */
  functions: FunctionRow[];
  threads: Activity[];
  cpus: Activity[];
  /** From the first counted instruction or sample to the last. */
  span?: Interval;
  /** Only without a filter. */
  timeline?: Timeline;
  tree?: CallTree;
}

export interface SummaryOptions extends Control {
  /** Whether to build the call tree of instruction trace. */
  stacks?: boolean;
  /** False saves the work for one. */
  timeline?: boolean;
  /** Called now and then with the summary so far, which may lack its least counted functions. */
  onPartial?(summary: Summary): void;
}

/** Partial summaries come ever further apart, since drawing them slows decoding. They take at most a tenth of the time. */
const [PARTIAL_MS, LONGEST_PARTIAL_MS] = [250, 1000];
/** For so long, the first one waits for the pieces that need no decoding. */
const AT_HAND_MS = 60;
/** Naming and sorting more would hold up the rest. */
const PARTIAL_FUNCTIONS = 4000;
/** With more than these, the first partial summary comes sooner. */
const FEW_PIECES = 4;

export const byWeight = (a: FunctionRow, b: FunctionRow): number =>
  heaviestFirst(a, b) ||
  compare(a.name, b.name) ||
  a.image - b.image ||
  compare(a.address ?? 0n, b.address ?? 0n);

/** Gives the rows their counts with callees, and returns the tree. */
export function withTotals(
  rows: Map<number, FunctionRow>,
  { tree, ids }: { tree: CallTree; ids: number[] },
  symbols: Symbols,
): CallTree {
  const { total, calls } = totalsByFunction(tree);
  const samples = tree.samples && totalsByFunction(tree, tree.samples.count).total;
  ids.forEach((id, n) => {
    if ((samples ?? total)[n] === 0) return;
    Object.assign(
      getOrAdd(rows, id, () => ({ ...symbols.nameOf(id), id, count: 0 })),
      { calls: calls[n] },
      samples
        ? { total: samples[n], totalPeriod: total[n], period: rows.get(id)?.period ?? 0 }
        : { total: total[n] },
    );
  });
  return tree;
}

class SummaryBuilder {
  private readonly profile = new Profile();
  private readonly lanes: ActivityByThreadAndCpu;
  private first = FOREVER;
  private last = 0n;
  private speculative = 0;

  constructor(
    private readonly context: QueryContext,
    private readonly timeline?: TimelineBuilder,
    private readonly stacks?: Stacks,
  ) {
    this.lanes = new ActivityByThreadAndCpu(context.recording.names);
  }

  get isEmpty(): boolean {
    return this.profile.counts.size === 0;
  }

  add(result: PieceResult): void {
    this.timeline?.add(result);
    if (isEtm(result)) {
      const { slices } = result;
      this.profile.addInstructions(result);
      this.addActivity(slices, {
        count: slices.instructions,
        cycles: slices.cycles,
        exceptions: slices.exceptions,
      });
    } else {
      const { threads: lanes } = result;
      this.profile.addSamples(result);
      this.addActivity(lanes, { count: lanes.samples, cycles: lanes.latency, execution: lanes.execution });
      this.speculative += sum(lanes.speculative);
    }
  }

  build(isFinal: boolean): Summary {
    const { symbols, recording } = this.context;
    const rows = new Map<number, FunctionRow>();
    const counts = Float64Array.from(this.profile.counts.values(), ({ count }) => count);
    const weights = Float64Array.from(this.profile.counts.values(), weightOf);
    const least =
      isFinal || weights.length <= PARTIAL_FUNCTIONS ? 0 : weights.sort()[weights.length - PARTIAL_FUNCTIONS];
    let ties = 0;
    for (const [id, counted] of this.profile.counts) {
      const { count, sums, speculative } = counted;
      if (count === 0 && !speculative) continue;
      const weight = weightOf(counted);
      if (!isFinal && (weight < least || (weight === least && ties++ >= PARTIAL_FUNCTIONS))) continue;
      const { name, binary, image, address } = symbols.nameOf(id);
      rows.set(id, {
        name,
        binary,
        image,
        address,
        id,
        count,
        speculative,
        sums: sums && !isFinal ? addSums(toSums(), sums) : sums,
      });
    }
    const tree = this.stacks && withTotals(rows, callTreeOf(this.stacks.joiner, symbols), symbols);
    const functions = [...rows.values()].sort(byWeight);
    const hasTimes = recording.timed || recording.trace?.kind === "spe";
    return {
      unit: recording.trace?.kind === "etm" ? "instructions" : "samples",
      count: sum(counts),
      speculative: this.speculative || undefined,
      functions,
      ...this.lanes.build(),
      span: this.first <= this.last && hasTimes ? { from: this.first, until: this.last + 1n } : undefined,
      timeline: this.timeline?.build(),
      tree,
    };
  }

  private addActivity(
    rows: Record<"cpu" | "pid" | "tid", ArrayLike<number>> & Times<BigUint64Array>,
    {
      count,
      cycles,
      execution,
      exceptions,
    }: Record<"count" | "cycles", ArrayLike<number>> &
      Partial<Record<keyof ActivityAmounts, ArrayLike<number>>>,
  ): void {
    const hasAny = (row: number): boolean => !!(count[row] || cycles[row] || exceptions?.[row]);
    for (let row = 0; row < count.length; row++) {
      if (!hasAny(row)) continue;
      this.lanes.add(rows.cpu[row], rows.pid[row], rows.tid[row], {
        count: count[row],
        cycles: cycles[row],
        execution: execution?.[row],
        exceptions: exceptions?.[row],
      });
    }
    const { first, last } = timesOf(rows, hasAny);
    this.first = earlier(this.first, first);
    this.last = later(this.last, last);
  }
}

/** With `stacks`, which it fills, it has a call tree. */
export async function summarize(
  context: QueryContext,
  filter: ResolvedFilter,
  options: SummaryOptions,
  stacks?: Stacks,
): Promise<Summary> {
  const wantsTimeline = options.timeline !== false;
  const timeline =
    wantsTimeline && selectsAll(filter) ? new TimelineBuilder(context.core, context.recording) : undefined;
  const builder = new SummaryBuilder(context, timeline, stacks);
  const isLong = context.scanner.pieces.length > FEW_PIECES;
  let [nextPartial, pause] = [isLong ? 0 : performance.now() + PARTIAL_MS, PARTIAL_MS];
  const waitsUntil = performance.now() + AT_HAND_MS;
  const ask = { filter, stacks: !!stacks, timeline: !!timeline, inAnyOrder: !stacks && !timeline };
  try {
    for await (const { piece, result, counted, nextIsAtHand } of context.scanner.scan(ask, options)) {
      if (counted) builder.add(result);
      if (isEtm(result)) stacks?.add(piece, result, counted);
      // A partial count of zero would pass for the answer.
      if (builder.isEmpty && !selectsAll(filter)) continue;
      const now = performance.now();
      if (!options.onPartial || !counted || now < nextPartial || (nextIsAtHand && now < waitsUntil)) continue;
      options.onPartial(builder.build(false));
      nextPartial = performance.now() + Math.max(pause, 9 * (performance.now() - now));
      pause = Math.min(2 * pause, LONGEST_PARTIAL_MS);
    }
    stacks?.finish();
    const summary = builder.build(true);
    if (selectsAll(filter)) context.latest.whole = summary;
    return summary;
  } finally {
    timeline?.close();
  }
}

/**
 * Stacks must be followed from the start of the trace before a selection has any count. So a long capture first
 * gives one partial summary without them. Returns its count.
 */
export async function previewSummary(
  context: QueryContext,
  filter: ResolvedFilter,
  options: SummaryOptions,
): Promise<number> {
  if (!options.onPartial || context.scanner.pieces.length <= FEW_PIECES) return 0;
  const enough = new AbortController();
  const signal = AbortSignal.any([enough.signal, ...(options.signal ? [options.signal] : [])]);
  let summary: Summary | undefined;
  const onPartial = (partial: Summary): void => void (partial.count && enough.abort((summary = partial)));
  summary = await summarize(context, filter, { signal, onPartial }).catch((error: unknown) => {
    if (!summary) throw error;
    return summary;
  });
  options.onPartial(summary);
  return summary.count;
}
