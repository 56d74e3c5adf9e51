// The queries with which the Packets tab scrolls and searches through the records and trace packets of a
// perf.data, each of which is one row. A row is addressed by its file offset and not by a row number, so any
// part of a huge file can be shown without counting first.

import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import { listedLength } from "./file-layout.ts";
import type { Packet, PacketQuery } from "./packet.ts";
import { streamPackets } from "./stream.ts";

interface PacketWindowRequest {
  offset: number;
  /** How many rows to list before the offset, and from the offset on. */
  before: number;
  after: number;
}

/** The rows around one offset, which are what the tab has in view. */
export interface PacketWindow {
  rows: Packet[];
  /** The index of the first row at or after the requested offset. */
  index: number;
  /** The number of bytes that can be listed: the file, and after it any trace that had to be decompressed. */
  length: number;
}

interface PacketSearch extends Pick<PacketQuery, "kinds" | "addresses"> {
  offset: number;
  backwards: boolean;
}

/**
 * Packets can be read only forwards, so reading backwards takes one range of bytes after another, towards the
 * start of the file. Each range is BACKWARD_GROWTH times as long as the last, within these limits.
 */
const MIN_BACKWARD_BYTES = 2 << 10;
const MAX_BACKWARD_BYTES = 16 << 20;
const BACKWARD_GROWTH = 4;

/**
 * Returns the last `count` rows, or all rows if there are fewer. Several rows can have the same file offset.
 * A row is addressed by its offset, so such a group is kept whole even if that exceeds `count`.
 */
function lastRows(rows: Packet[], count: number): Packet[] {
  const first = rows.at(-count);
  return first ? rows.slice(rows.findIndex(({ offset }) => offset === first.offset)) : rows;
}

async function readRowsFrom(
  context: QueryContext,
  query: PacketQuery,
  offset: number,
  count: number,
  control: Control,
): Promise<Packet[]> {
  let rows: Packet[] = [];
  for await (const batch of streamPackets(context, { ...query, from: offset }, control)) {
    rows = rows.concat(batch);
    if (rows.length >= count) break;
  }
  return rows.slice(0, count);
}

async function readRowsBefore(
  context: QueryContext,
  query: PacketQuery,
  offset: number,
  count: number,
  control: Control,
): Promise<Packet[]> {
  let rows: Packet[] = [];
  let until = offset;
  let rangeBytes = MIN_BACKWARD_BYTES;
  while (until > 0 && rows.length < count) {
    const from = Math.max(0, until - rangeBytes);
    let rowsOfRange: Packet[] = [];
    for await (const batch of streamPackets(context, { ...query, from, until }, { signal: control.signal })) {
      rowsOfRange = lastRows(rowsOfRange.concat(batch), count);
    }
    rows = lastRows(rowsOfRange.concat(rows), count);
    until = from;
    rangeBytes = Math.min(BACKWARD_GROWTH * rangeBytes, MAX_BACKWARD_BYTES);
    control.onProgress?.(1 - until / offset);
  }
  return rows;
}

export async function readPacketWindow(
  context: QueryContext,
  _filter: ResolvedFilter,
  request: PacketWindowRequest,
  { signal }: Control,
): Promise<PacketWindow> {
  const length = listedLength(context);
  const offset = Math.min(request.offset, length);
  const earlier = await readRowsBefore(context, /* query= */ {}, offset, request.before, { signal });
  const later = await readRowsFrom(context, /* query= */ {}, offset, request.after, { signal });
  return { rows: earlier.concat(later), index: earlier.length, length };
}

/** Finds the nearest matching row after the offset, or before it. */
export async function findPacket(
  context: QueryContext,
  _filter: ResolvedFilter,
  { offset, backwards, ...query }: PacketSearch,
  control: Control,
): Promise<Packet | undefined> {
  const rows = backwards
    ? await readRowsBefore(context, query, offset, /* count= */ 1, control)
    : await readRowsFrom(context, query, offset + 1, /* count= */ 1, control);
  return rows.at(-1);
}
