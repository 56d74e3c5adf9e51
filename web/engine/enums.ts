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

/** Later than any time. */
export const FOREVER = 2n ** 64n - 1n;

export type Operation = (typeof OPERATIONS)[number];
export type Level = (typeof LEVELS)[number];
export type GapKind = (typeof GAP_KINDS)[number];
