// Works out from the URL what the Compare tab compares. The two sides, Before and After, are either two
// captures (perf.data files) under the same filter, or two ranges of the open capture.

import type { Filter } from "../../../engine/index.ts";
import { RERUN } from "../../../share/view.ts";
import { describeFilter } from "../../components/filter-conditions.ts";
import type { CaptureSelection } from "../../service/compare-methods.ts";
import { capture } from "../../state/capture.ts";
import { otherCapture } from "../../state/other-capture.ts";
import { filter, view } from "../../state/view.ts";

/** A capture and a filter, with the name that the tab shows. `isOther` means the second capture. */
type Side = CaptureSelection & { name: string };
export type Sides = [before: Side, after: Side];

/** Describes the range of time or instructions that a filter selects, or returns "" if it selects none. */
function describeRange({ times, instructions }: Filter): string {
  return describeFilter({ times, instructions })
    .map(({ label }) => label)
    .join(", ");
}

function sidesOfTwoCaptures(selection: Filter, otherName: string): Sides {
  const openName = capture.value?.title ?? capture.value?.name ?? "";
  const withRange = (name: string): string => [name, describeRange(selection)].filter(Boolean).join(", ");
  return [
    { filter: selection, name: withRange(openName) },
    { filter: selection, isOther: true, name: withRange(otherName) },
  ];
}

function sidesOfTwoRanges(selection: Filter, firstRange: Filter): Sides {
  const firstFilter = { ...selection, times: undefined, instructions: undefined, ...firstRange };
  return [
    { filter: firstFilter, name: describeRange(firstRange) },
    { filter: selection, name: describeRange(selection) || "not selected yet" },
  ];
}

/** Returns undefined if the user has chosen neither a second capture nor a first range. */
export function currentSides(): Sides | undefined {
  // `against` names the second capture, or is RERUN for the later run that comes with a demo. `before` is the
  // first of two ranges, and `sampled` is the perf event whose samples are shown.
  const { before, against, swapped, sampled } = view.value;
  const selection = { ...filter.value, sampled };
  const other = otherCapture.value;
  let sides: Sides;
  if (other) sides = sidesOfTwoCaptures(selection, against === RERUN ? "A later run" : other.name);
  else if (before) sides = sidesOfTwoRanges(selection, before);
  else return undefined;
  return swapped ? [sides[1], sides[0]] : sides;
}
