/** Looking around in the packets. A position is a file offset, so nothing has to be counted first. */
import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Packet, PacketQuery } from "./packet.ts";
import { lengthOf, streamPackets } from "./stream.ts";

export interface PacketWindow {
  rows: Packet[];
  /** Of the first row at or after the offset. */
  index: number;
  /** Of the file. */
  length: number;
}

const [FIRST_STEP, LARGEST_STEP] = [2 << 10, 16 << 20];

/** Rows that share an offset stay together, because a place among them counts from the first. */
function lastRows(rows: Packet[], count: number): Packet[] {
  const first = rows.at(-count);
  return first ? rows.slice(rows.findIndex(({ offset }) => offset === first.offset)) : rows;
}

async function after(
  context: QueryContext,
  query: PacketQuery,
  from: number,
  count: number,
  control: Control,
): Promise<Packet[]> {
  let rows: Packet[] = [];
  for await (const batch of streamPackets(context, { ...query, from }, control))
    if ((rows = rows.concat(batch)).length >= count) break;
  return rows.slice(0, count);
}

async function before(
  context: QueryContext,
  query: PacketQuery,
  offset: number,
  count: number,
  control: Control,
): Promise<Packet[]> {
  let rows: Packet[] = [];
  for (
    let until = offset, step = FIRST_STEP;
    until > 0 && rows.length < count;
    step = Math.min(4 * step, LARGEST_STEP)
  ) {
    const from = Math.max(0, until - step);
    let own: Packet[] = [];
    for await (const batch of streamPackets(context, { ...query, from, until }, { signal: control.signal }))
      own = lastRows(own.concat(batch), count);
    rows = lastRows(own.concat(rows), count);
    until = from;
    control.onProgress?.(1 - until / offset);
  }
  return rows;
}

export async function packets(
  context: QueryContext,
  _: ResolvedFilter,
  request: { offset: number; before: number; after: number },
  { signal }: Control,
): Promise<PacketWindow> {
  const length = lengthOf(context);
  const offset = Math.min(request.offset, length);
  const earlier = await before(context, {}, offset, request.before, { signal });
  const later = await after(context, {}, offset, request.after, { signal });
  return { rows: earlier.concat(later), index: earlier.length, length };
}

/** The nearest one after the offset, or before it. */
export async function findPacket(
  context: QueryContext,
  _: ResolvedFilter,
  {
    offset,
    backwards,
    ...query
  }: { offset: number; backwards: boolean } & Pick<PacketQuery, "kinds" | "addresses">,
  control: Control,
): Promise<Packet | undefined> {
  return (
    await (backwards
      ? before(context, query, offset, 1, control)
      : after(context, query, offset + 1, 1, control))
  ).at(-1);
}
