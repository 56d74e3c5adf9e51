// What the engine must know of a source (a kind of data: CoreSight trace, SPE samples or the ordinary samples
// of one event) to have workers decode it in pieces of a few megabytes. The code that cuts the trace into
// pieces, runs the workers and adds up their results uses this interface, which web/engine/sources
// implements.
//
// The `Recording` is the index of the perf.data, a segment is the trace of one AUX record or a run of records
// with samples, and a profile has the counts of each function.

import type { Extent } from "../../base/interval.ts";
import type { NumberColumn } from "../../core/columns.ts";
import type { DecoderKind, PieceRequest, PieceResult } from "../../core/module.ts";
import type { Recording } from "../../perf/recording.ts";
import type { SampledEvent } from "../../perf/sampled-events.ts";
import type { ActivityAmounts } from "../counts/activity.ts";
import type { Profile } from "../counts/profile.ts";
import type { Source } from "../source.ts";
import type { Piece, Span } from "./plan.ts";
import type { SpanColumns } from "./setup.ts";

/** `Result` is what the source's decoder in the C++ core makes of one piece. */
export interface PieceSource<Result extends PieceResult = PieceResult> extends Source {
  /** For ordinary samples: the event that is counted, and those that are summed beside it. */
  event?: SampledEvent;
  otherEvents?: SampledEvent[];
  /** Selects the decoder in the core. */
  kind: DecoderKind;
  /** Whether decoding reads the instructions of the binaries, and not only their symbols. */
  needsCode: boolean;
  /** The size of a piece that takes a worker about ten milliseconds. */
  pieceBytes: number;
  /**
   * A pass that fills other tables also yields each piece's profile. This says whether to cache that profile,
   * so that a later summary of the capture needs no pass of its own.
   */
  cachesProfileOfEveryPass: boolean;

  /** Returns where the source's data lies, in the order in which it is decoded. */
  segmentsIn(recording: Recording): readonly Extent[];
  /** Whether a piece can begin in the middle of a segment. */
  canCutSegments(recording: Recording): boolean;
  /** Describes a piece's spans to the decoder. `skipAfterCut` is the `knownSkip` of the piece, or `GUESS`. */
  spanColumns(recording: Recording, spans: readonly Span[], skipAfterCut: number): SpanColumns;
  /** Returns the options that only this source's decoder takes, and that differ between pieces. */
  requestFor?(spans: readonly Span[]): Partial<PieceRequest>;
  /**
   * The resynchronizer keeps each piece's `knownSkip` in `skips`, by the index of the piece. The caller owns
   * the map, so that it can be saved with a capture and restored.
   */
  createResynchronizer(skips: Map<number, number>): Resynchronizer<Result>;
  /** Returns the base-2 logarithm of the narrowest useful width of a timeline bin, in nanoseconds. */
  minTimelineShift(recording: Recording): number;

  /** The next three methods read a piece's result, whose tables differ from source to source. */
  activityIn(result: Result): PieceActivity;
  totalsIn(result: Result): PieceTotals;
  addToProfile(profile: Profile, result: Result): void;
}

/** Finds where decoding resumes in a piece that begins in the middle of a segment. */
export interface Resynchronizer<Result> {
  /** How many of the piece's first bytes belong to the piece before. If undefined, the worker guesses. */
  knownSkip(piece: Piece): number | undefined;
  /** Is called once `learn` has seen the piece before. After a wrong guess, the piece is decoded again. */
  wasGuessRight(piece: Piece, result: Result): boolean;
  /** Notes where the piece's last record ended, which is where the next piece must resume. */
  learn(piece: Piece, result: Result): void;
}

/** For a source whose workers need no help to find where a piece's data starts. */
export const NO_RESYNCHRONIZATION: Resynchronizer<PieceResult> = {
  knownSkip: () => undefined,
  wasGuessRight: () => true,
  learn: () => {},
};

/** What ran in a piece, as columns. A row is of one thread on one CPU, and there can be several such rows. */
export interface PieceActivity {
  /** `first` and `last` are the times of a row's first and last instruction or sample. */
  rows: Record<"cpu" | "pid" | "tid", ArrayLike<number>> & Record<"first" | "last", BigUint64Array>;
  /** Only what passes the filter is counted. */
  amounts: Record<"count" | "cycles", NumberColumn> & Partial<Record<keyof ActivityAmounts, NumberColumn>>;
}

/** The totals of a piece, from which problems of the capture are diagnosed. */
export interface PieceTotals {
  /** The number of instructions or samples. */
  decoded: number;
  /** How many of `decoded` are SPE samples of operations that did not retire. */
  speculative: number;
  /** How many of `decoded` are samples whose thread is unknown. */
  threadless: number;
  /** Whether there are timestamps that can be used. */
  hasTimestamps: boolean;
  /** Whether a context packet of instruction trace names a thread. */
  namesThreads: boolean;
}
