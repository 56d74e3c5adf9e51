/** Makes a long capture of a short one from hardware. */
import { closeSync, openSync, readFileSync, writeSync } from "node:fs";
import { RecordType } from "./perf/records.ts";

const [DATA_AT, FEATURES_AT, SECTION_BYTES] = [40, 72, 16];

const add = (bytes: Buffer, at: number, more: number): number =>
  bytes.writeBigUInt64LE(bytes.readBigUInt64LE(at) + BigInt(more), at);

/** The AUX records and their bytes come again, further on in their buffers. Their times stay. Returns how often. */
export function repeatTrace(from: string, megabytes: number, path: string): number {
  const file = readFileSync(from);
  const [start, size] = [DATA_AT, DATA_AT + 8].map((at) => Number(file.readBigUInt64LE(at)));
  const records: { bytes: Buffer; positionAt: number }[] = [];
  let stride = 0;
  for (let at = start; at < start + size;) {
    const type = file.readUInt32LE(at);
    const trace = type === RecordType.AUXTRACE ? Number(file.readBigUInt64LE(at + 8)) : 0;
    const bytes = Buffer.from(file.subarray(at, (at += file.readUInt16LE(at + 6) + trace)));
    if (type === RecordType.AUX || trace) records.push({ bytes, positionAt: trace ? 16 : 8 });
    if (trace) stride = Math.max(stride, Number(bytes.readBigUInt64LE(16)) + trace);
  }
  const each = records.reduce((sum, { bytes }) => sum + bytes.length, 0);
  const copies = Math.ceil((megabytes * 1e6) / each);

  const features = file
    .subarray(FEATURES_AT, FEATURES_AT + 32)
    .reduce((sum, byte) => sum + byte.toString(2).replaceAll("0", "").length, 0);
  add(file, DATA_AT + 8, (copies - 1) * each);
  for (let n = 0; n < features; n++) add(file, start + size + SECTION_BYTES * n, (copies - 1) * each);
  const out = openSync(path, "w");
  writeSync(out, file.subarray(0, start + size));
  for (let n = 1; n < copies; n++) {
    for (const { bytes, positionAt } of records) {
      add(bytes, positionAt, stride);
      writeSync(out, bytes);
    }
  }
  writeSync(out, file.subarray(start + size));
  closeSync(out);
  return copies;
}
