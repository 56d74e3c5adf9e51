// Takes the host name and the command line out of the files of an anonymous bundle (a capture that is shared with its
// binaries and sources). The name is overwritten with as many `x` as it has bytes, so every offset stays valid.
// remaining-name.ts looks for the name where it cannot be overwritten.

import { lastIndexAtOrBefore } from "../../base/collections.ts";
import type { Extent } from "../../base/interval.ts";
import { type ByteSource, readRange } from "../../io/byte-source.ts";
import type { Recording } from "../../perf/recording.ts";

/** A shorter name occurs by chance in machine code, which overwriting it would change. */
const MIN_NAME_BYTES_IN_BINARY = 5;
/** So many printable characters around a short name show that it lies in a string, and is not there by chance. */
const MIN_STRING_CONTEXT = 8;
const FILLER = "x";
const UNDERSCORE = "_".charCodeAt(0);
const SPACE = " ".charCodeAt(0);
const TILDE = "~".charCodeAt(0);

/** Decides whether to overwrite the occurrence of the name that lies from `start` up to `end`. */
type OccurrenceTest = (start: number, end: number) => boolean;

const EVERY_OCCURRENCE: OccurrenceTest = () => true;

function isAlphanumeric(byte: number | undefined): boolean {
  return byte !== undefined && /[A-Za-z\d]/.test(String.fromCharCode(byte));
}

function isPrintable(byte: number | undefined): boolean {
  return byte !== undefined && byte >= SPACE && byte <= TILDE;
}

/** Whether a word is surrounded by text. A part of an identifier, such as `vm` in `vm_area`, does not count. */
function isInString(bytes: Uint8Array, start: number, end: number): boolean {
  if (bytes[start - 1] === UNDERSCORE || bytes[end] === UNDERSCORE) return false;
  let before = 0;
  while (before < MIN_STRING_CONTEXT && isPrintable(bytes[start - before - 1])) before++;
  let after = 0;
  while (after < MIN_STRING_CONTEXT && isPrintable(bytes[end + after])) after++;
  return before + after >= MIN_STRING_CONTEXT;
}

/** Only whole words count, so that on a host `graph` a function `paragraph` keeps its name. */
function isWholeWordAt(bytes: Uint8Array, start: number, word: Uint8Array): boolean {
  if (!word.every((byte, index) => bytes[start + index] === byte)) return false;
  return !isAlphanumeric(bytes[start - 1]) && !isAlphanumeric(bytes[start + word.length]);
}

/** Whether `redacted` could be `original` with a word overwritten. */
export function isRedactionOf(redacted: string, original: string): boolean {
  if (redacted.length !== original.length) return false;
  return redacted.split("").every((char, index) => char === original[index] || char === FILLER);
}

/** Returns a file with zeros in some extents. In a perf.data, zeros read as an empty string or an empty list. */
export function withZeroedExtents(source: ByteSource, extents: Extent[]): ByteSource {
  return {
    size: source.size,
    async readInto(readOffset, target) {
      await source.readInto(readOffset, target);
      for (const { offset, size } of extents) {
        target.fill(0, Math.max(0, offset - readOffset), Math.max(0, offset + size - readOffset));
      }
    },
  };
}

export class Redaction {
  /** The files in which the name has been overwritten so far. The perf.data's own field for it does not count. */
  readonly changedFiles = new Set<string>();
  /** The host name with and without its domain, as recorded and in lower case. The longest comes first. */
  private readonly spellings: Uint8Array[];
  private readonly maxNameBytes: number;

  constructor(private readonly recording: Recording) {
    const fullName = recording.machine.host ?? "";
    const withoutDomain = fullName.split(".")[0];
    const spellings = new Set([fullName, fullName.toLowerCase(), withoutDomain, withoutDomain.toLowerCase()]);
    spellings.delete("");
    this.spellings = [...spellings].map((spelling) => new TextEncoder().encode(spelling));
    this.maxNameBytes = this.spellings.at(0)?.length ?? 0;
  }

  /** Whether the name is too short to be overwritten in a file that is not text. */
  get isNameShort(): boolean {
    return this.spellings.some(({ length }) => length < MIN_NAME_BYTES_IN_BINARY);
  }

  isNameInText(text: string): boolean {
    return this.redactText(text) !== text;
  }

