// Joins the files that `perf record --threads` writes into one perf.data, because the rest of Sightline reads
// a capture from a single file. perf writes the header to a file called `data`, and the records of each of
// its recording threads to `data.0`, `data.1` and so on. The structs that are patched here are those of
// tools/perf/util/header.h.

import { sum } from "../base/collections.ts";
import { readChunks, readRange } from "../io/byte-source.ts";
import type { FileRef, Platform } from "../io/platform.ts";
import { EventTable } from "../perf/events.ts";
import { readHeader } from "../perf/header.ts";

const U64_BYTES = 8;
/** The offset of `data.size` in `struct perf_file_header`. */
const DATA_SIZE_OFFSET = 48;
/** The size of `struct perf_file_section`, whose fields are `offset` and then `size`. */
const FILE_SECTION_BYTES = 2 * U64_BYTES;

function addToU64(bytes: Uint8Array, offset: number, amount: number): void {
  const view = new DataView(bytes.buffer);
  view.setBigUint64(offset, view.getBigUint64(offset, true) + BigInt(amount), true);
}

/**
 * Returns a temporary copy of `data` in which the threads' records follow its own records. If `data` is in
 * pipe format or is cut short, it is returned as it is.
 */
export async function joinThreadFiles(
  platform: Platform,
  data: FileRef,
  threadFiles: FileRef[],
): Promise<FileRef> {
  const dataBytes = platform.open(data);
  const { form, dataStart, dataEnd, features } = await readHeader(dataBytes, new EventTable());
  if (form === "pipe" || dataEnd > data.size) return data;
  const insertedSize = sum(threadFiles.map(({ size }) => size));

  // If perf was killed, the header has a data size of 0, which tells readers to read to the end of the file.
  // So the size is raised only in a finished file, whose `form` is "file".
  const header = await readRange(dataBytes, 0, dataStart);
  if (form === "file" && header.length >= DATA_SIZE_OFFSET + U64_BYTES) {
    addToU64(header, DATA_SIZE_OFFSET, insertedSize);
  }

  // The table of feature sections and the sections themselves follow the records, so the offset of each
  // section grows.
  const featureTable = await readRange(dataBytes, dataEnd, FILE_SECTION_BYTES * features.length);
  for (let offset = 0; offset + FILE_SECTION_BYTES <= featureTable.length; offset += FILE_SECTION_BYTES) {
    addToU64(featureTable, offset, insertedSize);
  }

  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield header;
    yield* readChunks(dataBytes, dataStart, dataEnd);
    for (const file of threadFiles) yield* readChunks(platform.open(file));
    yield featureTable;
    yield* readChunks(dataBytes, dataEnd + featureTable.length);
  }
  return platform.writeTemporaryFile(data.name, chunks());
}
