/** The packets of a segment, from any offset on. */
import type { Control } from "../../base/control.ts";
import { toColumns } from "../../core/columns.ts";
import { PACKET_KINDS } from "../../core/enums.ts";
import type { PacketLister, PacketRows } from "../../core/inspector.ts";
import { GUESS, type QueryContext, spanColumns, unitColumns } from "../../engine/index.ts";
import { readRange } from "../../io/byte-source.ts";
import { FRAME_BYTES, RAW, type Segment } from "../../perf/segments.ts";
import { among, type Packet, type PacketQuery, SHOWN_BYTES, spellBytes } from "./packet.ts";

/** A packet can be read only from a sync before it, which is usually this near. */
const [NEAR_SYNC, FURTHEST_SYNC] = [16 << 10, 16 << 20];
const [FIRST_CHUNK, LARGEST_CHUNK] = [1 << 10, 64 << 10];
/** How long the core can hold a row back for the sake of order. */
const LONGEST_WAIT = 128 << 10;

function toPackets(rows: PacketRows, segment: Segment, base: number, queue?: number): Packet[] {
  const meanings = rows.meanings.split("\t");
  return Array.from(rows.offset, (offset, row) => ({
    offset: base + offset,
    size: rows.size[row],
    kind: PACKET_KINDS[rows.kind[row]],
    queue,
    cpu: rows.cpu[row] < 0 ? undefined : rows.cpu[row],
    sink: segment.sink === RAW ? undefined : segment.sink,
    traceId: rows.traceId[row] < 0 ? undefined : rows.traceId[row],
    address: rows.hasAddress[row] ? rows.address[row] : undefined,
    bytes: spellBytes(rows.bytes, row * SHOWN_BYTES, rows.size[row]),
    meaning: meanings[row].replace(/\s*\n\s*/g, " "),
  }));
}

export const kindMask = (kinds: readonly string[] | undefined): number =>
  PACKET_KINDS.reduce(
    (mask, kind, bit) => (!kinds?.length || kinds.includes(kind) ? mask | (1 << bit) : mask),
    0,
  );

async function openLister(
  context: QueryContext,
  index: number,
  origin: number,
  from: number,
  query: PacketQuery,
): Promise<PacketLister> {
  const { recording, code } = context;
  const { units = [], models = [], kind } = recording.trace ?? {};
  const segment = recording.segments[index];
  const span = spanColumns(
    recording,
    { spans: [{ segment: index, origin, size: segment.size - origin }] },
    GUESS,
  );
  const filter = {
    from,
    kinds: kindMask(query.kinds),
    addresses: toColumns(query.addresses ?? [], "from", "until"),
  };
  const tools = await code.tools();
  if (kind === "spe") {
    const model = models.find(({ cpu }) => cpu === segment.cpu || cpu < 0);
    return tools.listSpe(span, model?.midr ?? 0, filter);
  }
  const own = units.filter(({ cpu, sink }) =>
    segment.sink === RAW ? cpu === segment.cpu : sink === segment.sink,
  );
  return tools.listEtm(span, unitColumns(own), filter);
}

export async function* segmentPackets(
  context: QueryContext,
  index: number,
  queue: number | undefined,
  query: PacketQuery,
  control: Control,
): AsyncGenerator<Packet[]> {
  const { source, base } = context.trace;
  const segment = context.recording.segments[index];
  const end = segment.offset + segment.size;
  const [from, until] = [
    Math.max(segment.offset, (query.from ?? 0) - base),
    (query.until ?? Infinity) - base,
  ];

  for (let back = NEAR_SYNC, isSynced = false; !isSynced; back = Math.min(8 * back, FURTHEST_SYNC)) {
    const origin = Math.max(0, Math.floor((from - back - segment.offset) / FRAME_BYTES) * FRAME_BYTES);
    const lister = await openLister(context, index, origin, from, query);
    try {
      let at = segment.offset + origin;
      for (
        let size = from - at + FIRST_CHUNK, next = FIRST_CHUNK;
        at < end;
        size = next = Math.min(2 * next, LARGEST_CHUNK)
      ) {
        control.signal?.throwIfAborted();
        const bytes = await readRange(source, at, Math.min(size, end - at));
        const rows = lister.feed(bytes, (at += bytes.length) === end);
        isSynced ||= !lister.metUnsynced() || origin === 0 || back >= FURTHEST_SYNC;
        if (!isSynced) break;
        const packets = toPackets(rows, segment, base, queue);
        yield packets.filter(({ offset, cpu }) => offset - base < until && among(query.cpus, cpu));
        control.onProgress?.((base + at) / (base + source.size));
        if (rows.offset[rows.offset.length - 1] >= until || at >= until + LONGEST_WAIT) return;
      }
    } finally {
      lister.delete();
    }
  }
}
