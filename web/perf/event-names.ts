// Lists the events of a capture that have ordinary samples (SAMPLE records, as opposed to SPE samples or
// trace), each with its name and the number of its samples.

import { formatHex } from "../base/format.ts";
import { type Attribute, BranchSample, Sample } from "./event-attr.ts";

export interface SampledEvent extends Pick<Attribute, "period" | "frequency"> {
  name: string;
  /** The number of its SAMPLE records. */
  samples: number;
  /** Whether the capture says how many events each sample stands for. */
  hasPeriods: boolean;
  /** The `--call-graph` mode of stacks that its samples hold and that Sightline does not read. */
  unreadStacks?: "dwarf" | "lbr";
  /**
   * The indexes of the event's `perf_event_attr`s in the file. Attributes of the same name count as one
   * event.
   */
  indexes: number[];
}

/** What the records show about each event, by the index of its attribute. */
interface SampleStatistics {
  sampleCounts: ReadonlyMap<number, number>;
  /** The events whose copied stacks simpleperf, Android's profiler, has already unwound into call chains. */
  unwoundEvents: ReadonlySet<number>;
}

/** The names that the file gives its events. */
export interface RecordedNames {
  /** perf's names are in the order of the attributes. */
  byIndex: readonly string[];
  /** simpleperf's names have keys of the form `type,config`. */
  byConfig: ReadonlyMap<string, string>;
}

/** The values of `enum perf_type_id` in perf_event.h. */
const PERF_TYPE_HARDWARE = 0;
const PERF_TYPE_SOFTWARE = 1;

/** The names for a file that has none, in the order of `enum perf_hw_id` and `enum perf_sw_ids`. */
const GENERIC_NAMES: Record<number, string[] | undefined> = {
  [PERF_TYPE_HARDWARE]: [
    "cycles",
    "instructions",
    "cache-references",
    "cache-misses",
    "branches",
    "branch-misses",
    "bus-cycles",
  ],
  [PERF_TYPE_SOFTWARE]: [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
  ],
};

function eventName(attribute: Attribute, index: number, names: RecordedNames): string {
  const { type } = attribute;
  const [config] = attribute.config;
  return (
    names.byIndex[index] ||
    names.byConfig.get(`${type},${config}`) ||
    GENERIC_NAMES[type]?.[Number(config)] ||
    `type${type}/${formatHex(config)}/`
  );
}

function unreadStackMode(
  { sampleType, branchSampleType }: Attribute,
  isUnwound: boolean,
): SampledEvent["unreadStacks"] {
  if (sampleType & Sample.STACK_USER && !isUnwound) return "dwarf";
  if (sampleType & Sample.BRANCH_STACK && branchSampleType & BranchSample.CALL_STACK) return "lbr";
  return undefined;
}

export function listSampledEvents(
  attributes: readonly Attribute[],
  { sampleCounts, unwoundEvents }: SampleStatistics,
  names: RecordedNames,
): SampledEvent[] {
  const eventsByName = new Map<string, SampledEvent>();
  for (const [index, attribute] of attributes.entries()) {
    const samples = sampleCounts.get(index);
    if (!samples) continue;
    const name = eventName(attribute, index, names);
    const earlierOfSameName = eventsByName.get(name) ?? { samples: 0, indexes: [] };
    eventsByName.set(name, {
      name,
      samples: earlierOfSameName.samples + samples,
      indexes: [...earlierOfSameName.indexes, index],
      period: attribute.period,
      frequency: attribute.frequency,
      hasPeriods: Boolean(attribute.period) || (attribute.sampleType & Sample.PERIOD) !== 0,
      unreadStacks: unreadStackMode(attribute, unwoundEvents.has(index)),
    });
  }
  return [...eventsByName.values()];
}

/** Tells whether the periods of an event are nanoseconds. */
export const isClockEvent = (name: string): boolean => /\b(cpu|task)-clock\b/.test(name);
