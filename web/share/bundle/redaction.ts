/** Takes the host name and the command line out of a bundle. Every byte keeps its place. */
import { lastAtOrBefore } from "../../base/collections.ts";
import type { Extent } from "../../base/interval.ts";
import { type ByteSource, readRange } from "../../io/byte-source.ts";
import type { Recording } from "../../perf/recording.ts";

/** A shorter name occurs by chance in machine code, which overwriting it would change. */
const SHORTEST_OVERWRITTEN = 5;
/** So many printable characters around a short name tell a string from chance. */
const STRING_CONTEXT = 8;
const FILLER = "x";
const UNDERSCORE = "_".charCodeAt(0);

const isLetter = (byte: number | undefined): boolean =>
  byte !== undefined && /[A-Za-z\d]/.test(String.fromCharCode(byte));

const isPrintable = (byte: number | undefined): boolean => byte !== undefined && byte >= 0x20 && byte < 0x7f;

/** A part of an identifier, such as `vm` in `vm_area`, does not count. */
function isInString(bytes: Uint8Array, at: number, end: number): boolean {
  if (bytes[at - 1] === UNDERSCORE || bytes[end] === UNDERSCORE) return false;
  let [before, after] = [0, 0];
  while (before < STRING_CONTEXT && isPrintable(bytes[at - before - 1])) before++;
  while (after < STRING_CONTEXT && isPrintable(bytes[end + after])) after++;
  return before + after >= STRING_CONTEXT;
}

/** Whether `redacted` is `original` with a word overwritten. */
export function isRedactionOf(redacted: string, original: string): boolean {
  return (
    redacted.length === original.length &&
    redacted.split("").every((char, n) => char === original[n] || char === FILLER)
  );
}

export class Redaction {
  /** The files in which the name has been overwritten, besides its own field. */
  readonly changed = new Set<string>();
  /** The name with its domain and without, as it is spelled and in lower case. The longest comes first. */
  private readonly words: Uint8Array[];

  constructor(private readonly recording: Recording) {
    const { host = "" } = recording.machine;
    this.words = [...new Set([host, host.split(".")[0]].flatMap((word) => [word, word.toLowerCase()]))]
      .filter(Boolean)
      .map((word) => new TextEncoder().encode(word));
  }

  /** Whether the name is too short to be overwritten in a file that is not text. */
  get isShort(): boolean {
    return this.words.some(({ length }) => length < SHORTEST_OVERWRITTEN);
  }

  isIn(text: string): boolean {
    return this.text(text) !== text;
  }

  text(text: string): string {
    const bytes = new TextEncoder().encode(text);
    return this.overwrite(bytes, () => true) ? new TextDecoder().decode(bytes) : text;
  }

  /** Whether these bytes have the name. A short one counts only inside a string. */
  async isInBytes(chunks: AsyncIterable<Uint8Array>): Promise<boolean> {
    const margin = (this.words.at(0)?.length ?? 0) + 2 * STRING_CONTEXT;
    let tail = new Uint8Array();
    for await (const chunk of chunks) {
      const bytes = new Uint8Array(tail.length + chunk.length);
      bytes.set(tail);
      bytes.set(chunk, tail.length);
      tail = bytes.slice(-margin);
      if (this.overwrite(bytes, (at, end) => end - at >= SHORTEST_OVERWRITTEN || isInString(bytes, at, end)))
        return true;
    }
    return false;
  }

  textFile(name: string, source: ByteSource): ByteSource {
    return this.overwritten(name, source, () => true);
  }

  binaryFile(
    name: string,
    source: ByteSource,
    mayChange: (offset: number) => boolean = () => true,
  ): ByteSource {
    return this.overwritten(
      name,
      source,
      (offset, length) => length >= SHORTEST_OVERWRITTEN && mayChange(offset),
    );
  }

  capture(name: string, source: ByteSource): ByteSource {
    const trace = this.recording.segments.toSorted((a, b) => a.offset - b.offset);
    const isOutsideTrace = (at: number): boolean => {
      const before = trace[lastAtOrBefore(trace, ({ offset }) => offset <= at)] as Extent | undefined;
      return !before || at >= before.offset + before.size;
    };
    return this.binaryFile(name, blanked(source, this.recording.privateExtents), isOutsideTrace);
  }

  private overwritten(
    name: string,
    source: ByteSource,
    mayChange: (offset: number, length: number) => boolean,
  ): ByteSource {
    // A word and its neighbours can lie across the edges of a read.
    const margin = (this.words.at(0)?.length ?? 0) + 1;
    return {
      size: source.size,
      readInto: async (offset, target) => {
        const from = Math.max(0, offset - margin);
        const bytes = await readRange(source, from, offset - from + target.length + margin);
        const isOwn = (at: number, end: number): boolean =>
          from + end > offset && from + at < offset + target.length && mayChange(from + at, end - at);
        if (this.overwrite(bytes, isOwn)) this.changed.add(name);
        target.set(bytes.subarray(offset - from, offset - from + target.length));
      },
    };
  }

  /** Only whole words, so that a host `graph` leaves a function `paragraph` its name. */
  private overwrite(bytes: Uint8Array, accept: (at: number, end: number) => boolean): boolean {
    let hasChanged = false;
    for (const word of this.words) {
      for (let at = bytes.indexOf(word[0]); at >= 0; at = bytes.indexOf(word[0], at + 1)) {
        const end = at + word.length;
        if (!word.every((byte, n) => bytes[at + n] === byte)) continue;
        if (isLetter(bytes[at - 1]) || isLetter(bytes[end]) || !accept(at, end)) continue;
        bytes.fill(FILLER.charCodeAt(0), at, end);
        hasChanged = true;
      }
    }
    return hasChanged;
  }
}

/** Zeros read as an empty text, and as an empty list. */
export function blanked(source: ByteSource, extents: Extent[]): ByteSource {
  return {
    size: source.size,
    async readInto(at, target) {
      await source.readInto(at, target);
      for (const { offset, size } of extents)
        target.fill(0, Math.max(0, offset - at), Math.max(0, offset + size - at));
    },
  };
}
