// Simulates the CoreSight trace formatter, which lets several trace sources share one buffer (Arm CoreSight
// Architecture Specification, "Trace Formatter"). A frame has 16 bytes. Each even byte is either a new trace
// ID or data, as its bit 0 tells; each odd byte is data, except the last, which holds one auxiliary bit for
// each even byte.

/** Bytes that one trace source emitted. */
export interface SourceBytes {
  traceId: number;
  data: Uint8Array;
}

const FRAME_BYTES = 16;
const PAIRS_PER_FRAME = FRAME_BYTES / 2;
/** The last frame is filled up with zeros of trace ID 0, so the input is extended by this many of them. */
const FILLER_BYTES = 2 * FRAME_BYTES;
/** The number of bytes that each source sends before the next one has its turn. */
const INTERLEAVE_BYTES = 29;

const idByte = (traceId: number): number => (traceId << 1) | 1;

/** Packs the parts into frames, in order. */
export function formatFrames(parts: readonly SourceBytes[]): Buffer {
  const size = parts.reduce((sum, { data }) => sum + data.length, 0);
  const bytes = new Uint8Array(size + FILLER_BYTES);
  const traceIds = new Uint8Array(size + FILLER_BYTES);
  let partStart = 0;
  for (const { traceId, data } of parts) {
    bytes.set(data, partStart);
    traceIds.fill(traceId, partStart, partStart + data.length);
    partStart += data.length;
  }

  const maxFrames = Math.ceil((size + parts.length) / (FRAME_BYTES - 1)) + 1;
  const out = Buffer.allocUnsafe(FRAME_BYTES * maxFrames);
  let written = 0;
  let read = 0;
  let currentId = -1;
  while (read < size) {
    let auxiliaryBits = 0;
    for (let pair = 0; pair < PAIRS_PER_FRAME; pair++) {
      const hasOddData = pair < PAIRS_PER_FRAME - 1;
      if (traceIds[read] !== currentId) {
        currentId = traceIds[read];
        out[written++] = idByte(currentId);
      } else if (hasOddData && traceIds[read + 1] !== currentId) {
        // An ID cannot be in an odd byte. It goes first, and its auxiliary bit delays it by one data byte.
        currentId = traceIds[read + 1];
        out[written++] = idByte(currentId);
        auxiliaryBits |= 1 << pair;
      } else {
        // Bit 0 of an even data byte moves to its auxiliary bit.
        auxiliaryBits |= (bytes[read] & 1) << pair;
        out[written++] = bytes[read++] & ~1;
      }
      out[written++] = hasOddData ? bytes[read++] : auxiliaryBits;
    }
  }
  return out.subarray(0, written);
}

/** Takes a few bytes of each source in turn, which is how sources that trace at once reach their sink. */
export function interleave(sources: readonly SourceBytes[]): SourceBytes[] {
  const longest = Math.max(...sources.map(({ data }) => data.length));
  const parts: SourceBytes[] = [];
  for (let offset = 0; offset < longest; offset += INTERLEAVE_BYTES) {
    for (const { traceId, data } of sources) {
      if (offset < data.length)
        parts.push({ traceId, data: data.subarray(offset, offset + INTERLEAVE_BYTES) });
    }
  }
  return parts;
}
