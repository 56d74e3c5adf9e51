import { formatDuration, plural } from "../../base/format.ts";
import type { Axis } from "../../core/enums.ts";

export const formatLength = (axis: Axis, length: number): string =>
  axis === "time" ? formatDuration(length) : plural(Math.round(length), axis.slice(0, -1));
