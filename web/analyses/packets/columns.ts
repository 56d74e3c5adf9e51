import { type Column, column, field } from "../common/columns.ts";
import type { Packet } from "./packet.ts";

const padded = (value: bigint | number, digits: number): string =>
  `0x${value.toString(16).padStart(digits, "0")}`;

export const formatOffset = (offset: number): string => padded(offset, 8);

export function offsetColumn<Row extends { offset: number }>(): Column<Row> {
  return {
    ...column<Row>("offset", "Offset", "hex", ({ offset }) => BigInt(offset), "In the capture's file"),
    label: ({ offset }) => formatOffset(offset),
  };
}

export function traceIdColumn<Row extends { traceId?: number }>(): Column<Row> {
  return column("trace_id", "Trace ID", "hex", ({ traceId }) =>
    traceId === undefined ? undefined : BigInt(traceId),
  );
}

export const PACKET_COLUMNS: Column<Packet>[] = [
  offsetColumn(),
  field("size", "Size", "count"),
  field("queue", "Queue", "id", "perf's number for the ring buffer"),
  field("cpu", "CPU", "id"),
  field("sink", "Sink", "id"),
  traceIdColumn(),
  field("kind", "Kind", "text"),
  { ...field<Packet>("address", "Address", "hex"), label: ({ address = 0n }) => padded(address, 16) },
  field("bytes", "Bytes", "text", "The first 24"),
  field("meaning", "Meaning", "text"),
];

/** For people, with so many of a row's bytes. The meaning has the address, and only CoreSight has sinks. */
export function packetColumns(hasSinks: boolean, shownBytes: number): Column<Packet>[] {
  const hidden = ["size", "address", ...(hasSinks ? [] : ["sink", "trace_id"])];
  const label = ({ bytes, size }: Packet): string =>
    bytes.slice(0, 3 * shownBytes - 1) + (size > shownBytes ? "…" : "");
  const changes: Record<string, Partial<Column<Packet>>> = {
    kind: { width: hasSinks ? 14 : 16 },
    bytes: { width: 3 * shownBytes, label },
  };
  return PACKET_COLUMNS.filter(({ key }) => !hidden.includes(key)).map((own) => ({
    ...own,
    ...changes[own.key],
  }));
}
