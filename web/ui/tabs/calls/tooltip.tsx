import type { JSX } from "preact";
import { unseenOf } from "../../../analyses/calls/call.ts";
import { plural } from "../../../base/format.ts";
import type { Axis } from "../../../core/enums.ts";
import { CallFlag } from "../../../core/stack-rows.ts";
import type { FunctionName } from "../../../symbols/symbols.ts";
import { formatInterpolated, UNSEEN } from "../../components/call-text.ts";
import type { Hit } from "./geometry.ts";

/** As in calls.css. */
const WIDTH_PX = 320;

interface Props {
  axis: Axis;
  hit: Hit;
  name?: FunctionName;
  left: number;
  top: number;
  width: number;
}

export function Tooltip({ axis, hit: { rows, row }, name, left, top, width }: Props): JSX.Element {
  const [length, work, flags, count] = [
    rows.end[row] - rows.start[row],
    rows.work[row],
    rows.flags[row],
    rows.count[row],
  ];
  const isUntraced = flags & CallFlag.MISSING && !rows.instructions[row];
  const unseen = unseenOf(flags);
  const facts = [
    (axis === "time" || !isUntraced) && formatInterpolated(axis, length),
    !isUntraced && work < length && `${formatInterpolated(axis, work)} of work`,
    isUntraced
      ? "not in the trace, and no function's work"
      : axis !== "instructions" && plural(rows.instructions[row], "instruction"),
  ];
  return (
    <div
      class="tooltip card"
      role="status"
      style={{ left: `${Math.max(0, Math.min(left, width - WIDTH_PX))}px`, top: `${top}px` }}
    >
      <p>
        <strong>{name?.name}</strong> <span class="muted">{name?.binary}</span>
      </p>
      <p>{facts.filter(Boolean).join(" · ")}</p>
      {unseen && <p class="muted">{UNSEEN[unseen]}</p>}
      {count > 1 && <p class="muted">The longest of {plural(count, "call")} here. Zoom in to see them.</p>}
    </div>
  );
}
