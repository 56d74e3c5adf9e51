/** CPU models, and what their data-source values mean. */

export const Midr = {
  NEOVERSE_N1: 0x413fd0c1,
  NEOVERSE_V2: 0x410fd4f0,
  AMPERE_ONE: 0xc00fac40,
  HISILICON_HIP12: 0x480fd060,
  UNKNOWN: 0x610f0330,
} as const;

/** `*` is a level that the capture does not settle. */
export type Level = "l1" | "l2" | "l3" | "peer" | "dram" | "remote" | "io" | "*";

type Sources = Partial<Record<Level, number[]>>;

const NEOVERSE: Sources = { l1: [0], l2: [8], l3: [11], peer: [9, 10, 12], dram: [14], remote: [13] };
const SOURCES: Record<number, Sources | undefined> = {
  [Midr.NEOVERSE_N1]: NEOVERSE,
  [Midr.NEOVERSE_V2]: NEOVERSE,
  [Midr.AMPERE_ONE]: { l1: [8], l2: [9], l3: [3], peer: [0], dram: [7], remote: [5] },
  [Midr.HISILICON_HIP12]: {
    l1: [18],
    l2: [16, 17],
    l3: [2, 3],
    peer: [0, 1, 4, 5],
    dram: [8],
    remote: [6, 7, 9],
    io: [13],
  },
};

/** The data-source values of a model, each with its level. */
export function sourcesOf(midr: number): { source: number; level: Level }[] {
  const levels = Object.entries(SOURCES[midr] ?? { "*": [0, 8, 9] }) as [Level, number[]][];
  return levels.flatMap(([level, sources]) => sources.map((source) => ({ source, level })));
}

/** Of a load, in cycles. */
export const TYPICAL_LATENCY: Record<Level, number> = {
  l1: 6,
  l2: 16,
  l3: 70,
  peer: 90,
  dram: 260,
  remote: 480,
  io: 900,
  "*": 30,
};
