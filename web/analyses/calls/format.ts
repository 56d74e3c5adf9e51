// Formats the length of a call for people. Calls are measured on an axis: time, cycles or instructions.

import { formatDuration, plural } from "../../base/format.ts";
import type { Axis } from "../../core/enums.ts";

/** `length` is in nanoseconds, cycles or instructions, as `axis` says. */
export function formatLength(axis: Axis, length: number): string {
  if (axis === "time") return formatDuration(length);
  return plural(Math.round(length), axis === "cycles" ? "cycle" : "instruction");
}
