/** `perf record --threads` writes the header to `data`, and each thread's records to `data.N`. */
import { sum } from "../base/collections.ts";
import { chunksOf, readRange } from "../io/byte-source.ts";
import type { FileRef, Host } from "../io/host.ts";
import { Events } from "../perf/events.ts";
import { readHeader } from "../perf/header.ts";

const [DATA_SIZE_AT, SECTION_BYTES] = [48, 16];

/** Joins them into one capture, with the parts behind the records of `data`. */
export async function joinThreads(host: Host, data: FileRef, parts: FileRef[]): Promise<FileRef> {
  const source = host.open(data);
  const { form, dataStart, dataEnd, features } = await readHeader(source, new Events());
  if (form === "pipe" || dataEnd > data.size) return data;
  const added = BigInt(sum(parts.map(({ size }) => size)));
  const [header, table] = [
    await readRange(source, 0, dataStart),
    await readRange(source, dataEnd, SECTION_BYTES * features.length),
  ];
  const grow = ({ buffer }: Uint8Array, at: number): void => {
    const view = new DataView(buffer);
    view.setBigUint64(at, view.getBigUint64(at, true) + added, true);
  };
  if (form === "file" && header.length >= DATA_SIZE_AT + 8) grow(header, DATA_SIZE_AT);
  for (let at = 0; at + SECTION_BYTES <= table.length; at += SECTION_BYTES) grow(table, at);

  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield header;
    yield* chunksOf(source, dataStart, dataEnd);
    for (const part of parts) yield* chunksOf(host.open(part));
    yield table;
    yield* chunksOf(source, dataEnd + table.length);
  }
  return host.spool(data.name, chunks());
}
