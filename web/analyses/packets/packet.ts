import { PACKET_KINDS } from "../../core/enums.ts";
import type { Filter } from "../../engine/index.ts";
import { RecordType } from "../../perf/record-types.ts";

/** A record of the file, a frame, or a packet of trace. */
export interface Packet {
  /** Of its first byte. Records that were compressed have that of the record which held them. */
  offset: number;
  size: number;
  kind: (typeof PACKET_KINDS)[number] | "file" | "record";
  queue?: number;
  cpu?: number;
  sink?: number;
  traceId?: number;
  address?: bigint;
  /** The first few, in hexadecimal. */
  bytes: string;
  meaning: string;
}

/** Threads and times select records by their own, and trace by those of its AUX record. */
export interface PacketQuery extends Pick<Filter, "cpus" | "pids" | "tids" | "times" | "addresses"> {
  from?: number;
  until?: number;
  kinds?: readonly string[];
}

/** A record is found by `record`, and by the name of its type. */
export const SOUGHT_KINDS = ["file", "record", ...PACKET_KINDS, ...Object.keys(RecordType)];
export const SHOWN_BYTES = 24;

const DIGITS = Array.from({ length: 256 }, (_, byte) => byte.toString(16).padStart(2, "0"));

export function spellBytes(bytes: ArrayLike<number>, from = 0, count = bytes.length): string {
  let text = "";
  for (let n = 0; n < Math.min(count, SHOWN_BYTES); n++) text += (n ? " " : "") + DIGITS[bytes[from + n]];
  return text;
}

export const among = (list: readonly number[] | undefined, id: number | undefined): boolean =>
  !list?.length || (id !== undefined && list.includes(id));
