import { InputError } from "../base/input-error.ts";
import type { Extent } from "../base/interval.ts";
import { type ByteSource, readRange, startsWith } from "../io/byte-source.ts";
import { Fields, parsesWhole } from "../io/fields.ts";
import type { Events } from "./events.ts";
import { privatePart } from "./features.ts";

export interface Header {
  /** `killed` is a file that perf never finished: it has records, but no sizes and no feature sections. */
  form: "file" | "pipe" | "killed";
  dataStart: number;
  /** Where the records should end. In a file that was cut short, that is beyond its size. */
  dataEnd: number;
  features: number[];
}

const PIPE_HEADER_BYTES = 16;
const FILE_HEADER_BYTES = 104;
const SECTION_BYTES = 16;
const LARGEST_SECTION = 256 << 20;
const RECORD_AGAIN = "Copy the file again, or record again.";

const OTHER_FORMATS: [magic: string, name: string, fix: string][] = [
  [
    "\x7fELF",
    "an ELF binary",
    "Open the perf.data that perf wrote, and add this file as one of its binaries.",
  ],
  ...["BZh", "\x1f\x8b", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "PK\x03\x04"].map(
    (magic): [string, string, string] => [
      magic,
      "an archive with no capture in it",
      "If `perf archive` made it, it holds the binaries: open the perf.data with it.",
    ],
  ),
];

export function isCapture(start: Uint8Array): boolean {
  return ["PERFILE2", "2ELIFREP", "PERFFILE"].some((magic) => startsWith(start, magic));
}

function refuse(start: Uint8Array): InputError {
  if (!start.length)
    return new InputError("The file is empty.", "Check that `perf record` ran, and copy its output again.");
  if (startsWith(start, "2ELIFREP")) {
    return new InputError(
      "This capture was recorded on a big-endian machine, and Sightline reads little-endian ones only.",
      "Read it with `perf report`, or record on a little-endian system.",
    );
  }
  if (startsWith(start, "PERFFILE")) {
    return new InputError(
      "This capture has the format of perf before Linux 3.4.",
      "Record again with a newer perf.",
    );
  }
  const other = OTHER_FORMATS.find(([magic]) => startsWith(start, magic));
  if (other) return new InputError(`This is not a perf.data capture, but ${other[1]}.`, other[2]);
  return new InputError(
    "This is not a perf.data capture: it does not begin with PERFILE2.",
    "Open the file that `perf record` wrote, not the text of `perf report` or `perf script`.",
  );
}

/** Reads the header, and a file's attributes into `events`. */
export async function readHeader(source: ByteSource, events: Events): Promise<Header> {
  const start = await readRange(source, 0, FILE_HEADER_BYTES);
  if (!startsWith(start, "PERFILE2")) throw refuse(start);
  const cutShort = new InputError(
    `The capture is cut short: it ends in its header, after ${source.size} bytes.`,
    RECORD_AGAIN,
  );
  if (start.length < PIPE_HEADER_BYTES) throw cutShort;
  const fields = Fields.of(start.subarray(8));
  if (fields.size() === PIPE_HEADER_BYTES) {
    return { form: "pipe", dataStart: PIPE_HEADER_BYTES, dataEnd: source.size, features: [] };
  }
  if (start.length < FILE_HEADER_BYTES) throw cutShort;

  const [attrBytes, attrsStart, attrsSize, dataStart, dataSize] = fields.list(() => fields.size(), 5);
  fields.skip(SECTION_BYTES);
  const bitmap = fields.bytes(32);
  const damaged = new InputError(
    "The capture's header is damaged: its sections lie outside the file.",
    RECORD_AGAIN,
  );
  if (attrsSize > LARGEST_SECTION || attrBytes <= SECTION_BYTES || dataStart < PIPE_HEADER_BYTES)
    throw damaged;
  if (dataStart > source.size) throw dataStart > LARGEST_SECTION ? damaged : cutShort;

  const attrs = Fields.of(await readRange(source, attrsStart, attrsSize));
  while (attrs.remaining >= attrBytes) {
    const attr = attrs.take(attrBytes - SECTION_BYTES);
    const ids = await readSection(source, attrs);
    if (!parsesWhole(() => events.add(attr, ids ?? Fields.of(new Uint8Array())))) throw damaged;
  }
  if (dataSize === 0) return { form: "killed", dataStart, dataEnd: source.size, features: [] };
  const features = [...Array(256).keys()].filter((bit) => bitmap[bit >> 3] & (1 << (bit & 7)));
  return { form: "file", dataStart, dataEnd: dataStart + dataSize, features };
}

/** Reads an offset and a size, then that section if it is all there. */
async function readSection(source: ByteSource, place: Fields): Promise<Fields | undefined> {
  if (place.remaining < SECTION_BYTES) return undefined;
  const [offset, size] = [place.size(), place.size()];
  if (size > LARGEST_SECTION || offset + size > source.size) return undefined;
  return Fields.of(await readRange(source, offset, size));
}

/** Also where the file ends inside one. */
export async function privateExtentsOf(source: ByteSource, header: Header): Promise<Extent[]> {
  const table = Fields.of(await readRange(source, header.dataEnd, header.features.length * SECTION_BYTES));
  return header.features.flatMap((feature) => {
    const place = table.remaining < SECTION_BYTES ? undefined : { offset: table.size(), size: table.size() };
    return place && place.offset >= header.dataEnd ? privatePart(feature, place) : [];
  });
}

/** Yields each wanted feature section. Any that the file has lost is yielded too, with no fields. */
export async function* readFeatureSections(
  source: ByteSource,
  header: Header,
  wanted: (feature: number) => boolean,
): AsyncGenerator<[feature: number, fields: Fields | undefined]> {
  const table = await readRange(source, header.dataEnd, header.features.length * SECTION_BYTES);
  for (const [index, feature] of header.features.entries()) {
    const place = Fields.of(table.subarray(index * SECTION_BYTES));
    if (wanted(feature)) yield [feature, await readSection(source, place)];
    else if (place.remaining < SECTION_BYTES || place.size() + place.size() > source.size)
      yield [feature, undefined];
  }
}
