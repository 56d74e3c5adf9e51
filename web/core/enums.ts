/** The names of the core's enumerations, each list in the order of its C++ values. */

export const OPERATIONS = ["other", "load", "store", "branch"] as const;
export const LEVELS = ["unknown", "l1", "l2", "l3", "peer", "dram", "remote", "io"] as const;
export const GAP_KINDS = [
  "missing-code",
  "overflow",
  "corrupt",
  "barrier",
  "unknown-trace-id",
  "code-mismatch",
  "no-path",
] as const;

/** core/base/packet_list.h */
export const PACKET_KINDS = [
  "padding",
  "unsynced",
  "invalid",
  "other",
  "timestamp",
  "context",
  "frame",
  "barrier",
  "unknown-source",
  "sync",
  "trace-info",
  "trace-on",
  "atoms",
  "address",
  "exception",
  "cycles",
  "overflow",
  "pc",
  "target",
  "data-address",
  "physical-address",
  "latency",
  "operation",
  "events",
  "data-source",
  "end",
] as const;

/** Later than any time. */
export const FOREVER = 2n ** 64n - 1n;

export type Operation = (typeof OPERATIONS)[number];
export type Level = (typeof LEVELS)[number];
export type GapKind = (typeof GAP_KINDS)[number];

/** Bits of what an operation is. core/sources/spe/traits.h */
export const TRAITS = [
  ...OPERATIONS,
  "atomic",
  "exclusive",
  "acquire-release",
  "simd",
  "float",
  "sve",
  "sme",
  "predicated",
  "gather",
  "tag",
  "memcpy",
  "gcs",
  "conditional",
  "indirect",
  "call",
  "return",
] as const;
export type Trait = (typeof TRAITS)[number];

export const hasTrait = (traits: number, trait: Trait): boolean =>
  (traits & (1 << TRAITS.indexOf(trait))) !== 0;

/** The bits of SPE's events packet. */
export const EVENTS = {
  exception: 0,
  retired: 1,
  "l1-access": 2,
  "l1-miss": 3,
  "tlb-access": 4,
  "tlb-walk": 5,
  "not-taken": 6,
  mispredict: 7,
  "llc-access": 8,
  "llc-miss": 9,
  remote: 10,
  misaligned: 11,
  transactional: 16,
  "partial-predicate": 17,
  "empty-predicate": 18,
  "l2-access": 19,
  "l2-miss": 20,
  modified: 21,
  "recently-fetched": 22,
  snooped: 23,
  "streaming-sve": 24,
  smcu: 25,
} as const;
export type EventName = keyof typeof EVENTS;
export const EVENT_NAMES = Object.keys(EVENTS) as EventName[];
/** What samples can be selected by. `speculative` has no bit: it selects the operations that did not retire. */
export const EVENT_FILTERS = [...EVENT_NAMES, "speculative"] as const;
export type EventFilter = (typeof EVENT_FILTERS)[number];

/** core/aggregates/sample_sums.h. The loads of each level follow, and then their execution latencies. */
export const SUMS = [
  "samples",
  "latency",
  "execution",
  "issue",
  "translation",
  "loads",
  "stores",
  "branches",
  "atomics",
  "tlbWalks",
  "walkLatency",
  "mispredicts",
  "notTaken",
] as const;

/** How a block ends. core/arch/a64.h */
export const EXITS = ["barrier", "jump", "call", "indirect jump", "indirect call", "return", "none"] as const;
export type Exit = (typeof EXITS)[number];

/** What calls are measured in. core/stacks/clock_interpolator.h */
export const AXES = ["time", "cycles", "instructions"] as const;
export type Axis = (typeof AXES)[number];

/** Why a thread's own code stood still. Each has a function ID, from FIRST_PAUSE on. core/stacks/stack_rules.h */
export const PAUSES = [
  "none",
  "not traced",
  "system call",
  "interrupt",
  "fault",
  "missing code",
  "off CPU",
  "gap",
] as const;
export type Pause = (typeof PAUSES)[number];
export const FIRST_PAUSE = 2 ** 31 - 16;
export const isPause = (id: number): boolean => id >= FIRST_PAUSE;
export const MAX_DEPTH = 1024;
