// Finds the first SPE record of a piece, which is a part of the trace that a worker decodes on its own. SPE
// has no sync packet, and a piece can begin in the middle of a record. So the worker guesses where the next
// record starts, and its guess is checked here against where the last record of the piece before ended.
//
// A skip is the number of bytes before the first whole record. A result's `edges` has a row for each span,
// which is the part of one AUX record's data that lies in the piece.

import type { SpeResult } from "../../core/module.ts";
import type { Resynchronizer } from "../decode/piece-source.ts";
import type { Piece } from "../decode/plan.ts";

export class SpeResynchronizer implements Resynchronizer<SpeResult> {
  /** `skips` has the skip of each piece by its index, as learnt from the end of the piece before. */
  constructor(private readonly skips: Map<number, number>) {}

  knownSkip(piece: Piece): number | undefined {
    return this.skips.get(piece.index);
  }

  /**
   * Padding between records makes a range of skips equivalent, and the worker reports that range. Only the
   * first span can begin at a cut between pieces. A result without spans, as after a crash, counts as right.
   */
  wasGuessRight(piece: Piece, { edges }: SpeResult): boolean {
    if (edges.minSkip.length === 0) return true;
    const skip = this.knownSkip(piece) ?? 0;
    return skip >= edges.minSkip[0] && skip <= edges.maxSkip[0];
  }

  learn(piece: Piece, { edges }: SpeResult): void {
    if (edges.nextSkip.length === 0) return;
    const lastSpan = piece.spans.length - 1;
    this.skips.set(piece.index + 1, edges.nextSkip[lastSpan]);
  }
}
