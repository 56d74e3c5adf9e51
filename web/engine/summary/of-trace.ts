// Makes the summary of CoreSight trace or SPE samples, which workers decode in pieces. While that goes on,
// the caller is given partial summaries, so that the page can show something at once.
//
// A summary has the counts by function, thread and CPU. A piece is the few megabytes of trace that one worker
// decodes on its own.

import { deleteWhenCollected } from "../../core/module.ts";
import type { StackJoiner } from "../../core/replay-types.ts";
import { type ResolvedFilter, selectsAll } from "../filter.ts";
import { ThreadStacks } from "../stacks/stacks.ts";
import { SummaryBuilder } from "./builder.ts";
import type { SummaryContext } from "./context.ts";
import type { Summary, SummaryOptions } from "./summary.ts";
import { TimelineBuilder } from "./timeline.ts";

/**
 * The interval between partial summaries starts at the minimum and doubles up to the maximum, since drawing
 * them slows decoding.
 */
const MIN_INTERVAL_MS = 250;
const MAX_INTERVAL_MS = 1000;
/** The interval is also at least this many times as long as making the last partial summary took. */
const MIN_INTERVAL_FACTOR = 9;
/** The first partial summary waits at most this long for more of the cached pieces. */
const MAX_WAIT_FOR_CACHED_MS = 60;
/**
 * A trace of at most this many pieces is decoded so soon that an early partial summary would only flicker.
 */
const MAX_PIECES_OF_SHORT_TRACE = 4;

function isShort({ scanner }: SummaryContext): boolean {
  return scanner.pieces.length <= MAX_PIECES_OF_SHORT_TRACE;
}

/** Decides when the next partial summary is due. */
class PartialSchedule {
  private readonly startedAt = performance.now();
  private dueAt: number;
  private intervalMs = MIN_INTERVAL_MS;

  constructor(isFirstDelayed: boolean) {
    this.dueAt = isFirstDelayed ? this.startedAt + MIN_INTERVAL_MS : 0;
  }

  runIfDue(isNextPieceReady: boolean, sendPartial: () => void): void {
    const before = performance.now();
    if (before < this.dueAt) return;
    if (isNextPieceReady && before < this.startedAt + MAX_WAIT_FOR_CACHED_MS) return;
    sendPartial();
    const after = performance.now();
    this.dueAt = after + Math.max(this.intervalMs, MIN_INTERVAL_FACTOR * (after - before));
    this.intervalMs = Math.min(2 * this.intervalMs, MAX_INTERVAL_MS);
  }
}

/** Makes one pass. If it is given `stacks`, it fills them, and the summary has a call tree. */
async function summarizePieces(
  context: SummaryContext,
  filter: ResolvedFilter,
  options: SummaryOptions,
  stacks?: ThreadStacks,
): Promise<Summary> {
  const { core, recording, scanner } = context;
  const isUnfiltered = selectsAll(filter);
  const needsTimeline = isUnfiltered && options.timeline !== false;
  const timeline = needsTimeline ? new TimelineBuilder(core, recording, scanner.source) : undefined;
  const builder = new SummaryBuilder(context, timeline, stacks);
  const schedule = new PartialSchedule(isShort(context));
  // Stacks and the timeline need the pieces in their order. Mere counts can take the cached pieces first.
  const scan = { filter, stacks: Boolean(stacks), timeline: needsTimeline, inAnyOrder: !stacks && !timeline };
  try {
    for await (const { piece, result, counted, isNextReady } of scanner.scan(scan, options)) {
      // A piece outside the filter is not `counted`. It is visited only to follow the stacks through it.
      if (counted) builder.add(result);
      // Only instruction trace has slices (runs of one thread on one CPU), and with them stacks.
      if ("slices" in result) stacks?.add(piece, result, counted);
      // A partial count of zero for a selection would be taken for the answer.
      const isWorthShowing = counted && (isUnfiltered || !builder.isEmpty);
      if (options.onPartial && isWorthShowing) {
        schedule.runIfDue(isNextReady, () => options.onPartial?.(builder.build(/* isFinal */ false)));
      }
    }
    stacks?.finish();
    const summary = builder.build(/* isFinal */ true);
    if (isUnfiltered) context.seen.wholeSummary = summary;
    return summary;
  } finally {
    timeline?.close();
  }
}

/**
 * The summary of all of an instruction trace, and the object in the C++ core that has followed its call
 * stacks.
 */
export interface FollowedStacks {
  summary: Summary;
  joiner: StackJoiner;
}

/**
 * Follows the call stacks through the whole trace, once. The summary and all queries about calls share that
 * pass.
 */
export function followAllStacks(context: SummaryContext, options: SummaryOptions): Promise<FollowedStacks> {
  return context.memo.get(
    ["followedStacks", /* capacity */ 1],
    /* key */ 0,
    options,
    async (sharedControl) => {
      const stacks = new ThreadStacks(context);
      // Queries share the joiner, so it is freed only when `followed` is garbage. That very object must be
      // returned.
      const followed = deleteWhenCollected({ joiner: stacks.joiner }, stacks.joiner);
      const summary = await summarizePieces(
        context,
        /* filter */ {},
        { ...options, ...sharedControl, timeline: true },
        stacks,
      );
      followed.joiner.finish();
      return Object.assign(followed, { summary });
    },
  );
}

/** Returns the first partial summary that has any count, without stacks, and stops decoding there. */
async function previewSelection(
  context: SummaryContext,
  filter: ResolvedFilter,
  callerSignal?: AbortSignal,
): Promise<Summary> {
  const stop = new AbortController();
  const signal = callerSignal ? AbortSignal.any([stop.signal, callerSignal]) : stop.signal;
  let preview: Summary | undefined;
  function onPartial(partial: Summary): void {
    if (partial.count === 0) return;
    preview = partial;
    stop.abort();
  }
  try {
    return await summarizePieces(context, filter, { signal, onPartial });
  } catch (error) {
    // The error is then the abort that `onPartial` has caused.
    if (preview) return preview;
    throw error;
  }
}

/**
 * The stacks must be followed from the start of the trace before a selection has any count. So the caller is
 * first given a preview without them, and after that only the partial summaries that have got further.
 */
async function summarizeSelectionWithStacks(
  context: SummaryContext,
  filter: ResolvedFilter,
  options: SummaryOptions,
): Promise<Summary> {
  let passOptions = options;
  if (options.onPartial && !isShort(context)) {
    const preview = await previewSelection(context, filter, options.signal);
    options.onPartial(preview);
    passOptions = {
      ...options,
      onPartial(partial) {
        if (partial.count >= preview.count) options.onPartial?.(partial);
      },
    };
  }
  const stacks = new ThreadStacks(context);
  try {
    return await summarizePieces(context, filter, passOptions, stacks);
  } finally {
    stacks.close();
  }
}

export async function summarizeTrace(
  context: SummaryContext,
  filter: ResolvedFilter,
  options: SummaryOptions,
): Promise<Summary> {
  if (!options.stacks || !context.scanner.source.has.stacks) return summarizePieces(context, filter, options);
  if (!selectsAll(filter)) return summarizeSelectionWithStacks(context, filter, options);
  return (await followAllStacks(context, options)).summary;
}
