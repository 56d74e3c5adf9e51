/** Finds out how a dump of instruction trace is framed, and which sources it has. core/coresight decodes it. */
import { sum } from "../base/collections.ts";
import { type ByteSource, chunksOf } from "../io/byte-source.ts";
import { FRAME_BYTES } from "../perf/segments.ts";

/** `frames` are as a sink writes them to memory. A trace `port` adds syncs, and a DSTREAM probe also footers. */
export type Framing = "none" | "frames" | "port" | "dstream";

const [DSTREAM_BLOCK, DSTREAM_DATA] = [512, 504];
const FRAME_SYNC = 0xffffff7f | 0;
const FIRST_RESERVED_ID = 0x70;
const [SYNC_ZEROS, SYNC_END, TRACE_INFO] = [11, 0x80, 0x01];
const JUDGED_BYTES = 4 << 20;

/** Frames as a sink would have written them. In a frame no even byte is 0xff, and in a sync every one is. */
export async function* framesIn(source: ByteSource, framing: Framing): AsyncGenerator<Uint8Array, void> {
  if (framing === "none" || framing === "frames") return yield* chunksOf(source);
  const frame = new Uint8Array(FRAME_BYTES);
  let [position, recent, filled, even] = [0, 0, -1, -1];
  for await (const chunk of chunksOf(source)) {
    const out = new Uint8Array(chunk.length + FRAME_BYTES);
    let size = 0;
    for (const byte of chunk) {
      if (framing === "dstream" && position++ % DSTREAM_BLOCK >= DSTREAM_DATA) continue;
      recent = (recent << 8) | byte;
      if (recent === FRAME_SYNC) [filled, even] = [0, -1];
      else if (filled >= 0 && even < 0) even = byte;
      else if (filled >= 0) {
        if (even !== 0xff) frame.set([even, byte], (filled += 2) - 2);
        if (filled === FRAME_BYTES) out.set(frame, (size += FRAME_BYTES) - FRAME_BYTES);
        [filled, even] = [filled % FRAME_BYTES, -1];
      }
    }
    yield out.subarray(0, size);
  }
}

/** Counts, for each trace ID, the syncs of ETMv4 and ETE that a Trace Info packet follows. */
class Syncs {
  readonly counts = new Map<number, number>();
  /** Of each ID: how many zeros came last, or -1 behind a sync. */
  private readonly zeros = new Int32Array(128);
  private id = 0;

  take(id: number, byte: number): void {
    const zeros = this.zeros[id];
    if (zeros < 0 && byte === TRACE_INFO) this.counts.set(id, (this.counts.get(id) ?? 0) + 1);
    this.zeros[id] = byte === 0 ? Math.max(zeros, 0) + 1 : byte === SYNC_END && zeros >= SYNC_ZEROS ? -1 : 0;
  }

  takeFrames(bytes: Uint8Array): void {
    for (let start = 0; start + FRAME_BYTES <= bytes.length; start += FRAME_BYTES) {
      for (let at = start, flags = bytes[start + 15]; at < start + 15; at += 2, flags >>= 1) {
        const before = this.id;
        if (bytes[at] & 1) this.id = bytes[at] >> 1;
        else this.take(before, bytes[at] | (flags & 1));
        if (at < start + 14) this.take(flags & 1 ? before : this.id, bytes[at + 1]);
      }
    }
  }
}

async function syncsIn(source: ByteSource, framing: Framing): Promise<[id: number, count: number][]> {
  const syncs = new Syncs();
  for await (const chunk of framesIn(source, framing)) {
    if (framing === "none") for (const byte of chunk) syncs.take(1, byte);
    else syncs.takeFrames(chunk);
  }
  return [...syncs.counts].filter(([id]) => id > 0 && id < FIRST_RESERVED_ID).sort(([a], [b]) => a - b);
}

/** Trace that has no frames is full of atoms that would be reserved IDs. */
async function hasReservedIds(source: ByteSource): Promise<boolean> {
  for await (const chunk of chunksOf(source))
    if (chunk.some((byte, at) => at % 2 === 0 && byte & 1 && byte > 0xe0 && byte < 0xfb)) return true;
  return false;
}

/** The reading under which most syncs appear. Nothing if none does. */
export async function framingOf(source: ByteSource): Promise<Framing | undefined> {
  const start = { size: Math.min(source.size, JUDGED_BYTES), readInto: source.readInto.bind(source) };
  const framed: Framing[] = ["frames", "port", "dstream"];
  let [best, most]: [Framing | undefined, number] = [undefined, 0];
  for (const framing of (await hasReservedIds(start))
    ? ["none" as const, ...framed]
    : [...framed, "none" as const]) {
    const count = sum((await syncsIn(start, framing)).map(([, syncs]) => syncs));
    if (count > most) [best, most] = [framing, count];
  }
  return best;
}

export async function traceIdsIn(source: ByteSource, framing: Framing): Promise<number[]> {
  return framing === "none" ? [] : (await syncsIn(source, framing)).map(([id]) => id);
}
