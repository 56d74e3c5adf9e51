/** Ordinary samples, which are read again for each query and never kept. */
import type { ByteSource } from "../io/byte-source.ts";
import { type Fields, parsesWhole } from "../io/fields.ts";
import { type Attribute, Events, Sample } from "./events.ts";
import { readHeader } from "./header.ts";
import { type StreamOptions, streamRecords } from "./record-stream.ts";
import { Misc, RecordType, SimpleperfType } from "./record-types.ts";

/** What the event did not record is -1, or undefined. */
export interface PerfSample {
  pid: number;
  tid: number;
  cpu: number;
  time?: bigint;
  /** How many events it stands for: one, if the capture does not say. */
  period: number;
  /** The sampled address, then those that its callers return to. */
  frames: Frame[];
}

export interface Frame {
  address: bigint;
  place: "user" | "kernel" | "guest";
  /** Whether it is a return address, which lies behind its call and can be another function's. */
  isReturn: boolean;
}

const Read = { ENABLED: 1, RUNNING: 2, ID: 4, GROUP: 8, LOST: 16 } as const;
/** In a call chain, small negative numbers say whose addresses follow. */
const FIRST_MARKER = 2n ** 64n - 4095n;
const MARKERS = new Map<bigint, Frame["place"]>([
  [2n ** 64n - 128n, "kernel"],
  [2n ** 64n - 512n, "user"],
]);

function placeOf(misc: number): Frame["place"] {
  const mode = misc & Misc.MODE;
  return mode === Misc.MODE_KERNEL ? "kernel" : mode > Misc.MODE_USER ? "guest" : "user";
}

export function skipCounts(body: Fields, format: number): void {
  const words = (...bits: number[]): number => bits.filter((bit) => format & bit).length;
  const values = format & Read.GROUP ? body.size() : 1;
  body.skip(8 * (words(Read.ENABLED, Read.RUNNING) + values * (1 + words(Read.ID, Read.LOST))));
}

function addCallers(body: Fields, frames: Frame[]): void {
  let { place } = frames[0];
  let [isReturn, isFirst] = [false, true];
  for (let count = body.size(); count > 0; count--) {
    const address = body.u64();
    if (address >= FIRST_MARKER) {
      [place, isReturn] = [MARKERS.get(address) ?? "guest", false];
      continue;
    }
    // The chain begins with the sampled address again, or with one that has skidded a little.
    if (!(isFirst && place === frames[0].place) && address) frames.push({ address, place, isReturn });
    [isReturn, isFirst] = [true, false];
  }
}

export function parseSample(attribute: Attribute, misc: number, body: Fields): PerfSample {
  const { sampleType, readFormat } = attribute;
  const skip = (...bits: number[]): number => body.skip(8 * bits.filter((bit) => sampleType & bit).length);
  skip(Sample.IDENTIFIER);
  const frames = [
    { address: sampleType & Sample.IP ? body.u64() : 0n, place: placeOf(misc), isReturn: false },
  ];
  const [pid, tid] = sampleType & Sample.TID ? [body.i32(), body.i32()] : [-1, -1];
  const time = sampleType & Sample.TIME ? body.u64() : undefined;
  skip(Sample.ADDR, Sample.ID, Sample.STREAM_ID);
  const cpu = sampleType & Sample.CPU ? body.take(8).i32() : -1;
  const period = sampleType & Sample.PERIOD ? Number(body.u64()) : attribute.period || 1;
  if (sampleType & Sample.CALLCHAIN) {
    parsesWhole(() => {
      if (sampleType & Sample.READ) skipCounts(body, readFormat);
      addCallers(body, frames);
    });
  }
  return { pid, tid, cpu, time, period, frames };
}

/** Hands on the samples of these events, in the order of the file. */
export async function streamSamples(
  source: ByteSource,
  wanted: readonly number[],
  options: StreamOptions,
  handle: (sample: PerfSample) => void,
): Promise<void> {
  const events = new Events();
  await streamRecords(source, await readHeader(source, events), options, (type, misc, body) => {
    parsesWhole(() => {
      if (type === RecordType.ATTR) events.addRecord(body);
      if (type === SimpleperfType.EVENT_ID) events.addIds(body);
      const event = type === RecordType.SAMPLE ? events.eventOfSample(body) : -1;
      if (wanted.includes(event)) handle(parseSample(events.attributes[event], misc, body));
    });
  });
}