  /** Whether a stream of bytes has the name. A short name counts only inside a string. */
  async isNameInBytes(chunks: AsyncIterable<Uint8Array>): Promise<boolean> {
    // The name and the text around it can lie across two chunks, so the end of each is searched again.
    const overlapBytes = this.maxNameBytes + 2 * MIN_STRING_CONTEXT;
    let overlap = new Uint8Array();
    for await (const chunk of chunks) {
      const copy = new Uint8Array(overlap.length + chunk.length);
      copy.set(overlap);
      copy.set(chunk, overlap.length);
      overlap = copy.slice(-overlapBytes);
      const isNoAccident: OccurrenceTest = (start, end) =>
        end - start >= MIN_NAME_BYTES_IN_BINARY || isInString(copy, start, end);
      if (this.overwriteName(copy, isNoAccident)) return true;
    }
    return false;
  }

  redactText(text: string): string {
    const bytes = new TextEncoder().encode(text);
    const hasChanged = this.overwriteName(bytes, EVERY_OCCURRENCE);
    return hasChanged ? new TextDecoder().decode(bytes) : text;
  }

  redactTextFile(fileName: string, source: ByteSource): ByteSource {
    return this.redactWhileReading(fileName, source, EVERY_OCCURRENCE);
  }

  /** A short name is left as it is, and so is a name at an offset for which `mayChangeAt` returns false. */
  redactBinaryFile(
    fileName: string,
    source: ByteSource,
    mayChangeAt: (offset: number) => boolean = () => true,
  ): ByteSource {
    const shouldOverwrite: OccurrenceTest = (start, end) =>
      end - start >= MIN_NAME_BYTES_IN_BINARY && mayChangeAt(start);
    return this.redactWhileReading(fileName, source, shouldOverwrite);
  }

  /** Zeroes the fields for the host name and the command line, and overwrites the name outside the trace. */
  redactCapture(fileName: string, source: ByteSource): ByteSource {
    const traceExtents = this.recording.auxSegments.toSorted((a, b) => a.offset - b.offset);
    const isOutsideTrace = (fileOffset: number): boolean => {
      const index = lastIndexAtOrBefore(traceExtents, ({ offset }) => offset <= fileOffset);
      const preceding = traceExtents[index] as Extent | undefined;
      return !preceding || fileOffset >= preceding.offset + preceding.size;
    };
    return this.redactBinaryFile(
      fileName,
      withZeroedExtents(source, this.recording.privateExtents),
      isOutsideTrace,
    );
  }

  /** Wraps a file so that each read of it is redacted. `shouldOverwrite` is given offsets in the file. */
  private redactWhileReading(
    fileName: string,
    source: ByteSource,
    shouldOverwrite: OccurrenceTest,
  ): ByteSource {
    // The name and the bytes next to it can lie across the edges of a read, so a wider window is read.
    const margin = this.maxNameBytes + 1;
    return {
      size: source.size,
      readInto: async (offset, target) => {
        const windowOffset = Math.max(0, offset - margin);
        const targetStart = offset - windowOffset;
        const targetEnd = targetStart + target.length;
        const window = await readRange(source, windowOffset, targetEnd + margin);
        const hasChanged = this.overwriteName(window, (start, end) => {
          const overlapsTarget = end > targetStart && start < targetEnd;
          return overlapsTarget && shouldOverwrite(windowOffset + start, windowOffset + end);
        });
        if (hasChanged) this.changedFiles.add(fileName);
        target.set(window.subarray(targetStart, targetEnd));
      },
    };
  }

  /** Changes `bytes` in place, and returns whether anything was overwritten. */
  private overwriteName(bytes: Uint8Array, shouldOverwrite: OccurrenceTest): boolean {
    let hasChanged = false;
    for (const spelling of this.spellings) {
      let start = bytes.indexOf(spelling[0]);
      while (start >= 0) {
        const end = start + spelling.length;
        if (isWholeWordAt(bytes, start, spelling) && shouldOverwrite(start, end)) {
          bytes.fill(FILLER.charCodeAt(0), start, end);
          hasChanged = true;
        }
        start = bytes.indexOf(spelling[0], start + 1);
      }
    }
    return hasChanged;
  }
}
