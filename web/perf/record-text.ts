/** What a record says, in a line. */
import { type Fields, parsesWhole, toHex } from "../io/fields.ts";
import type { Events, Origin } from "./events.ts";
import { AuxFlag, Misc, recordName, RecordType } from "./record-types.ts";
import { emptyTraceInfo } from "./trace-info.ts";

export interface RecordText extends Partial<Origin> {
  text: string;
  /** What it maps. */
  start?: bigint;
  end?: bigint;
}

type Describe = (body: Fields, misc: number, into: RecordText) => string;

const hex = (value: bigint | number, digits = 1): string => `0x${value.toString(16).padStart(digits, "0")}`;
const task = (body: Fields): string => `${body.i32()}/${body.i32()}`;
const direction = (misc: number): string => (misc & Misc.SWITCH_OUT ? "out" : "in");

function mapping(isVersion2: boolean): Describe {
  return (body, misc, into) => {
    const [who, start, length, offset] = [task(body), body.u64(), body.u64(), body.u64()];
    Object.assign(into, { start, end: start + length });
    const place = `${who} ${hex(start, 16)}-${hex(start + length, 16)} at ${hex(offset)}`;
    if (!isVersion2) return `${place} ${body.text()}`;
    const [identity, protection] = [body.bytes(24), body.take(8).u32()];
    const access = [..."rwx"].map((letter, bit) => (protection & (1 << bit) ? letter : "-")).join("");
    const buildId = misc & Misc.MMAP_BUILD_ID ? ` <${toHex(identity.subarray(4, 4 + identity[0]))}>` : "";
    return `${place} ${access} ${body.text()}${buildId}`;
  };
}

const lineage: Describe = (body) => {
  const [pid, parentPid, tid, parentTid] = body.list(() => body.i32(), 4);
  return `${pid}/${tid} of ${parentPid}/${parentTid}`;
};

const DESCRIPTIONS = new Map<number, Describe>([
  [RecordType.MMAP, mapping(false)],
  [RecordType.MMAP2, mapping(true)],
  [RecordType.COMM, (body, misc) => `${task(body)} ${misc & Misc.COMM_EXEC ? "exec " : ""}${body.text()}`],
  [RecordType.FORK, lineage],
  [RecordType.EXIT, lineage],
  [RecordType.LOST, (body) => `${body.takeLast(8).u64()} records`],
  [RecordType.LOST_SAMPLES, (body) => `${body.u64()} samples`],
  [RecordType.ITRACE_START, task],
  [RecordType.SWITCH, (_, misc) => direction(misc)],
  [RecordType.SWITCH_CPU_WIDE, (body, misc) => `${direction(misc)}, with ${task(body)}`],
  [
    RecordType.AUX,
    (body) => {
      const [position, size, flags] = [body.u64(), body.u64(), body.u32()];
      const names = Object.entries(AuxFlag).flatMap(([name, bit]) => (flags & bit ? [name] : []));
      return [`offset ${hex(position)} size ${hex(size)} flags ${hex(flags)}`, ...names].join(" ");
    },
  ],
  [
    RecordType.AUX_OUTPUT_HW_ID,
    (body) => {
      const id = body.u64();
      const sink = hex(BigInt.asUintN(32, id >> 8n));
      return `version ${id >> 60n}.${(id >> 56n) & 15n} sink ${sink} trace ID ${hex(id & 0xffn, 2)}`;
    },
  ],
  [
    RecordType.AUXTRACE,
    (body, _, into) => {
      const { size, position, tid, cpu } = readBuffer(body);
      Object.assign(into, { tid, cpu });
      return `offset ${hex(position)} size ${hex(size)}${tid < 0 ? "" : ` tid ${tid}`}`;
    },
  ],
  [RecordType.AUXTRACE_INFO, (body) => emptyTraceInfo(body.u32()).kind],
  [RecordType.TIME_CONV, (body) => `shift ${body.u64()} mult ${body.u64()} zero ${body.u64()}`],
  [RecordType.FEATURE, (body) => String(body.u64())],
  [RecordType.ATTR, (body) => `type ${body.take(8).u32()} config ${hex(body.u64())}`],
]);

/** The fields of an AUXTRACE record. */
export function readBuffer(body: Fields): Record<"size" | "position" | "queue" | "tid" | "cpu", number> {
  const [size, position] = [body.size(), body.size()];
  body.skip(8);
  return { size, position, queue: body.u32(), tid: body.i32(), cpu: body.i32() };
}

export function describeRecord(type: number, misc: number, body: Fields, events: Events): RecordText {
  const result: RecordText = { text: recordName(type) };
  const isWhole = parsesWhole(() => {
    if (type === RecordType.SAMPLE) {
      const { address, ...origin } = events.headOfSample(body);
      Object.assign(result, origin, address === undefined ? {} : { start: address, end: address + 1n });
      if (address !== undefined) result.text += ` ${hex(address, 16)}`;
    } else if (type < RecordType.ATTR) {
      Object.assign(result, events.takeOrigin(body));
    }
    const details = DESCRIPTIONS.get(type)?.(body, misc, result);
    if (details) result.text += ` ${details}`;
  });
  if (!isWhole) result.text += ", too short for its type";
  return result;
}
