import type { Axis } from "../../core/enums.ts";
import { formatLength } from "../../analyses/calls/format.ts";

export const UNSEEN = {
  start: "Inferred: the trace does not show it being called.",
  end: "The trace does not show it returning.",
  both: "Inferred: the trace shows neither its call nor its return.",
};

/** A tilde marks what is interpolated. */
export const formatInterpolated = (axis: Axis, length: number): string =>
  `${axis === "instructions" ? "" : "~"}${formatLength(axis, length)}`;
