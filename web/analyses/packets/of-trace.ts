// Lists the CoreSight or SPE packets of an AUX segment, which is the trace of one AUX record, for `sightline
// dump` and the Packets tab. The listing can begin at any offset. Our C++ core parses the packets. This file
// finds a synchronization point from which the parser can start, and feeds the parser the bytes.
//
// The parser is called a lister, and the inspector is the WebAssembly module that contains it. The lookback
// is how far before the first wanted packet parsing starts. `recording` is the index of the perf.data. A
// segment's `sink` is UNFRAMED if its trace is not in CoreSight frames, and so is that of a single CPU.

import type { Control } from "../../base/control.ts";
import { toColumns } from "../../core/columns.ts";
import { GUESS, PACKET_KINDS, SHOWN_BYTES, UNFRAMED } from "../../core/enums.ts";
import type { Inspector, PacketLister, PacketRows } from "../../core/inspector.ts";
import { type QueryContext, spanColumns, unitColumns } from "../../engine/index.ts";
import { readRange } from "../../io/byte-source.ts";
import { isDecodable } from "../../perf/recording.ts";
import { FRAME_BYTES, type AuxSegment } from "../../perf/segments.ts";
import type { TraceInfo } from "../../perf/trace-info.ts";
import { idIfKnown } from "../common/columns.ts";
import { formatFirstBytes, isAllowedBy, type Packet, type PacketQuery } from "./packet.ts";

/**
 * The lookback starts small, and grows if the parser reaches a wanted packet before any synchronization
 * point.
 */
const MIN_LOOKBACK_BYTES = 16 << 10;
const MAX_LOOKBACK_BYTES = 16 << 20;
const LOOKBACK_GROWTH = 8;
/** The chunks of trace start small, since a caller often wants only a screenful of rows, and then double. */
const MIN_CHUNK_BYTES = 1 << 10;
const MAX_CHUNK_BYTES = 64 << 10;
/** To keep the packets of interleaved CPUs in order, the parser may return a packet this many bytes late. */
const MAX_ROW_DELAY_BYTES = 128 << 10;

/** The first offset, the kinds and the addresses of the packets that the core is to list. */
type PacketFilter = Parameters<Inspector["listEtm"]>[2];

interface ListerSetup {
  trace: TraceInfo;
  segment: AuxSegment;
  /** Describes to the core the part of the segment that it will be fed. */
  span: ReturnType<typeof spanColumns>;
  filter: PacketFilter;
}

/** Creates the core's packet parser for each kind of trace. */
const LISTERS = {
  etm(inspector: Inspector, { trace, segment, span, filter }: ListerSetup): PacketLister {
    // Trace in frames can come from every trace unit that writes to the sink.
    const units = trace.units.filter(({ cpu, sink }) =>
      segment.sink === UNFRAMED ? cpu === segment.cpu : sink === segment.sink,
    );
    return inspector.listEtm(span, unitColumns(units), filter);
  },
  spe(inspector: Inspector, { trace, segment, span, filter }: ListerSetup): PacketLister {
    // A model that is listed for a negative CPU number applies to all CPUs.
    const model = trace.models.find(({ cpu }) => cpu === segment.cpu || cpu < 0);
    return inspector.listSpe(span, model?.midr ?? 0, filter);
  },
};

/** Returns a mask with a bit for each wanted entry of `PACKET_KINDS`. An empty list means all kinds. */
export function packetKindMask(wantedKinds: readonly string[] | undefined): number {
  let mask = 0;
  for (const [bit, kind] of PACKET_KINDS.entries()) {
    if (isAllowedBy(wantedKinds, kind)) mask |= 1 << bit;
  }
  return mask;
}

function toPackets(rows: PacketRows, segment: AuxSegment, traceBase: number, queue?: number): Packet[] {
  // The core returns the texts of all rows as one string, with tabs between them.
  const meanings = rows.meanings.split("\t");
  return Array.from(rows.offset, (offset, row) => ({
    offset: traceBase + offset,
    size: rows.size[row],
    kind: PACKET_KINDS[rows.kind[row]],
    queue,
    cpu: idIfKnown(rows.cpu[row]),
    sink: segment.sink === UNFRAMED ? undefined : segment.sink,
    traceId: idIfKnown(rows.traceId[row]),
    address: rows.hasAddress[row] ? rows.address[row] : undefined,
    bytes: formatFirstBytes(rows.bytes, row * SHOWN_BYTES, rows.size[row]),
    meaning: meanings[row].replace(/\s*\n\s*/g, " "),
  }));
}

