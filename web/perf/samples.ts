// Parses ordinary samples, the PERF_RECORD_SAMPLE records of `perf record` as opposed to SPE samples or
// trace. They are never kept in memory: each query streams them from the file again. The layout of the record
// is described under PERF_RECORD_SAMPLE in include/uapi/linux/perf_event.h.

import type { ByteSource } from "../io/byte-source.ts";
import { type FieldReader, tryParse } from "../io/fields.ts";
import { type Attribute, bytesOfWords, ReadFormat, Sample } from "./event-attr.ts";
import { EventTable, type SampleId } from "./events.ts";
import { readHeader } from "./header.ts";
import { type StreamOptions, streamRecords } from "./record-stream.ts";
import { Misc, RecordType, SimpleperfType } from "./record-types.ts";

export interface PerfSample extends SampleId {
  /** How many events the sample stands for. It is 1 if the capture does not say. */
  period: number;
  /** The sampled address, followed by the addresses of its callers from the innermost outward. */
  frames: CallChainFrame[];
}

type CpuMode = "user" | "kernel" | "guest";

export interface CallChainFrame {
  address: bigint;
  cpuMode: CpuMode;
  /** Whether this is a return address, which lies after its call and so can belong to the next function. */
  isReturn: boolean;
}

// In a call chain, the small negative numbers of `enum perf_callchain_context` say whose addresses follow.
const PERF_CONTEXT_KERNEL = BigInt.asUintN(64, -128n);
const PERF_CONTEXT_USER = BigInt.asUintN(64, -512n);
const PERF_CONTEXT_MAX = BigInt.asUintN(64, -4095n);

function cpuModeOfContext(context: bigint): CpuMode {
  if (context === PERF_CONTEXT_KERNEL) return "kernel";
  return context === PERF_CONTEXT_USER ? "user" : "guest";
}

function cpuModeOfRecord(misc: number): CpuMode {
  const mode = misc & Misc.CPUMODE_MASK;
  if (mode === Misc.KERNEL) return "kernel";
  return mode > Misc.USER ? "guest" : "user";
}

/** Reads the fields of a sample up to and including its CPU. */
export function readSampleStart(sampleType: number, body: FieldReader): SampleId & { ip?: bigint } {
  body.skip(bytesOfWords(sampleType & Sample.IDENTIFIER));
  const ip = sampleType & Sample.IP ? body.u64() : undefined;
  const pid = sampleType & Sample.TID ? body.i32() : -1;
  const tid = sampleType & Sample.TID ? body.i32() : -1;
  const time = sampleType & Sample.TIME ? body.u64() : undefined;
  body.skip(bytesOfWords(sampleType & (Sample.ADDR | Sample.ID | Sample.STREAM_ID)));
  const cpu = sampleType & Sample.CPU ? body.take(8).i32() : -1;
  return { ip, pid, tid, time, cpu };
}

/** Skips a `struct read_format`, the counter values that PERF_SAMPLE_READ adds to a sample. */
export function skipReadFormat(body: FieldReader, readFormat: number): void {
  const counters = readFormat & ReadFormat.GROUP ? body.u64AsNumber() : 1;
  const timeBytes = bytesOfWords(
    readFormat & (ReadFormat.TOTAL_TIME_ENABLED | ReadFormat.TOTAL_TIME_RUNNING),
  );
  const bytesPerCounter = 8 + bytesOfWords(readFormat & (ReadFormat.ID | ReadFormat.LOST));
  body.skip(timeBytes + counters * bytesPerCounter);
}

/** Appends the callers in a call chain to `frames`, which holds the sampled address. */
function appendCallers(body: FieldReader, frames: CallChainFrame[]): void {
  const sampledMode = frames[0].cpuMode;
  let mode = sampledMode;
  let isFirstAddress = true;
  // The chain has a part for each context, such as the kernel and then user space, and a marker begins each.
  // The first address of a part is where that context was interrupted, so it is not a return address.
  let isReturn = false;
  const count = body.u64AsNumber();
  for (let n = 0; n < count; n++) {
    const address = body.u64();
    if (address >= PERF_CONTEXT_MAX) {
      mode = cpuModeOfContext(address);
      isReturn = false;
      continue;
    }
    // The chain begins with the sampled address again, or with an address just after it, so that is dropped.
    const repeatsSample = isFirstAddress && mode === sampledMode;
    if (!repeatsSample && address !== 0n) frames.push({ address, cpuMode: mode, isReturn });
    isReturn = true;
    isFirstAddress = false;
  }
}

export function parseSample(attribute: Attribute, misc: number, body: FieldReader): PerfSample {
  const { sampleType, readFormat } = attribute;
  const { ip = 0n, pid, tid, time, cpu } = readSampleStart(sampleType, body);
  const period = sampleType & Sample.PERIOD ? Number(body.u64()) : attribute.period || 1;
  const frames: CallChainFrame[] = [{ address: ip, cpuMode: cpuModeOfRecord(misc), isReturn: false }];
  if (sampleType & Sample.CALLCHAIN) {
    // A sample whose call chain is cut short keeps the callers that it has.
    tryParse(() => {
      if (sampleType & Sample.READ) skipReadFormat(body, readFormat);
      appendCallers(body, frames);
    });
  }
  return { pid, tid, cpu, time, period, frames };
}

/** Hands on the samples of the events with these indexes, in file order. Malformed samples are skipped. */
export async function streamSamples(
  source: ByteSource,
  wantedEvents: readonly number[],
  options: StreamOptions,
  handle: (sample: PerfSample) => void,
): Promise<void> {
  const events = new EventTable();
  const header = await readHeader(source, events);
  await streamRecords(source, header, options, (type, misc, body) => {
    tryParse(() => {
      if (type === RecordType.ATTR) events.addAttrRecord(body);
      if (type === SimpleperfType.EVENT_ID) events.addEventIdRecord(body);
      if (type !== RecordType.SAMPLE) return;
      const event = events.eventOfSample(body);
      if (wantedEvents.includes(event)) handle(parseSample(events.attributes[event], misc, body));
    });
  });
}
