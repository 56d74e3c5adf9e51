/** The summary of one event's ordinary samples, with the tree of their call chains. */
import { earlier, getOrAdd, later, sum } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import { formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import { toColumns } from "../../core/columns.ts";
import { FOREVER } from "../../core/enums.ts";
import { createInflater } from "../../core/inflater.ts";
import type { Locator } from "../../core/module.ts";
import type { SampledEvent } from "../../perf/event-names.ts";
import type { Recording } from "../../perf/recording.ts";
import { type Frame, type PerfSample, streamSamples } from "../../perf/samples.ts";
import type { QueryContext } from "../context.ts";
import { decoderSetup } from "../decode/setup.ts";
import { type ResolvedFilter, selectsAll } from "../filters/filter.ts";
import { ChainTree } from "../stacks/call-tree.ts";
import { ActivityByThreadAndCpu } from "./activity.ts";
import { byWeight, type FunctionRow, type Summary, withTotals } from "./summary.ts";
import { binned } from "./timeline.ts";

const GUEST_IMAGE = 2;

/** `cycles` also names `cycles:u` and `cpu/cycles/`, if only one event has such a name. */
export function eventNamed({ sampled }: Recording, name: string): SampledEvent | undefined {
  const alike = sampled.filter((event) =>
    [event.name, ...event.name.split(/[:/]/)].some((part) => part.toLowerCase() === name.toLowerCase()),
  );
  return sampled.find((event) => event.name === name) ?? (alike.length === 1 ? alike[0] : undefined);
}

/** Without a name, it is the first event, unless there is trace. */
export function sampledEventOf(recording: Recording, name: string | undefined): SampledEvent | undefined {
  if (name === undefined) return recording.segments.length ? undefined : recording.sampled.at(0);
  const event = eventNamed(recording, name);
  if (event) return event;
  const names = formatList(
    recording.sampled.map((each) => each.name),
    12,
  );
  throw new InputError(
    `This capture has no samples of one event named ${name}.`,
    names ? `It has ${names}.` : "Leave the event out.",
  );
}

type Timed = PerfSample & { time: bigint };

function passes(
  { cpus, pids, tids, times, els }: ResolvedFilter,
  { cpu, pid, tid, time, frames }: Timed,
): boolean {
  const among = (list: readonly number[] | undefined, id: number): boolean =>
    !list?.length || list.includes(id);
  return (
    among(cpus, cpu) &&
    among(pids, pid) &&
    among(tids, tid) &&
    (!els?.length || els.some((level) => level > 0 === (frames[0].place !== "user"))) &&
    (!times?.length || times.some(({ from, until }) => time >= from && time < until))
  );
}

class Gatherer {
  readonly counts = new Map<number, { count: number; period: number }>();
  readonly lanes: ActivityByThreadAndCpu;
  readonly chains = new ChainTree();
  first = FOREVER;
  last = 0n;
  /** By image, then by offset. */
  private readonly functions = new Map<number, Map<number, number>>();

  constructor(
    private readonly context: QueryContext,
    private readonly locator: Locator,
    private readonly wanted?: ReadonlySet<number>,
  ) {
    this.lanes = new ActivityByThreadAndCpu(context.recording.names);
  }

  /** Returns those that count. */
  async add(samples: Timed[]): Promise<Timed[]> {
    const ids = await this.functionsOf(samples);
    let next = 0;
    return samples.filter((sample) => {
      const stack = ids.slice(next, (next += sample.frames.length));
      if (this.wanted?.has(stack[0]) === false) return false;
      const { cpu, pid, tid, time, period } = sample;
      const own = getOrAdd(this.counts, stack[0], () => ({ count: 0, period: 0 }));
      own.count++;
      own.period += period;
      this.chains.add(stack, period);
      this.lanes.add(cpu, pid, tid, { count: 1, period });
      [this.first, this.last] = [earlier(this.first, time), later(this.last, time)];
      return true;
    });
  }

  private async functionsOf(samples: Timed[]): Promise<number[]> {
    const { symbols, sampledImages } = this.context;
    const frames: Frame[] = [];
    const columns = {
      pid: [] as number[],
      tid: [] as number[],
      time: [] as bigint[],
      address: [] as bigint[],
      inKernel: [] as number[],
    };
    for (const { pid, tid, time, frames: own } of samples) {
      for (const frame of own) {
        frames.push(frame);
        columns.pid.push(pid);
        columns.tid.push(tid);
        columns.time.push(time);
        columns.address.push(frame.isReturn ? frame.address - 1n : frame.address);
        columns.inKernel.push(Number(frame.place === "kernel"));
      }
    }
    const { image, offset } = this.locator.locate(columns);
    for (const id of new Set(image)) {
      await symbols.describe(id);
      sampledImages.add(id);
    }
    return frames.map(({ place }, n) => {
      if (place === "guest") return GUEST_IMAGE;
      const known = getOrAdd(this.functions, image[n], () => new Map<number, number>());
      return getOrAdd(known, offset[n], () => symbols.functionAtMapped(image[n], offset[n]));
    });
  }
}

export async function summarizeSamples(
  context: QueryContext,
  event: SampledEvent,
  filter: ResolvedFilter,
  control: Control & { stacks?: boolean },
): Promise<Summary> {
  const { core, recording, symbols, source } = context;
  const [locator, bins] = [new core.Locator(decoderSetup(recording)), new core.Timeline(0)];
  const gatherer = new Gatherer(context, locator, filter.functionIds && new Set(filter.functionIds));
  let batch: Timed[] = [];
  let [seen, isTimed] = [0n, true];
  async function flush(share: number): Promise<void> {
    control.signal?.throwIfAborted();
    control.onProgress?.(share);
    const counted = await gatherer.add(batch);
    bins.add({ ...toColumns(counted, "cpu", "tid", "time"), weight: counted.map(({ period }) => period) });
    batch = [];
  }
  try {
    const options = { zstd: () => createInflater(core, "zstd"), onProgress: flush };
    await streamSamples(source, event.indexes, options, (sample) => {
      isTimed &&= sample.time !== undefined;
      sample.time ??= seen++;
      if (passes(filter, sample as Timed)) batch.push(sample as Timed);
    });
    await flush(1);
    const { counts, lanes, chains, first, last } = gatherer;
    const rows = new Map(
      [...counts].map(([id, own]): [number, FunctionRow] => [id, { ...symbols.nameOf(id), id, ...own }]),
    );
    const tree = control.stacks
      ? withTotals(rows, chains.build(symbols, event.hasPeriods ? event.name : undefined), symbols)
      : undefined;
    const summary: Summary = {
      unit: "samples",
      event: event.name,
      count: sum([...counts.values()].map(({ count }) => count)),
      period: sum([...counts.values()].map(({ period }) => period)),
      functions: [...rows.values()].sort(byWeight),
      ...lanes.build(),
      span: first <= last ? { from: first, until: last + 1n } : undefined,
      timeline: selectsAll(filter)
        ? { axis: isTimed ? "time" : "buffers", coarse: false, ...binned(bins) }
        : undefined,
      tree,
    };
    if (selectsAll(filter)) context.latest.whole = summary;
    return summary;
  } finally {
    locator.delete();
    bins.delete();
  }
}