/** Opens a parser that is to be fed from `offsetInSegment` bytes into the segment. */
async function openLister(
  { recording, code }: QueryContext,
  segmentIndex: number,
  offsetInSegment: number,
  filter: PacketFilter,
): Promise<PacketLister> {
  const { trace } = recording;
  if (!isDecodable(trace)) throw new Error("trace that cannot be decoded has a segment");
  const segment = recording.auxSegments[segmentIndex];
  const spans = [{ segment: segmentIndex, offsetInSegment, size: segment.size - offsetInSegment }];
  // The start may be inside an SPE record, so the core must guess where the next one begins.
  const span = spanColumns(recording, spans, GUESS);
  return LISTERS[trace.kind](await code.getInspector(), { trace, segment, span, filter });
}

/**
 * Yields the packets that the query selects, in batches. `queue`, perf's number for the ring buffer, is only
 * copied into the packets.
 */
export async function* streamSegmentPackets(
  context: QueryContext,
  segmentIndex: number,
  queue: number | undefined,
  query: PacketQuery,
  control: Control,
): AsyncGenerator<Packet[]> {
  // The query and the packets have file offsets, which are greater by `base` than the offsets in the trace's
  // bytes.
  const { source, base } = context.trace;
  const segment = context.recording.auxSegments[segmentIndex];
  const segmentEnd = segment.offset + segment.size;
  const from = Math.max(segment.offset, (query.from ?? 0) - base);
  const until = (query.until ?? Infinity) - base;
  const addresses = toColumns(query.addresses ?? [], "from", "until");
  const filter = { from, kinds: packetKindMask(query.kinds), addresses };

  /**
   * Yields the packets, and returns true. If the lookback holds no synchronization point and a longer
   * lookback is possible, it yields nothing and returns false.
   */
  async function* parseWithLookback(lookback: number): AsyncGenerator<Packet[], boolean> {
    // The start is rounded down to a whole CoreSight frame, because a frame cannot be parsed from its middle.
    const offsetInSegment = Math.max(
      0,
      Math.floor((from - lookback - segment.offset) / FRAME_BYTES) * FRAME_BYTES,
    );
    let mayRetry = offsetInSegment > 0 && lookback < MAX_LOOKBACK_BYTES;
    let next = segment.offset + offsetInSegment;
    let chunkBytes = MIN_CHUNK_BYTES;
    const lister = await openLister(context, segmentIndex, offsetInSegment, filter);
    try {
      while (next < segmentEnd) {
        control.signal?.throwIfAborted();
        // The first chunk also has all of the lookback.
        const chunkEnd = Math.min(Math.max(next, from) + chunkBytes, segmentEnd);
        const bytes = await readRange(source, next, chunkEnd - next);
        next += bytes.length;
        const rows = lister.feed(bytes, next === segmentEnd);
        // Only the first chunk can cause a retry, because after it rows have been yielded.
        if (mayRetry && lister.metUnsynced()) return false;
        mayRetry = false;

        const packets = toPackets(rows, segment, base, queue);
        yield packets.filter(({ offset, cpu }) => offset - base < until && isAllowedBy(query.cpus, cpu));
        control.onProgress?.((base + next) / (base + source.size));
        const lastRowOffset = rows.offset[rows.offset.length - 1];
        if (lastRowOffset >= until || next >= until + MAX_ROW_DELAY_BYTES) break;
        chunkBytes = Math.min(2 * chunkBytes, MAX_CHUNK_BYTES);
      }
      return true;
    } finally {
      lister.delete();
    }
  }

  let lookback = MIN_LOOKBACK_BYTES;
  while (true) {
    const wasSynchronized = yield* parseWithLookback(lookback);
    if (wasSynchronized) return;
    lookback = Math.min(LOOKBACK_GROWTH * lookback, MAX_LOOKBACK_BYTES);
  }
}
