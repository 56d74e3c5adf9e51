import type { Attribute } from "./events.ts";

/** An event that has ordinary samples. */
export interface SampledEvent extends Pick<Attribute, "period" | "frequency"> {
  name: string;
  samples: number;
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
  counts: ReadonlyMap<number, number>,
  names: readonly string[] = [],
  byConfig: ReadonlyMap<string, string> = new Map(),
): SampledEvent[] {
  const events = new Map<string, SampledEvent>();
  attributes.forEach(({ type, config: [config], period, frequency }, index) => {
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
    });
  });
  return [...events.values()];
}
