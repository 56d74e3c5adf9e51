// Encodes the few perf.data records in which convert.ts wraps trace that perf did not record. The structs and
// their fields have the names of the kernel's include/uapi/linux/perf_event.h and of perf's
// tools/lib/perf/include/perf/event.h. The records are in pipe format, where the event's attributes and the
// features are records too.

import { Sample, SAMPLE_ID_ALL } from "../perf/event-attr.ts";
import { Misc, RecordType } from "../perf/record-types.ts";
import { StructLayout } from "../io/struct-layout.ts";

const PIPE_MAGIC = "PERFILE2";
const WORD_BYTES = 8;
const NO_CPU = -1;

const perf_event_header = new StructLayout({ type: 4, misc: 2, size: 2 });
/**
 * With `sample_id_all`, this struct ends every record of a type that the kernel defines. It has only the
 * fields of `PERF_SAMPLE_CPU`.
 */
const sample_id = new StructLayout({ cpu: 4, res: 4 });
/**
 * The first version of the struct, whose size is `PERF_ATTR_SIZE_VER0`. `flags` stands for its bit fields.
 */
const perf_event_attr = new StructLayout({
  type: 4,
  size: 4,
  config: 8,
  sample_period: 8,
  sample_type: 8,
  read_format: 8,
  flags: 8,
  wakeup_events: 4,
  bp_type: 4,
  config1: 8,
});
/** `len` belongs to the `perf_header_string` that follows, and counts the NUL at its end. */
const perf_record_header_feature = new StructLayout({ feat_id: 8, len: 4 });
const perf_record_mmap = new StructLayout({ pid: 4, tid: 4, start: 8, len: 8, pgoff: 8 });
const perf_record_comm = new StructLayout({ pid: 4, tid: 4 });
const perf_record_aux = new StructLayout({ aux_offset: 8, aux_size: 8, flags: 8 });
const perf_record_auxtrace = new StructLayout({
  size: 8,
  offset: 8,
  reference: 8,
  idx: 4,
  tid: 4,
  cpu: 4,
  reserved: 4,
});

// These fields of an AUX_OUTPUT_HW_ID record are the `CS_AUX_HW_ID_*_MASK` of include/linux/coresight-pmu.h.
const HW_ID_SINK_ID_SHIFT = 8n;
const HW_ID_MINOR_VERSION_SHIFT = 56n;
/** From this minor version on, each sink has its own set of trace IDs. */
const HW_ID_MINOR_VERSION = 1n;

const encode = (text: string): Uint8Array => new TextEncoder().encode(text);

function packWords(words: (number | bigint)[]): Uint8Array {
  const view = new DataView(new ArrayBuffer(words.length * WORD_BYTES));
  for (const [n, word] of words.entries()) view.setBigUint64(n * WORD_BYTES, BigInt(word), true);
  return new Uint8Array(view.buffer);
}

/**
 * Builds a record from a header, the fixed fields, any text with its NUL, and padding to whole words. A
 * record of a type that the kernel defines also gets a `sample_id` with `cpu`.
 */
function record(type: number, fields: Uint8Array, { text = "", cpu = NO_CPU, misc = 0 } = {}): Uint8Array {
  const textBytes = encode(text ? `${text}\0` : "");
  const textOffset = perf_event_header.size + fields.length;
  const paddedSize = Math.ceil((textOffset + textBytes.length) / WORD_BYTES) * WORD_BYTES;
  // The types that perf itself adds begin at ATTR.
  const isKernelRecord = type < RecordType.ATTR;
  const size = paddedSize + (isKernelRecord ? sample_id.size : 0);

  const bytes = new Uint8Array(size);
  bytes.set(perf_event_header.pack({ type, misc, size }));
  bytes.set(fields, perf_event_header.size);
  bytes.set(textBytes, textOffset);
  if (isKernelRecord) bytes.set(sample_id.pack({ cpu }), paddedSize);
  return bytes;
}

/** Returns a `perf_pipe_file_header`, which is the magic number and the header's own size. */
export function pipeHeader(): Uint8Array {
  return Uint8Array.of(...encode(PIPE_MAGIC), ...packWords([2 * WORD_BYTES]));
}

/** Describes the only event. The record says nothing but that the kernel's records end with their CPU. */
export function attrRecord(): Uint8Array {
  const fields = perf_event_attr.pack({
    size: perf_event_attr.size,
    sample_type: Sample.CPU,
    flags: SAMPLE_ID_ALL,
  });
  return record(RecordType.ATTR, fields);
}

export function stringFeatureRecord(feature: number, text: string): Uint8Array {
  const fields = perf_record_header_feature.pack({ feat_id: feature, len: encode(text).length + 1 });
  return record(RecordType.FEATURE, fields, { text });
}

/** `type` is an `auxtrace_type`, and `metadata` holds the 64-bit words of `priv`. */
export function auxtraceInfoRecord(type: number, metadata: (number | bigint)[]): Uint8Array {
  return record(RecordType.AUXTRACE_INFO, packWords([type, ...metadata]));
}

export function mmapRecord(
  fields: { pid: number; tid: number; start: bigint; len: number; pgoff: number },
  path: string,
): Uint8Array {
  return record(RecordType.MMAP, perf_record_mmap.pack(fields), { text: path, misc: Misc.USER });
}

export function commRecord(pid: number, tid: number, name: string): Uint8Array {
  return record(RecordType.COMM, perf_record_comm.pack({ pid, tid }), { text: name });
}

/** Says which CoreSight trace ID marks a CPU's trace, and which sink (trace buffer) receives that trace. */
export function hardwareIdRecord(cpu: number, sink: number, traceId: number): Uint8Array {
  const version = HW_ID_MINOR_VERSION << HW_ID_MINOR_VERSION_SHIFT;
  const hardwareId = version | (BigInt(sink) << HW_ID_SINK_ID_SHIFT) | BigInt(traceId);
  return record(RecordType.AUX_OUTPUT_HW_ID, packWords([hardwareId]), { cpu });
}

/** Says that a CPU has written `size` bytes of trace at the start of its AUX buffer. */
export function auxRecord(cpu: number, size: number, flags: number): Uint8Array {
  return record(RecordType.AUX, perf_record_aux.pack({ aux_size: size, flags }), { cpu });
}

/** The `size` bytes of trace must follow this record in the file. */
export function auxtraceRecord(cpu: number, tid: number, size: number): Uint8Array {
  return record(RecordType.AUXTRACE, perf_record_auxtrace.pack({ size, idx: cpu, tid, cpu }));
}
