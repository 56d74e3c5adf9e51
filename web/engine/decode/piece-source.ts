// The interface of a source that workers decode in pieces, which are parts of a few megabytes of the trace.
// The planner, the scanner and the summary reach CoreSight and SPE only through it. The implementations are in
// web/engine/sources.

import type { NumberColumn } from "../../core/columns.ts";
import type { PieceResult } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import type { ActivityAmounts } from "../counts/activity.ts";
import type { Profile } from "../counts/profile.ts";
import type { Source } from "../source.ts";
import type { Assignment } from "./piece-worker.ts";
import type { Piece } from "./plan.ts";

/** `Result` is what the source's decoder in the core makes of one piece. */
export interface PieceSource<Result extends PieceResult = PieceResult> extends Source {
  /** Selects the decoder in the core. */
  kind: Assignment["kind"];
  /** Whether decoding reads the instructions of the binaries, and not only their symbols. */
  needsCode: boolean;
  /** The size of a piece that takes a worker about ten milliseconds. */
  pieceBytes: number;
  /** Whether the profile that comes with a pass for aggregates is cached, which saves a later summary its pass. */
  cachesProfileOfEveryPass: boolean;

  /** Whether a piece can begin in the middle of a segment, which is the trace of one AUX record. */
  canCutSegments(recording: Recording): boolean;
  /** `skips` is where it keeps what it learns, by the index of the piece. Bundles store that. */
  createResynchronizer(skips: Map<number, number>): Resynchronizer<Result>;
  /** A piece need make no timeline bins that are narrower than 2 to this power, in nanoseconds. */
  minTimelineShift(recording: Recording): number;

  activityIn(result: Result): PieceActivity;
  totalsIn(result: Result): PieceTotals;
  addToProfile(profile: Profile, result: Result): void;
}

/** Finds where decoding resumes in a piece that begins in the middle of a segment. */
export interface Resynchronizer<Result> {
  /** How many of the piece's first bytes belong to the piece before. If that is unknown, the worker guesses. */
  knownSkip(piece: Piece): number | undefined;
  /** It is asked once `learn` has seen the piece before. After a wrong guess, the piece is decoded again. */
  wasGuessRight(piece: Piece, result: Result): boolean;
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
