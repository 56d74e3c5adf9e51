/** Takes the host name and the command line out of a bundle. Every byte keeps its place. */
import { lastAtOrBefore } from "../../engine/collections.ts";
import type { Recording } from "../../perf/recording.ts";
import { type ByteSource, type Extent, InputError, readRange } from "../../perf/source.ts";

/** A shorter name occurs by chance in machine code, and is removed only from its own field. */
const SHORTEST_SOUGHT = 5;
const FILLER = "x";

const isLetter = (byte: number | undefined): boolean =>
  byte !== undefined && /[A-Za-z\d]/.test(String.fromCharCode(byte));

/** Whether `redacted` is `original` with a word overwritten. */
export function isRedactionOf(redacted: string, original: string): boolean {
  return (
    redacted.length === original.length &&
    redacted.includes(FILLER.repeat(SHORTEST_SOUGHT)) &&
    redacted.split("").every((char, n) => char === original[n] || char === FILLER)
  );
}

export class Redaction {
  /** The files in which the name has been overwritten, besides its own field. */
  readonly changed = new Set<string>();
  /** The name with its domain, and without. */
  private readonly words: Uint8Array[];

  constructor(private readonly recording: Recording) {
    const { machine, privateExtents, records, images, names } = recording;
    const { host = "" } = machine;
    this.words = [...new Set([host, host.split(".")[0]])]
      .filter((word) => word.length >= SHORTEST_SOUGHT)
      .map((word) => new TextEncoder().encode(word));
    const isInRecords = [...images.map(({ path }) => path), ...names.values()].some((text) =>
      this.isIn(text),
    );
    if (
      privateExtents.some(({ offset }) => Number.isNaN(offset)) ||
      (isInRecords && (records.COMPRESSED || records.COMPRESSED2))
    ) {
      throw new InputError(
        "The host name cannot be removed from this capture, because it is in compressed records.",
        "Record without `-z`, or share the capture as it is.",
      );
    }
  }

  isIn(text: string): boolean {
    return this.overwrite(new TextEncoder().encode(text), () => true);
  }

  text(text: string): string {
    const bytes = new TextEncoder().encode(text);
    return this.overwrite(bytes, () => true) ? new TextDecoder().decode(bytes) : text;
  }

  file(name: string, source: ByteSource, mayChange: (offset: number) => boolean = () => true): ByteSource {
    // A word and its neighbours can lie across the edges of a read.
    const margin = (this.words.at(0)?.length ?? 0) + 1;
    return {
      size: source.size,
      readInto: async (offset, target) => {
        const from = Math.max(0, offset - margin);
        const bytes = await readRange(source, from, offset - from + target.length + margin);
        const isOwn = (at: number, end: number): boolean =>
          from + end > offset && from + at < offset + target.length && mayChange(from + at);
        if (this.overwrite(bytes, isOwn)) this.changed.add(name);
        target.set(bytes.subarray(offset - from, offset - from + target.length));
      },
    };
  }

  capture(name: string, source: ByteSource): ByteSource {
    const trace = this.recording.segments.toSorted((a, b) => a.offset - b.offset);
    const isOutsideTrace = (at: number): boolean => {
      const before = trace[lastAtOrBefore(trace, ({ offset }) => offset <= at)] as Extent | undefined;
      return !before || at >= before.offset + before.size;
    };
    return this.file(name, blanked(source, this.recording.privateExtents), isOutsideTrace);
  }

  /** Only whole words, so that a host `graph` leaves a function `paragraph` its name. */
  private overwrite(bytes: Uint8Array, accept: (at: number, end: number) => boolean): boolean {
    let hasChanged = false;
    for (const word of this.words) {
      for (let at = bytes.indexOf(word[0]); at >= 0; at = bytes.indexOf(word[0], at + 1)) {
        const end = at + word.length;
        if (bytes[at + 1] !== word[1] || !word.every((byte, n) => bytes[at + n] === byte)) continue;
        if (isLetter(bytes[at - 1]) || isLetter(bytes[end]) || !accept(at, end)) continue;
        bytes.fill(FILLER.charCodeAt(0), at, end);
        hasChanged = true;
      }
    }
    return hasChanged;
  }
}

/** Zeros read as an empty text, and as an empty list. */
function blanked(source: ByteSource, extents: Extent[]): ByteSource {
  return {
    size: source.size,
    async readInto(at, target) {
      await source.readInto(at, target);
      for (const { offset, size } of extents)
        target.fill(0, Math.max(0, offset - at), Math.max(0, offset + size - at));
    },
  };
}
