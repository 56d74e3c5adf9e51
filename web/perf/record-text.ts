// Describes a record of a perf.data in one line of text, for the packet list and for `sightline dump`.

import { type FieldReader, tryParse } from "../io/fields.ts";
import { traceKindOf } from "./auxtrace-info.ts";
import type { EventTable, SampleId } from "./events.ts";
import { decodeHardwareId } from "./hardware-ids.ts";
import { Prot, readAuxtrace, readFork, readMmap, readMmap2Fields } from "./record-bodies.ts";
import { AuxFlag, FIRST_USER_TYPE, Misc, recordName, RecordType } from "./record-types.ts";
import { readSampleStart, sampleLayout } from "./sample-layout.ts";

export interface RecordText extends Partial<SampleId> {
  text: string;
  /** The addresses that the record is about: a mapping's range, or a sample's address. `end` is excluded. */
  start?: bigint;
  end?: bigint;
}

/** Returns the text that follows the record's name. It can also set the other members of `result`. */
type Describer = (body: FieldReader, misc: number, result: RecordText) => string;

const ADDRESS_DIGITS = 16;

const hex = (value: bigint | number, digits = 1): string => `0x${value.toString(16).padStart(digits, "0")}`;
const readPidAndTid = (body: FieldReader): string => `${body.i32()}/${body.i32()}`;
const switchDirection = (misc: number): string => (misc & Misc.SWITCH_OUT ? "out" : "in");

function describeMappedRange(body: FieldReader, result: RecordText): string {
  const { pid, tid, start, length, pgoff } = readMmap(body);
  result.start = start;
  result.end = start + length;
  return `${pid}/${tid} ${hex(start, ADDRESS_DIGITS)}-${hex(result.end, ADDRESS_DIGITS)} at ${hex(pgoff)}`;
}

function describeMmap2(body: FieldReader, misc: number, result: RecordText): string {
  const range = describeMappedRange(body, result);
  const { prot, buildId } = readMmap2Fields(body, misc);
  const access = [prot & Prot.READ ? "r" : "-", prot & Prot.WRITE ? "w" : "-", prot & Prot.EXEC ? "x" : "-"];
  const text = `${range} ${access.join("")} ${body.text()}`;
  return buildId === undefined ? text : `${text} <${buildId}>`;
}

function describeComm(body: FieldReader, misc: number): string {
  return `${readPidAndTid(body)} ${misc & Misc.COMM_EXEC ? "exec " : ""}${body.text()}`;
}

function describeForkOrExit(body: FieldReader): string {
  const { pid, tid, parentPid, parentTid } = readFork(body);
  return `${pid}/${tid} of ${parentPid}/${parentTid}`;
}

function describeAux(body: FieldReader): string {
  const auxOffset = body.u64();
  const auxSize = body.u64();
  const flags = body.u32();
  const flagNames = Object.entries(AuxFlag).flatMap(([name, bit]) => (flags & bit ? [name] : []));
  return [`offset ${hex(auxOffset)} size ${hex(auxSize)} flags ${hex(flags)}`, ...flagNames].join(" ");
}

function describeHardwareId(body: FieldReader): string {
  const { majorVersion, minorVersion, sinkId, traceId } = decodeHardwareId(body.u64());
  return `version ${majorVersion}.${minorVersion} sink ${hex(sinkId)} trace ID ${hex(traceId, 2)}`;
}

function describeAuxtrace(body: FieldReader, result: RecordText): string {
  const { size, position, tid, cpu } = readAuxtrace(body);
  result.tid = tid;
  result.cpu = cpu;
  const text = `offset ${hex(position)} size ${hex(size)}`;
  return tid < 0 ? text : `${text} tid ${tid}`;
}

function describeAttr(body: FieldReader): string {
  const type = body.u32();
  body.skip(4); // size
  return `type ${type} config ${hex(body.u64())}`;
}

const DESCRIBERS = new Map<number, Describer>([
  [RecordType.MMAP, (body, _, result) => `${describeMappedRange(body, result)} ${body.text()}`],
  [RecordType.MMAP2, describeMmap2],
  [RecordType.COMM, describeComm],
  [RecordType.FORK, describeForkOrExit],
  [RecordType.EXIT, describeForkOrExit],
  [RecordType.LOST, (body) => `${body.takeLast(8).u64()} records`],
  [RecordType.LOST_SAMPLES, (body) => `${body.u64()} samples`],
  [RecordType.ITRACE_START, readPidAndTid],
  [RecordType.SWITCH, (_, misc) => switchDirection(misc)],
  [RecordType.SWITCH_CPU_WIDE, (body, misc) => `${switchDirection(misc)}, with ${readPidAndTid(body)}`],
  [RecordType.AUX, describeAux],
  [RecordType.AUX_OUTPUT_HW_ID, describeHardwareId],
  [RecordType.AUXTRACE, (body, _, result) => describeAuxtrace(body, result)],
  [RecordType.AUXTRACE_INFO, (body) => traceKindOf(body.u32())],
  [RecordType.TIME_CONV, (body) => `shift ${body.u64()} mult ${body.u64()} zero ${body.u64()}`],
  [RecordType.FEATURE, (body) => String(body.u64())],
  [RecordType.ATTR, describeAttr],
]);

function describeSample(body: FieldReader, events: EventTable, result: RecordText): string | undefined {
  const sampleType = events.attributes[events.eventOfSample(body)]?.sampleType ?? 0;
  const { ip, ...sampleId } = readSampleStart(sampleLayout(sampleType), body);
  Object.assign(result, sampleId);
  if (ip === undefined) return undefined;
  result.start = ip;
  result.end = ip + 1n;
  return hex(ip, ADDRESS_DIGITS);
}

export function describeRecord(
  type: number,
  misc: number,
  body: FieldReader,
  events: EventTable,
): RecordText {
  const result: RecordText = { text: recordName(type) };

  function readDetails(): string | undefined {
    if (type === RecordType.SAMPLE) return describeSample(body, events, result);
    // The kernel's records end in a `sample_id`, with their thread, CPU and time. perf's own records do not.
    if (type < FIRST_USER_TYPE) Object.assign(result, events.takeSampleId(body));
    return DESCRIBERS.get(type)?.(body, misc, result);
  }

  const isWhole = tryParse(() => {
    const details = readDetails();
    if (details) result.text += ` ${details}`;
  });
  if (!isWhole) result.text += ", too short for its type";
  return result;
}
