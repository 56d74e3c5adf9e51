// Says where the first fields of a PERF_RECORD_SAMPLE lie. Their order is given in
// include/uapi/linux/perf_event.h, and the event's `sample_type` says which are present. The index of a
// perf.data reads only a few of these fields. The whole sample is parsed by the C++ core.

import type { FieldReader } from "../io/fields.ts";
import { bytesOfWords, Sample } from "./event-attr.ts";
import type { SampleId } from "./events.ts";

/** Each of these fields has 8 bytes. */
const FIXED_FIELDS = ["IDENTIFIER", "IP", "TID", "TIME", "ADDR", "ID", "STREAM_ID", "CPU", "PERIOD"] as const;

/** The offset of each present field in the record's body. The fields of varying size begin at `end`. */
export type SampleLayout = Partial<Record<(typeof FIXED_FIELDS)[number], number>> & { end: number };

export function sampleLayout(sampleType: number): SampleLayout {
  const layout: SampleLayout = { end: 0 };
  for (const field of FIXED_FIELDS) {
    if (sampleType & Sample[field]) layout[field] = layout.end;
    layout.end += bytesOfWords(sampleType & Sample[field]);
  }
  return layout;
}

/** Returns the sampled address, the thread, the time and the CPU. It does not advance `body`. */
export function readSampleStart(
  { IP, TID, TIME, CPU }: SampleLayout,
  body: FieldReader,
): SampleId & { ip?: bigint } {
  return {
    ip: IP === undefined ? undefined : body.at(IP).u64(),
    pid: TID === undefined ? -1 : body.at(TID).i32(),
    tid: TID === undefined ? -1 : body.at(TID + 4).i32(),
    time: TIME === undefined ? undefined : body.at(TIME).u64(),
    cpu: CPU === undefined ? -1 : body.at(CPU).i32(),
  };
}
