// The columns of the table of perf records and trace packets, which `sightline dump` and the Packets tab
// show. Other tables that point into the file reuse the columns of the offset and of the CoreSight trace ID.
// `column` and `field` take a column's key in TSV, its title, the format of its cells, and a description for
// users.

import { SHOWN_BYTES } from "../../core/enums.ts";
import { type Column, column, field, idColumn } from "../common/columns.ts";
import type { Packet } from "./packet.ts";

/** A byte takes two digits and a space. */
const CHARACTERS_PER_BYTE = 3;

function formatPaddedHex(value: bigint | number, digits: number): string {
  return `0x${value.toString(16).padStart(digits, "0")}`;
}

export function formatOffset(offset: number): string {
  return formatPaddedHex(offset, 8);
}

export function offsetColumn<Row extends { offset: number }>(): Column<Row> {
  return {
    ...column<Row>("offset", "Offset", "hex", ({ offset }) => BigInt(offset), "In the capture's file"),
    label: ({ offset }) => formatOffset(offset),
    link: ({ offset }) => ({ to: "packet", offset }),
  };
}

export function traceIdColumn<Row extends { traceId?: number }>(): Column<Row> {
  return column("trace_id", "Trace ID", "hex", ({ traceId }) =>
    traceId === undefined ? undefined : BigInt(traceId),
  );
}

const OFFSET = offsetColumn<Packet>();
const QUEUE = field<Packet>("queue", "Queue", "id", "perf's number for the ring buffer");
const CPU = idColumn<Packet>("cpu", ({ cpu }) => cpu);
const CORESIGHT_COLUMNS = [field<Packet>("sink", "Sink", "id"), traceIdColumn<Packet>()];
const KIND = field<Packet>("kind", "Kind", "text");
const BYTES = field<Packet>("bytes", "Bytes", "text", `The first ${SHOWN_BYTES}`);
const MEANING = { ...field<Packet>("meaning", "Meaning", "text"), longTextWidth: 30 };

/** All columns, for output that programs read. */
export const PACKET_COLUMNS: Column<Packet>[] = [
  OFFSET,
  field("size", "Size", "count"),
  QUEUE,
  CPU,
  ...CORESIGHT_COLUMNS,
  KIND,
  {
    ...field<Packet>("address", "Address", "hex"),
    label: ({ address = 0n }) => formatPaddedHex(address, 16),
  },
  BYTES,
  MEANING,
];

/**
 * Returns the columns for people. They leave out the size, and the address, which the Meaning column repeats.
 * `hasSinks` adds the columns that only CoreSight trace has. `shownBytes` is how many of a packet's bytes to
 * show. Widths are in characters.
 */
export function packetColumnsForPeople(hasSinks: boolean, shownBytes: number): Column<Packet>[] {
  const bytesWidth = CHARACTERS_PER_BYTE * shownBytes;
  function shortenBytes({ bytes, size }: Packet): string {
    return bytes.slice(0, bytesWidth - 1) + (size > shownBytes ? "…" : "");
  }
  return [
    OFFSET,
    QUEUE,
    CPU,
    ...(hasSinks ? CORESIGHT_COLUMNS : []),
    { ...KIND, width: hasSinks ? 14 : 16 },
    { ...BYTES, width: bytesWidth, label: shortenBytes },
    MEANING,
  ];
}
