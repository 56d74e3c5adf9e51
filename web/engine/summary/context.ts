// The parts of an open capture that are needed to make a summary, the counts by function, thread and CPU.

import type { Core } from "../../core/module.ts";
import type { ByteSource } from "../../io/byte-source.ts";
import type { Recording } from "../../perf/recording.ts";
import type { Symbols } from "../../symbols/symbols.ts";
import type { Scanner } from "../decode/scanner.ts";
import type { Memo } from "../memo.ts";
import type { Summary } from "./summary.ts";

export interface SummaryContext {
  /** Our C++, compiled to WebAssembly, as instantiated on this thread. */
  core: Core;
  /** The bytes of the perf.data. */
  fileBytes: ByteSource;
  /** The index of the perf.data. */
  recording: Recording;
  /** Runs the passes over the trace, on the workers. */
  scanner: Scanner;
  symbols: Symbols;
  /**
   * Intermediate results that analyses share. They are forgotten when a new binary changes what is decoded.
   */
  memo: Memo;
  /** What summaries have seen so far. The report of the capture's problems draws on it. */
  seen: {
    /** The binaries in which PERF_RECORD_SAMPLEs fell, as indexes into `recording.images`. */
    sampledImages: Set<number>;
    /** The last summary without a filter. */
    wholeSummary?: Summary;
  };
}
