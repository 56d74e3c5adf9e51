// Makes a long perf.data from a short one that was recorded on hardware, by repeating its trace. The
// benchmarks use it to measure decoding speed on real trace.

import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { FEATURE_BITMAP_BYTES, FILE_SECTION_BYTES, RecordType } from "./perf/records.ts";

// These tables give the byte offsets of fields in perf's structs perf_file_header, perf_event_header and
// perf_record_auxtrace, and in the kernel's PERF_RECORD_AUX.
const FileHeader = { dataOffset: 40, dataSize: 48, featureBitmap: 72 };
const EventHeader = { type: 0, size: 6 };
const AuxtraceRecord = { size: 8, offset: 16 };
const AuxRecord = { aux_offset: 8 };

/** An AUX record, or an AUXTRACE record with its trace. */
interface TraceRecord {
  bytes: Buffer;
  /** The offset in `bytes` of the field that holds the position in the AUX buffer. */
  positionField: number;
}

const readU64 = (bytes: Buffer, offset: number): number => Number(bytes.readBigUInt64LE(offset));

function addToU64(bytes: Buffer, offset: number, amount: number): void {
  bytes.writeBigUInt64LE(bytes.readBigUInt64LE(offset) + BigInt(amount), offset);
}

/**
 * Copies the trace records of a data section. `auxEnd` is the highest position that any AUX buffer reaches.
 */
function copyTraceRecords(data: Buffer): { records: TraceRecord[]; auxEnd: number } {
  const records: TraceRecord[] = [];
  let auxEnd = 0;
  let offset = 0;
  while (offset < data.length) {
    const type = data.readUInt32LE(offset + EventHeader.type);
    const traceBytes = type === RecordType.AUXTRACE ? readU64(data, offset + AuxtraceRecord.size) : 0;
    const end = offset + data.readUInt16LE(offset + EventHeader.size) + traceBytes;
    const bytes = Buffer.from(data.subarray(offset, end));
    if (type === RecordType.AUX) {
      records.push({ bytes, positionField: AuxRecord.aux_offset });
    } else if (traceBytes > 0) {
      records.push({ bytes, positionField: AuxtraceRecord.offset });
      auxEnd = Math.max(auxEnd, readU64(bytes, AuxtraceRecord.offset) + traceBytes);
    }
    offset = end;
  }
  return { records, auxEnd };
}

function countFeatures(file: Buffer): number {
  let count = 0;
  for (let bit = 0; bit < 8 * FEATURE_BITMAP_BYTES; bit++) {
    count += (file[FileHeader.featureBitmap + (bit >> 3)] >> (bit & 7)) & 1;
  }
  return count;
}

/**
 * Writes a capture of at least `megabytes` MB. Each copy of the trace lies further on in the AUX buffers, but
 * keeps its timestamps. Returns the number of copies, the original included.
 */
export function repeatTrace(inputPath: string, megabytes: number, outputPath: string): number {
  const file = readFileSync(inputPath);
  const dataStart = readU64(file, FileHeader.dataOffset);
  const dataEnd = dataStart + readU64(file, FileHeader.dataSize);
  const { records, auxEnd } = copyTraceRecords(file.subarray(dataStart, dataEnd));
  const bytesPerCopy = records.reduce((sum, { bytes }) => sum + bytes.length, 0);
  const copies = Math.ceil((megabytes * 1e6) / bytesPerCopy);

  // The feature sections follow the data, so their offsets grow with it.
  const addedBytes = (copies - 1) * bytesPerCopy;
  const featureCount = countFeatures(file);
  addToU64(file, FileHeader.dataSize, addedBytes);
  for (let n = 0; n < featureCount; n++) addToU64(file, dataEnd + FILE_SECTION_BYTES * n, addedBytes);

  const output = openSync(outputPath, "w");
  writeSync(output, file.subarray(0, dataEnd));
  for (let copy = 1; copy < copies; copy++) {
    for (const { bytes, positionField } of records) {
      addToU64(bytes, positionField, auxEnd);
      writeSync(output, bytes);
    }
  }
  writeSync(output, file.subarray(dataEnd));
  closeSync(output);
  return copies;
}
