import type { ByteWriter, Integer } from "../bytes.ts";
import type { Operation } from "../opcodes.ts";

export const SpeEvent = {
  RETIRED: 0x2,
  L1_ACCESS: 0x4,
  L1_REFILL: 0x8,
  TLB_ACCESS: 0x10,
  TLB_WALK: 0x20,
  NOT_TAKEN: 0x40,
  MISPREDICTED: 0x80,
  LLC_ACCESS: 0x100,
  LLC_MISS: 0x200,
  REMOTE: 0x400,
} as const;

/** The events of an access that hits in the TLB and the first cache. */
export const ACCESS_EVENTS = SpeEvent.RETIRED | SpeEvent.L1_ACCESS | SpeEvent.TLB_ACCESS;

export interface Sample {
  pc: Integer;
  /** Leaves the PC packet out, as a core may for an operation that does not complete. */
  omitsPc?: boolean;
  op: Operation;
  /** Total, in cycles. */
  latency: number;
  /** By default a quarter of the total. */
  issueLatency?: number;
  /** By default 35 after a TLB walk, else 1. Only samples with a data address have one. */
  translationLatency?: number;
  /** By default RETIRED. */
  events?: Integer;
  el?: number;
  /** The payload of the operation packet, but for the store bit. */
  subclass?: number;
  target?: Integer;
  dataVa?: Integer;
  dataPa?: Integer;
  source?: number;
  /** The top byte of the data address as the hardware reports it. */
  tag?: number;
  /** Further packets, which add no column. */
  extra?: Uint8Array;
}

/** What a session adds to a sample. */
export interface Stamp {
  context?: number;
  /** Without it the record closes with an End packet. */
  ticks?: Integer;
  /** Pads the record to this size, as some cores do. */
  size?: number;
}

const Header = {
  PAD: 0x00,
  END: 0x01,
  EVENTS: 0x42,
  DATA_SOURCE: 0x43,
  CONTEXT_EL2: 0x65,
  TIMESTAMP: 0x71,
  TOTAL_LATENCY: 0x98,
  ISSUE_LATENCY: 0x99,
  TRANSLATION_LATENCY: 0x9a,
  PC: 0xb0,
  TARGET: 0xb1,
  DATA_VA: 0xb2,
  DATA_PA: 0xb3,
};
const OPERATION_HEADERS: Record<Operation, number> = { other: 0x48, load: 0x49, store: 0x49, branch: 0x4a };
const NON_SECURE = 0x80;

/** The offset of the context ID in a record that has one. */
export const CONTEXT_OFFSET = 10;

export const eventsOf = (sample: Sample): bigint => BigInt(sample.events ?? SpeEvent.RETIRED);

export const issueLatencyOf = (sample: Sample): number => sample.issueLatency ?? sample.latency >> 2;

export const executionLatencyOf = (sample: Sample): number => sample.latency - issueLatencyOf(sample);

export const isRetired = (sample: Sample): boolean => (eventsOf(sample) & BigInt(SpeEvent.RETIRED)) !== 0n;

export function translationLatencyOf(sample: Sample): number | undefined {
  if (sample.dataVa === undefined) return undefined;
  return sample.translationLatency ?? (eventsOf(sample) & BigInt(SpeEvent.TLB_WALK) ? 35 : 1);
}

function writeAddress(out: ByteWriter, header: number, address: Integer | undefined, topByte: number): void {
  if (address !== undefined)
    out.byte(header).u64(BigInt.asUintN(56, BigInt(address)) | (BigInt(topByte) << 56n));
}

function writeCounter(out: ByteWriter, header: number, cycles: number | undefined): void {
  if (cycles !== undefined) out.byte(header).integer(cycles, 2);
}

function writeEvents(out: ByteWriter, events: bigint): void {
  const sizeLog2 = events < 2 ** 16 ? 1 : events < 2 ** 32 ? 2 : 3;
  out.byte(Header.EVENTS | (sizeLog2 << 4));
  if (sizeLog2 === 3) out.u64(events);
  else out.integer(Number(events), 1 << sizeLog2);
}

export function writeSample(out: ByteWriter, sample: Sample, { context, ticks, size = 0 }: Stamp = {}): void {
  const start = out.length;
  const state = NON_SECURE | ((sample.el ?? 0) << 5);
  writeAddress(out, Header.PC, sample.omitsPc ? undefined : sample.pc, state);
  if (context !== undefined) out.byte(Header.CONTEXT_EL2).integer(context, 4);
  out.byte(OPERATION_HEADERS[sample.op]).byte((sample.subclass ?? 0) | Number(sample.op === "store"));
  writeEvents(out, eventsOf(sample));
  writeCounter(out, Header.ISSUE_LATENCY, issueLatencyOf(sample));
  writeCounter(out, Header.TOTAL_LATENCY, sample.latency);
  if (sample.extra) out.bytes(sample.extra);
  writeAddress(out, Header.TARGET, sample.target, state);
  writeAddress(out, Header.DATA_VA, sample.dataVa, sample.tag ?? 0);
  writeCounter(out, Header.TRANSLATION_LATENCY, translationLatencyOf(sample));
  writeAddress(out, Header.DATA_PA, sample.dataPa, NON_SECURE);
  if (sample.source !== undefined) out.byte(Header.DATA_SOURCE).byte(sample.source);
  const closingBytes = ticks === undefined ? 1 : 9;
  while (out.length - start < size - closingBytes) out.byte(Header.PAD);
  if (ticks === undefined) out.byte(Header.END);
  else out.byte(Header.TIMESTAMP).u64(BigInt(ticks));
}
