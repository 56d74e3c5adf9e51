// Reads what the raw listing of a perf.data file (`sightline dump` and the Packets tab) must know before it
// can start at any offset: where the records lie, how their fields are laid out, and where the trace is.
// `fileBytes` reads the file, `recording` is the index of its records, and `memo` is a cache of results.

import type { QueryContext } from "../../engine/index.ts";
import { readRange } from "../../io/byte-source.ts";
import { tryParse } from "../../io/fields.ts";
import { EventTable } from "../../perf/events.ts";
import { type FileHeader, readHeader } from "../../perf/header.ts";
import { splitRecords } from "../../perf/record-split.ts";
import { RecordType } from "../../perf/record-types.ts";

export interface FileLayout {
  header: FileHeader;
  /** The `perf_event_attr` of each event, which says which fields its records have. */
  events: EventTable;
  /**
   * The indexes into `recording.auxSegments`, in the order of their offsets. An AUX segment is the trace of
   * one AUX record.
   */
  segmentsByOffset: number[];
}

/**
 * In perf's pipe format the events' attributes are the first records. At most this many bytes are searched
 * for them.
 */
const MAX_ATTRIBUTE_BYTES = 1 << 20;

export function readFileLayout({ fileBytes, recording, memo }: QueryContext): Promise<FileLayout> {
  // A file has one layout, so the cache keeps one result, under a constant key.
  return memo.get(["layout", 1], /* key= */ 0, /* control= */ {}, async () => {
    const events = new EventTable();
    const header = await readHeader(fileBytes, events);
    if (header.form === "pipe") {
      const firstRecords = await readRange(fileBytes, header.dataStart, MAX_ATTRIBUTE_BYTES);
      splitRecords(firstRecords, /* fileOffset= */ 0, (type, _misc, body) => {
        if (type === RecordType.ATTR) tryParse(() => events.addAttrRecord(body));
      });
    }
    const { auxSegments } = recording;
    const segmentsByOffset = [...auxSegments.keys()].sort(
      (a, b) => auxSegments[a].offset - auxSegments[b].offset,
    );
    return { header, events, segmentsByOffset };
  });
}

/**
 * Returns the number of bytes that are listed. `trace.source` is normally the file itself, and `trace.base`
 * is 0. Trace that had to be decompressed counts as following the file, and `trace.base` is then the file's
 * size.
 */
export function listedLength({ trace }: QueryContext): number {
  return trace.base + trace.source.size;
}
