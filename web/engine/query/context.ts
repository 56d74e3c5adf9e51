// The parts of an open capture that a query (one question about it, which an analysis defines) can use. A
// bundle is our zip of a capture with its binaries and source files. The recording is our index of the
// perf.data. A summary has the counts by function, thread and CPU.

import type { ByteSource } from "../../io/byte-source.ts";
import type { Recording } from "../../perf/recording.ts";
import type { BinaryStatus } from "../../symbols/binary-status.ts";
import type { CodeReader } from "../../symbols/code-reader.ts";
import type { SourceFiles } from "../../symbols/source-files.ts";
import type { FunctionIds } from "../../symbols/symbols.ts";
import type { PieceNotes } from "../decode/scanner.ts";
import type { Health } from "../health/health.ts";
import type { CaptureInfo } from "../info.ts";
import type { Memo } from "../memo.ts";
import type { SummaryContext } from "../summary/context.ts";
import type { Summary } from "../summary/summary.ts";

/**
 * The index of a capture and its first results. A bundle stores them, so that it opens without being decoded.
 */
export interface SavedResults {
  recording: Recording;
  /** The times, threads and problems of each piece, the few megabytes of trace that one worker decodes. */
  pieceNotes: PieceNotes;
  /** The status of each binary that ran, by its index in the recording's images. */
  binaries: Map<number, BinaryStatus>;
  /** The summary has IDs of functions, and this says how they were given out. */
  functionIds: FunctionIds;
  /** The summary of the whole capture, with the call tree. */
  summary: Summary;
  /** The results of queries without a filter or options, by the `cacheAs` of the query. */
  answers: Record<string, unknown>;
}

export interface QueryContext extends SummaryContext {
  info: CaptureInfo;
  /**
   * The bytes in which the trace lies. That is the file itself, unless the trace had to be decompressed.
   * Offsets in decompressed trace are shown to users as if it followed the file, so `base` is added to them.
   */
  trace: { source: ByteSource; base: number };
  /** Disassembly and debug information. */
  code: CodeReader;
  /** The text of source files. */
  sourceFiles: SourceFiles;
  /**
   * The results of whole queries. They are forgotten when any file is added, even if it has only debug
   * information.
   */
  answers: Memo;
  /** The results that came with a bundle. They hold until a binary is added. */
  saved?: SavedResults;
  /** Returns the problems that decoding has met so far. */
  health(): Health;
}
