export interface TracePiece {
  traceId: number;
  data: Uint8Array;
}

const FRAME_BYTES = 16;
/** The last frame is filled with bytes of ID 0. */
const FILLER = 2 * FRAME_BYTES;

/** The CoreSight formatter: packs the pieces, in order, into frames. */
export function formatFrames(pieces: readonly TracePiece[]): Buffer {
  const size = pieces.reduce((sum, { data }) => sum + data.length, 0);
  const bytes = Buffer.concat(
    pieces.map(({ data }) => data),
    size + FILLER,
  );
  const ids = new Uint8Array(size + FILLER);
  let filled = 0;
  for (const { traceId, data } of pieces) ids.fill(traceId, filled, (filled += data.length));

  const out = Buffer.allocUnsafe(FRAME_BYTES * Math.ceil((size + pieces.length) / 15 + 1));
  let written = 0;
  for (let at = 0, current = -1; at < size;) {
    let flags = 0;
    for (let slot = 0; slot < 8; slot++) {
      // The odd byte of the last slot holds the flags.
      const hasOddByte = slot < 7;
      if (ids[at] !== current) {
        current = ids[at];
        out[written++] = (current << 1) | 1;
      } else if (hasOddByte && ids[at + 1] !== current) {
        // The flag delays the new ID until after the odd byte.
        current = ids[at + 1];
        out[written++] = (current << 1) | 1;
        flags |= 1 << slot;
      } else {
        flags |= (bytes[at] & 1) << slot;
        out[written++] = bytes[at++] & 0xfe;
      }
      out[written++] = hasOddByte ? bytes[at++] : flags;
    }
  }
  return out.subarray(0, written);
}

/** Takes `step` bytes of each source in turn, as sources that trace at once reach their sink. */
export function interleave(sources: readonly TracePiece[], step: number): TracePiece[] {
  const pieces: TracePiece[] = [];
  for (let at = 0; sources.some(({ data }) => at < data.length); at += step) {
    for (const { traceId, data } of sources) {
      if (at < data.length) pieces.push({ traceId, data: data.subarray(at, at + step) });
    }
  }
  return pieces;
}
