// Makes the summary (the counts by function, thread and CPU) of one event's ordinary samples, which are
// PERF_RECORD_SAMPLEs, with the tree of their call chains. The samples are not kept: each summary reads them
// from the file again, on this thread. A sample's period is the number of events that it stands for.
//
// The `Locator` of our C++ core turns a sampled address into an image (a mapped binary or anonymous region)
// and an offset in that image.

import { earlier, getOrAdd, later, sum } from "../../base/collections.ts";
import { toColumns } from "../../core/columns.ts";
import { FOREVER, GUEST_IMAGE } from "../../core/enums.ts";
import { createInflater } from "../../core/inflater.ts";
import type { Locator } from "../../core/module.ts";
import type { SampledEvent } from "../../perf/event-names.ts";
import { type CallChainFrame, type PerfSample, streamSamples } from "../../perf/samples.ts";
import { ActivityCounter } from "../counts/activity.ts";
import { decoderSetup } from "../decode/setup.ts";
import { type ResolvedFilter, selectsAll } from "../filter.ts";
import { PERF_SAMPLES } from "../sources/perf-samples.ts";
import { CallChainTreeBuilder } from "../stacks/call-tree.ts";
import type { SummaryContext } from "./context.ts";
import {
  addTotalsWithCallees,
  byWeight,
  type FunctionRow,
  type Summary,
  type SummaryOptions,
} from "./summary.ts";
import { timelineBins } from "./timeline.ts";

/**
 * All code of a virtual machine's guest counts as one function. An image's ID also serves as the function ID
 * of its code without symbols, and `GUEST_IMAGE` is the image that stands for any guest.
 */
const GUEST_FUNCTION_ID = GUEST_IMAGE;

/** A sample that was recorded without a time has its number in the file in place of one. */
type TimedSample = PerfSample & { time: bigint };

function isAllowed(allowed: readonly number[] | undefined, id: number): boolean {
  return !allowed?.length || allowed.includes(id);
}

/** Applies the filter except for its functions, which are known only once the address is looked up. */
function passesFilter({ cpus, pids, tids, times, els }: ResolvedFilter, sample: TimedSample): boolean {
  if (!isAllowed(cpus, sample.cpu) || !isAllowed(pids, sample.pid) || !isAllowed(tids, sample.tid))
    return false;
  if (els?.length) {
    // A sample tells only user mode, which is EL0, from all other exception levels.
    const isUser = sample.frames[0].cpuMode === "user";
    if (!els.some((level) => (level === 0) === isUser)) return false;
  }
  return !times?.length || times.some(({ from, until }) => sample.time >= from && sample.time < until);
}

class SampleCounter {
  readonly byFunctionId = new Map<number, { count: number; period: number }>();
  readonly activity: ActivityCounter;
  readonly chains = new CallChainTreeBuilder();
  firstTime = FOREVER;
  lastTime = 0n;
  /** The IDs of the functions that have been looked up, by binary and then by offset in it. */
  private readonly functionIds = new Map<number, Map<number, number>>();

  /** If there are `wantedFunctions`, a sample counts only if it fell into one of them. */
  constructor(
    private readonly context: SummaryContext,
    private readonly locator: Locator,
    private readonly wantedFunctions?: ReadonlySet<number>,
  ) {
    this.activity = new ActivityCounter(context.recording.names);
  }

  /** Returns the samples that were counted. */
  async add(samples: TimedSample[]): Promise<TimedSample[]> {
    const functionIds = await this.functionIdsOfFrames(samples);
    const counted: TimedSample[] = [];
    let firstFrame = 0;
    for (const sample of samples) {
      const { cpu, pid, tid, time, period, frames } = sample;
      const chain = functionIds.slice(firstFrame, firstFrame + frames.length);
      firstFrame += frames.length;
      const leaf = chain[0];
      if (this.wantedFunctions && !this.wantedFunctions.has(leaf)) continue;

      const counts = getOrAdd(this.byFunctionId, leaf, () => ({ count: 0, period: 0 }));
      counts.count++;
      counts.period += period;
      this.chains.add(chain, period);
      this.activity.add(cpu, pid, tid, { count: 1, period });
      this.firstTime = earlier(this.firstTime, time);
      this.lastTime = later(this.lastTime, time);
      counted.push(sample);
    }
    return counted;
  }

