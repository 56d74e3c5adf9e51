// The interface of a source that workers decode in pieces, which are parts of a few megabytes of the trace.
// The planner, the scanner and the summary reach CoreSight and SPE only through it. The implementations are
// in web/engine/sources.
//
// A source is a kind of data: CoreSight trace, SPE samples or ordinary samples. The recording is our index of
// the perf.data. A profile has the counts of each function, and an aggregate is any other table of sums.

import type { NumberColumn } from "../../core/columns.ts";
import type { PieceResult } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import type { ActivityAmounts } from "../counts/activity.ts";
import type { Profile } from "../counts/profile.ts";
import type { Source } from "../source.ts";
import type { Assignment } from "./piece-worker.ts";
import type { Piece } from "./plan.ts";

/** `Result` is what the source's decoder in the C++ core makes of one piece. */
export interface PieceSource<Result extends PieceResult = PieceResult> extends Source {
  /** Selects the decoder in the core. */
  kind: Assignment["kind"];
  /** Whether decoding reads the instructions of the binaries, and not only their symbols. */
  needsCode: boolean;
  /** The size of a piece that takes a worker about ten milliseconds. */
  pieceBytes: number;
  /**
   * Whether the profile that comes with a pass for aggregates is cached, which saves a later summary its
   * pass.
   */
  cachesProfileOfEveryPass: boolean;

  /** Whether a piece can begin in the middle of a segment, which is the trace of one AUX record. */
  canCutSegments(recording: Recording): boolean;
  /**
   * The resynchronizer keeps each piece's `knownSkip` in `skips`, by the index of the piece. That map is
   * saved in bundles, our zips of a capture with its binaries and first results.
   */
  createResynchronizer(skips: Map<number, number>): Resynchronizer<Result>;
  /**
   * Returns the base-2 logarithm of the width, in nanoseconds, of the narrowest timeline bins that are worth
   * making.
   */
  minTimelineShift(recording: Recording): number;

  /** These three read a piece's result, whose tables differ from source to source. */
  activityIn(result: Result): PieceActivity;
  totalsIn(result: Result): PieceTotals;
  addToProfile(profile: Profile, result: Result): void;
}

/** Finds where decoding resumes in a piece that begins in the middle of a segment. */
export interface Resynchronizer<Result> {
  /**
   * How many of the piece's first bytes belong to the piece before. If that is unknown, the worker guesses.
   */
  knownSkip(piece: Piece): number | undefined;
  /**
   * The scanner asks this once `learn` has seen the piece before. After a wrong guess, the piece is decoded
   * again.
   */
  wasGuessRight(piece: Piece, result: Result): boolean;
  /** Notes where the piece's last record ended, which is where the next piece must resume. */
  learn(piece: Piece, result: Result): void;
}

/** What ran in a piece, as columns. A row is of one thread on one CPU, and there can be several such rows. */
export interface PieceActivity {
  rows: Record<"cpu" | "pid" | "tid", ArrayLike<number>> & Record<"first" | "last", BigUint64Array>;
  /** Only what passes the filter is counted. */
  amounts: Record<"count" | "cycles", NumberColumn> & Partial<Record<keyof ActivityAmounts, NumberColumn>>;
}

/** The totals of a piece, from which the health of the capture is judged. */
export interface PieceTotals {
  /** The number of instructions or samples. */
  decoded: number;
  /** How many of those are SPE samples of operations that did not retire. */
  speculative: number;
  /** How many of those are samples whose thread is unknown. */
  threadless: number;
  /** Whether there are timestamps that can be used. */
  hasTimestamps: boolean;
  /** Whether a context packet of instruction trace names a thread. */
  namesThreads: boolean;
}
