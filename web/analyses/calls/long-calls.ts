// Finds out which long calls pass a filter, for the queries about the calls of an instruction trace. A long
// call lasts for more than one replay segment (a run of its thread on one CPU), so no worker sees it whole.
// Each worker reports its part of the call, and our C++ core joins the parts. The joining is done once,
// without a filter. A replay, which decodes chosen segments again with their call stacks, is then run with
// the filter, and the flags of its parts show which long calls begin inside the filter.
//
// `CallRows` is a table of calls or of parts, with an array for each column.

import { CallFlag, type CallRows, type ReplayOutput } from "../../core/replay-types.ts";

/** A part with these flags is the first of its call, and begins inside the filter. */
const SELECTED_BEGINNING = CallFlag.OPENS | CallFlag.COUNTED;

/** Identifies a long call. Only one call at each stack depth can outlast the segment in which it begins. */
function keyOfLongCall({ segment, depth }: CallRows, row: number): string {
  return `${segment[row]} ${depth[row]}`;
}

export class SelectedLongCalls {
  private readonly keys = new Set<string>();

  /** Notes the long calls that begin in one result of the filtered replay. */
  add({ parts }: ReplayOutput): void {
    for (const [row, flags] of parts.flags.entries()) {
      if ((flags & SELECTED_BEGINNING) === SELECTED_BEGINNING) this.keys.add(keyOfLongCall(parts, row));
    }
  }

  /** Whether a long call passes the filter. Ask only after adding the segment in which the call begins. */
  has(longCalls: CallRows, row: number): boolean {
    return this.keys.has(keyOfLongCall(longCalls, row));
  }
}
