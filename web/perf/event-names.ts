import { type Attribute, Branch, Sample } from "./events.ts";

/** An event that has ordinary samples. */
export interface SampledEvent extends Pick<Attribute, "period" | "frequency"> {
  name: string;
  samples: number;
  /** Whether the capture says how many events each sample stands for. */
  hasPeriods: boolean;
  /** The `--call-graph` mode of stacks that its samples hold and that Sightline does not read. */
  unreadStacks?: "dwarf" | "lbr";
  /** Among the file's attributes. Several can share a name. */
  indexes: number[];
}

/** By type and config, for a file that does not name its events. */
const GENERIC = [
  ["cycles", "instructions", "cache-references", "cache-misses", "branches", "branch-misses", "bus-cycles"],
  [
    "cpu-clock",
    "task-clock",
    "page-faults",
    "context-switches",
    "cpu-migrations",
    "minor-faults",
    "major-faults",
  ],
];

/** `names` are in the order of the attributes. simpleperf's are by `type,config`. */
export function sampledEvents(
  attributes: readonly Attribute[],
  { samples: counts, unwound }: { samples: ReadonlyMap<number, number>; unwound: ReadonlySet<number> },
  names: readonly string[] = [],
  byConfig: ReadonlyMap<string, string> = new Map(),
): SampledEvent[] {
  const events = new Map<string, SampledEvent>();
  attributes.forEach((attribute, index) => {
    const {
      type,
      config: [config],
      period,
      frequency,
      sampleType,
      branchType,
    } = attribute;
    const hasBranchCallStack = sampleType & Sample.BRANCH_STACK && branchType & Branch.CALL_STACK;
    const samples = counts.get(index);
    if (!samples) return;
    const name =
      names[index] ||
      byConfig.get(`${type},${config}`) ||
      GENERIC[type]?.[Number(config)] ||
      `type${type}/0x${config.toString(16)}/`;
    const event = events.get(name) ?? { name, samples: 0, indexes: [] };
    events.set(name, {
      name,
      samples: event.samples + samples,
      indexes: [...event.indexes, index],
      period,
      frequency,
      hasPeriods: !!period || (sampleType & Sample.PERIOD) !== 0,
      unreadStacks:
        sampleType & Sample.STACK_USER && !unwound.has(index)
          ? "dwarf"
          : hasBranchCallStack
            ? "lbr"
            : undefined,
    });
  });
  return [...events.values()];
}

/** The periods of these events are nanoseconds. */
export const isClockEvent = (name: string): boolean => /\b(cpu|task)-clock\b/.test(name);
