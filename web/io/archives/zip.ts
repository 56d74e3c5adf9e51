/** Zip archives whose members are stored, so that they can be read by ranges. */
import type { FileEntry } from "@zip.js/zip.js";
import { InputError } from "../../base/input-error.ts";
import { type ByteSource, readRange, startsWith } from "../byte-source.ts";
import { Fields } from "../fields.ts";
import type * as ZipLibrary from "./zip-library.ts";

const LOCAL_HEADER_BYTES = 30;
/** The same contents make the same bytes. */
const WRITING = { level: 0, lastModDate: new Date(2000, 0, 1), extendedTimestamp: false };

/** It is as large as the rest of the engine, and most runs meet no zip. */
const library = (): Promise<typeof ZipLibrary> => import("./zip-library.ts");

export type Member = [name: string, source: ByteSource];

/** `onRead` is told of each chunk, and can throw to stop. */
export async function writeZip(
  members: Iterable<Member>,
  write: (bytes: Uint8Array) => Promise<void>,
  onRead: (size: number) => void,
): Promise<void> {
  const { SourceReader, ZipWriter } = await library();
  const zip = new ZipWriter(new WritableStream<Uint8Array>({ write }), WRITING);
  for (const [name, source] of members) await zip.add(name, new SourceReader(source, onRead));
  await zip.close();
}

/** A failure to read the file is passed on. Any other is damage, and gives nothing. */
function unlessDamaged(error: unknown): undefined {
  if (error instanceof InputError) throw error;
  return undefined;
}

export async function listZip(source: ByteSource): Promise<Map<string, FileEntry> | undefined> {
  const { SourceReader, ZipReader } = await library();
  const entries = await new ZipReader(new SourceReader(source)).getEntries().catch(unlessDamaged);
  return entries && new Map(entries.flatMap((entry) => (entry.directory ? [] : [[entry.filename, entry]])));
}

/** Where a member's bytes begin. */
export async function startOf(source: ByteSource, entry: FileEntry): Promise<number | undefined> {
  const header = await readRange(source, entry.offset, LOCAL_HEADER_BYTES);
  if (header.length < LOCAL_HEADER_BYTES || !startsWith(header, "PK\x03\x04")) return undefined;
  const lengths = Fields.of(header.subarray(LOCAL_HEADER_BYTES - 4));
  const start = entry.offset + LOCAL_HEADER_BYTES + lengths.u16() + lengths.u16();
  return start + entry.compressedSize <= source.size ? start : undefined;
}

export async function matchesChecksum(entry: FileEntry): Promise<boolean> {
  const reading = entry.getData(new WritableStream(), { checkSignature: true });
  return (await reading.then(() => true, unlessDamaged)) ?? false;
}
