/** Trace from elsewhere is made into a perf.data, so that everything else, and a bundle, knows one container. */
import { chunksOf } from "../io/byte-source.ts";
import { Writer } from "../io/byte-writer.ts";
import { listedFolder } from "../io/folders.ts";
import type { FileRef, Host } from "../io/host.ts";
import { Sample, SAMPLE_ID_ALL } from "../perf/events.ts";
import { ARCHITECTURE, CPU_ID, IMPORTED_FROM } from "../perf/features.ts";
import type { Finding } from "../perf/finding.ts";
import { AuxFlag, Misc, RecordType } from "../perf/record-types.ts";
import { ANY_THREAD } from "../perf/tasks.ts";
import { KINDS, Magic } from "../perf/trace-info.ts";
import type { Found } from "./find-capture.ts";
import { framesIn, type Framing } from "./frames.ts";
import type { Loaded } from "./memory.ts";

export type Protocol = keyof Omit<typeof Magic, "SPE">;

/** A trace unit. It becomes a CPU, and a thread of that name. */
export interface Source {
  name: string;
  protocol: Protocol;
  /** By their names in upper case. */
  registers: Record<string, number>;
}

export interface Buffer {
  file: FileRef;
  framing: Framing;
  /** None for SPE. */
  sources: Source[];
}

export interface Conversion {
  name: string;
  /** As a noun, for people. */
  origin: string;
  kind: "etm" | "spe";
  isAarch64: boolean;
  midr?: number;
  buffers: Buffer[];
  loaded: Loaded[];
  notes: Finding[];
}

const ETM4_REGISTERS = [
  "TRCCONFIGR",
  "TRCTRACEIDR",
  "TRCIDR0",
  "TRCIDR1",
  "TRCIDR2",
  "TRCIDR8",
  "TRCAUTHSTATUS",
];
/** In the order of perf's metadata. The second is the trace ID. */
export const REGISTERS: Record<Protocol, string[]> = {
  ETM3: ["ETMCR", "ETMTRACEIDR", "ETMCCER", "ETMIDR"],
  ETM4: ETM4_REGISTERS,
  ETE: [...ETM4_REGISTERS, "TRCDEVARCH"],
};

const [PID, ATTRIBUTE_BYTES, METADATA_VERSION, SINKS_HAVE_OWN_IDS] = [1, 64, 1, 1n << 56n];

/** Each digit of `widths` is the size of one value. Kernel records end with their CPU. */
function record(
  type: number,
  widths: string,
  values: (number | bigint)[],
  { text = "", cpu = -1, misc = 0 } = {},
): Uint8Array {
  const name = new TextEncoder().encode(text);
  const fixed = [...widths].reduce((size, width) => size + Number(width), 8);
  const size =
    Math.ceil((fixed + name.length + Number(name.length > 0)) / 8) * 8 + (type < RecordType.ATTR ? 8 : 0);
  const out = new Writer(size);
  out.put(`422${widths}`, type, misc, size, ...values);
  out.append(name);
  out.at = size - 8;
  if (type < RecordType.ATTR) out.put("4", cpu);
  return out.bytes;
}

const feature = (bit: number, text: string): Uint8Array =>
  record(RecordType.FEATURE, "84", [bit, new TextEncoder().encode(text).length + 1], { text });

function metadata({ kind }: Conversion, sources: Source[]): Uint8Array {
  const blocks = sources.flatMap(({ protocol, registers }, cpu) => [
    (BigInt(Magic[protocol]) << 32n) | BigInt(Magic[protocol]),
    cpu,
    REGISTERS[protocol].length,
    ...REGISTERS[protocol].map((name) => registers[name] ?? 0),
  ]);
  const words = [
    KINDS.indexOf(kind),
    ...(kind === "spe" ? [0, 0] : [METADATA_VERSION, sources.length, 0, ...blocks]),
  ];
  return record(RecordType.AUXTRACE_INFO, "8".repeat(words.length), words);
}

function* description(conversion: Conversion): Generator<Uint8Array> {
  const { origin, isAarch64, midr, buffers, loaded } = conversion;
  const sources = buffers.flatMap((buffer) => buffer.sources);
  yield Uint8Array.of(...new TextEncoder().encode("PERFILE2"), 16, 0, 0, 0, 0, 0, 0, 0);
  yield record(RecordType.ATTR, "448888888", [0, ATTRIBUTE_BYTES, 0, 0, Sample.CPU, 0, SAMPLE_ID_ALL, 0, 0]);
  yield feature(IMPORTED_FROM, origin);
  yield feature(ARCHITECTURE, isAarch64 ? "aarch64" : "arm");
  if (midr) yield feature(CPU_ID, `0x${midr.toString(16)}`);
  yield metadata(conversion, sources);
  for (const { file, start, size, offset } of loaded)
    yield record(RecordType.MMAP, "44888", [PID, ANY_THREAD, start, size, offset], {
      text: file.name,
      misc: Misc.MODE_USER,
    });
  for (const [cpu, source] of sources.entries()) {
    const sink = buffers.findIndex((buffer) => buffer.sources.includes(source));
    const traceId = source.registers[REGISTERS[source.protocol][1]] & 0x7f;
    yield record(RecordType.COMM, "44", [PID, cpu + 1], { text: source.name });
    yield record(RecordType.AUX_OUTPUT_HW_ID, "8", [SINKS_HAVE_OWN_IDS | BigInt((sink << 8) | traceId)], {
      cpu,
    });
  }
}

export async function convert(host: Host, conversion: Conversion): Promise<Found> {
  async function* chunks(): AsyncGenerator<Uint8Array> {
    yield* description(conversion);
    let cpu = 0;
    for (const { file, framing, sources } of conversion.buffers) {
      const isPlain = framing === "none" || framing === "frames";
      const trace = isPlain ? file : await host.spool(file.name, framesIn(host.open(file), framing));
      const tid = sources.length ? ANY_THREAD : PID;
      yield record(RecordType.AUX, "888", [0, trace.size, framing === "none" ? AuxFlag.RAW : 0], { cpu });
      yield record(RecordType.AUXTRACE, "8884444", [trace.size, 0, 0, cpu, tid, cpu, 0]);
      yield* chunksOf(host.open(trace));
      cpu += sources.length;
    }
  }
  const { name, loaded, notes } = conversion;
  const files = new Map(loaded.map(({ file }) => [file.name, file]));
  return {
    capture: await host.spool(name, chunks()),
    places: [listedFolder(name, [...files.values()])],
    notes,
    isImported: true,
  };
}
