// Reads what the raw listing of a perf.data file must know before it can start at any offset: where the records lie,
// how their fields are laid out, and where the trace is.

import type { QueryContext } from "../../engine/index.ts";
import { readRange } from "../../io/byte-source.ts";
import { tryParse } from "../../io/fields.ts";
import { EventTable } from "../../perf/events.ts";
import { type FileHeader, readHeader } from "../../perf/header.ts";
import { splitRecords } from "../../perf/record-split.ts";
import { RecordType } from "../../perf/record-types.ts";

export interface FileLayout {
  header: FileHeader;
  events: EventTable;
  /** The indexes of the recording's segments, each the trace of one AUX record, in the order of their offsets. */
  segmentsByOffset: number[];
}

/** In perf's pipe format the events' attributes are the first records. They are sought in so many bytes. */
const MAX_ATTRIBUTE_BYTES = 1 << 20;

export function readFileLayout({ fileBytes, recording, memo }: QueryContext): Promise<FileLayout> {
  return memo.get(["layout", 1], 0, {}, async () => {
    const events = new EventTable();
    const header = await readHeader(fileBytes, events);
    if (header.form === "pipe") {
      const firstRecords = await readRange(fileBytes, header.dataStart, MAX_ATTRIBUTE_BYTES);
      splitRecords(firstRecords, 0, (type, _misc, body) => {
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

/** Returns the number of bytes that are listed. Trace that had to be decompressed counts as following the file. */
export function listedLength({ trace }: QueryContext): number {
  return trace.base + trace.source.size;
}
