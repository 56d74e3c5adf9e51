// Applies a filter to long calls. A long call lasts for more than one replay segment (a run of its thread on
// one CPU), so no worker sees it whole: each reports its part, and the C++ core joins the parts. That is done
// once, without a filter. A replay with a filter then shows which of those calls begin inside the selection.
//
// A replay decodes chosen replay segments again, with their call stacks.

import { CallFlag, type CallRows, type ReplayOutput } from "../../core/replay-types.ts";

/** A part with these flags is the first of its call, and begins inside the selection. */
const SELECTED_BEGINNING = CallFlag.OPENS | CallFlag.COUNTED;

/** Only one call at each depth can outlast the segment in which it begins. */
function keyOfLongCall({ segment, depth }: CallRows, row: number): string {
  return `${segment[row]} ${depth[row]}`;
}

export class SelectedLongCalls {
  private readonly keys = new Set<string>();

  /** Takes a result of the replay with the filter. */
  add({ parts }: ReplayOutput): void {
    for (const [row, flags] of parts.flags.entries()) {
      if ((flags & SELECTED_BEGINNING) === SELECTED_BEGINNING) this.keys.add(keyOfLongCall(parts, row));
    }
  }

  /** The answer holds once the segment in which the call begins has been added. */
  has(longCalls: CallRows, row: number): boolean {
    return this.keys.has(keyOfLongCall(longCalls, row));
  }
}