  /** Returns one ID for each frame of each sample, in one list. */
  private async functionIdsOfFrames(samples: TimedSample[]): Promise<number[]> {
    const { symbols, seen } = this.context;
    const frames: CallChainFrame[] = [];
    const columns = {
      pid: [] as number[],
      tid: [] as number[],
      time: [] as bigint[],
      address: [] as bigint[],
      inKernel: [] as number[],
    };
    for (const sample of samples) {
      for (const frame of sample.frames) {
        frames.push(frame);
        columns.pid.push(sample.pid);
        columns.tid.push(sample.tid);
        columns.time.push(sample.time);
        // A return address follows its call, and can be the first address of the next function.
        columns.address.push(frame.isReturn ? frame.address - 1n : frame.address);
        columns.inKernel.push(Number(frame.cpuMode === "kernel"));
      }
    }
    const { image, offset } = this.locator.locate(columns);
    for (const imageId of new Set(image)) {
      // This loads the image's symbols, which the look-ups below need.
      await symbols.describe(imageId);
      seen.sampledImages.add(imageId);
    }
    return frames.map((frame, n) => {
      if (frame.cpuMode === "guest") return GUEST_FUNCTION_ID;
      const byOffset = getOrAdd(this.functionIds, image[n], () => new Map<number, number>());
      return getOrAdd(byOffset, offset[n], () => symbols.functionAtMappedOffset(image[n], offset[n]));
    });
  }
}

function buildSummary(
  { symbols }: SummaryContext,
  event: SampledEvent,
  counter: SampleCounter,
  needsTree = false,
): Summary {
  const { byFunctionId, firstTime, lastTime } = counter;
  const rows = new Map<number, FunctionRow>();
  for (const [id, counts] of byFunctionId) rows.set(id, { ...symbols.nameOf(id), id, ...counts });
  const calls = needsTree
    ? counter.chains.build(symbols, event.hasPeriods ? event.name : undefined)
    : undefined;
  if (calls) addTotalsWithCallees(rows, calls, symbols);
  return {
    unit: PERF_SAMPLES.unit,
    has: PERF_SAMPLES.has,
    event: event.name,
    count: sum([...byFunctionId.values()].map(({ count }) => count)),
    period: sum([...byFunctionId.values()].map(({ period }) => period)),
    functions: [...rows.values()].sort(byWeight),
    ...counter.activity.lists(),
    span: firstTime <= lastTime ? { from: firstTime, until: lastTime + 1n } : undefined,
    tree: calls?.tree,
  };
}

export async function summarizePerfSamples(
  context: SummaryContext,
  event: SampledEvent,
  filter: ResolvedFilter,
  options: SummaryOptions,
): Promise<Summary> {
  const { core, recording, fileBytes } = context;
  const locator = new core.Locator(decoderSetup(recording));
  const bins = new core.Timeline(/* minShift */ 0);
  const counter = new SampleCounter(context, locator, filter.functionIds && new Set(filter.functionIds));
  // Addresses are looked up in the C++ core a batch at a time, whenever reading reports its progress.
  let batch: TimedSample[] = [];
  let untimedSamples = 0n;

  function collect(sample: PerfSample): void {
    if (sample.time === undefined) {
      sample.time = untimedSamples;
      untimedSamples++;
    }
    if (passesFilter(filter, sample as TimedSample)) batch.push(sample as TimedSample);
  }

  async function countBatch(progress: number): Promise<void> {
    options.signal?.throwIfAborted();
    options.onProgress?.(progress);
    const counted = await counter.add(batch);
    bins.add({ ...toColumns(counted, "cpu", "tid", "time"), weight: counted.map(({ period }) => period) });
    batch = [];
  }

  try {
    const reading = { zstd: () => createInflater(core, "zstd"), onProgress: countBatch };
    await streamSamples(fileBytes, event.indexes, reading, collect);
    await countBatch(/* progress */ 1);
    const summary = buildSummary(context, event, counter, options.stacks);
    if (selectsAll(filter)) {
      summary.timeline = {
        // "buffers" is the axis for data that has only an order, and no times.
        axis: untimedSamples ? "buffers" : "time",
        isCoarse: false,
        ...timelineBins(bins),
      };
      context.seen.wholeSummary = summary;
    }
    return summary;
  } finally {
    locator.delete();
    bins.delete();
  }
}
