import type { EtmSession } from "./etm/session.ts";
import type { Stay } from "./etm/stay.ts";
import { type RangeRow, rangesOf } from "./etm/truth.ts";
import type { Layout } from "./perf/container.ts";
import type { SpeSession } from "./spe/session.ts";
import { type SampleRow, sampleRow } from "./spe/truth.ts";

/** A simulated perf.data, and the rows that a decoder should make of it. They are computed on first use. */
export interface Capture<Row> {
  bytes: Buffer<ArrayBuffer>;
  readonly truth: Row[];
}

export interface EtmCapture extends Capture<RangeRow> {
  /** For `functionCounts`, `callsOf` and `instructionsOf`. */
  stays: readonly Stay[];
}

export type SpeCapture = Capture<SampleRow>;

export interface Case<Built> {
  name: string;
  about: string;
  build(): Built;
}

export function etmCapture(session: EtmSession, layout?: Layout): EtmCapture {
  let rows: RangeRow[] | undefined;
  return {
    bytes: session.finish().toBuffer(layout),
    stays: session.stays,
    get truth() {
      return (rows ??= rangesOf(session.stays));
    },
  };
}

export function speCapture(session: SpeSession, layout?: Layout): SpeCapture {
  let rows: SampleRow[] | undefined;
  return {
    bytes: session.file.toBuffer(layout),
    get truth() {
      return (rows ??= session.played.map(sampleRow));
    },
  };
}
