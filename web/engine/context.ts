import type { Core } from "../core/module.ts";
import type { ByteSource } from "../io/byte-source.ts";
import type { Recording } from "../perf/recording.ts";
import type { Code } from "../symbols/code.ts";
import type { Sources } from "../symbols/sources.ts";
import type { Symbols } from "../symbols/symbols.ts";
import type { Scanner } from "./decode/scanner.ts";
import type { Health } from "./health/finding.ts";
import type { Memo } from "./memo.ts";
import type { Summary } from "./summary/summary.ts";

/** What queries are made of. */
export interface QueryContext {
  recording: Recording;
  source: ByteSource;
  /** Where the segments lie. Trace that had to be unpacked is shown as if it followed the file, from `base` on. */
  trace: { source: ByteSource; base: number };
  health(): Health;
  /** Those that ordinary samples have been seen in. */
  sampledImages: Set<number>;
  /** The last summary without a filter, from which findings on the profile are made. */
  latest: { whole?: Summary };
  core: Core;
  scanner: Scanner;
  symbols: Symbols;
  code: Code;
  sources: Sources;
  memo: Memo;
}
