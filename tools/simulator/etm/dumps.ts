// Simulates trace of the example program `orders` as a debugger or sysfs would save it, without a perf.data
// around it. Tests of the importers for raw dumps and for Arm's trace snapshot format (a folder of .ini
// files) use it.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SYMFS } from "../paths.ts";
import { loadProgram } from "../program.ts";
import { formatFrames, interleave } from "./frames.ts";
import { loadChunks } from "./chunks.ts";
import { encodeThreadSlice, type ThreadSlice } from "./thread-slice.ts";
import { DEFAULT_SYSTEM, TRACERS } from "./system.ts";

/**
 * Each core executes the start of the recorded run, for `chunkCount` chunks of a few hundred bytes of trace.
 */
const CORES = [
  { traceId: 0x10, chunkCount: 60 },
  { traceId: 0x2a, chunkCount: 25 },
];
const PID = 4100;
const START_TIME_NS = 1000;
const ELF_HEADER_BYTES = 64;

const TRACE_INI = `[trace_buffers]
buffers=buffer0
[buffer0]
name=ETR
file=trace.bin
format=coresight
[source_buffers]
ETM_0=ETR
ETM_1=ETR
[core_trace_sources]
Core0=ETM_0
Core1=ETM_1
`;

const hex = (value: number): string => `0x${value.toString(16)}`;

/**
 * Returns the first core's trace alone as `raw`, both cores' trace in formatter frames, and what they
 * executed.
 */
export function ordersDump(): { raw: Buffer; framed: Buffer; threadSlices: ThreadSlice[] } {
  const encoded = CORES.map(({ chunkCount }, cpu) => {
    const chunks = loadChunks("orders").slice(0, chunkCount);
    return encodeThreadSlice(DEFAULT_SYSTEM, { pid: PID, cpu, chunks }, START_TIME_NS);
  });
  const sources = encoded.map(({ trace }, cpu) => ({ traceId: CORES[cpu].traceId, data: trace }));
  return {
    raw: encoded[0].trace,
    framed: formatFrames(interleave(sources)),
    threadSlices: encoded.map((core) => core.threadSlice),
  };
}

/** Returns the program's code as it lay in memory, without the ELF header that precedes it. */
export function bareCode(): { address: number; bytes: Buffer } {
  const { bias, elf } = loadProgram("orders");
  return {
    address: bias + Number(elf.code.address) + ELF_HEADER_BYTES,
    bytes: elf.code.bytes.subarray(ELF_HEADER_BYTES),
  };
}

function coreIni(cpu: number, codeAddress: number, codeFileOffset: number): string {
  return `[device]
name=Core${cpu}
class=core
type=Cortex-A76
[dump1]
file=orders.bin
address=${hex(codeAddress)}
offset=${codeFileOffset}
`;
}

function traceSourceIni(cpu: number, traceId: number): string {
  const [idr0, idr1, idr2] = TRACERS.etm4.registers.map(hex);
  return `[device]
name=ETM_${cpu}
class=trace_source
type=ETM4.2
[regs]
TRCCONFIGR(id:0x4)=0x8880
TRCTRACEIDR=${traceId}
TRCIDR0=${idr0}
TRCIDR1=${idr1}
TRCIDR2=${idr2}
`;
}

function snapshotIni(deviceFiles: string[]): string {
  return `; simulated
[snapshot]
version=1.0
[device_list]
${deviceFiles.map((name, n) => `device${n}=${name}`).join("\n")}
[trace]
metadata=trace.ini
`;
}

/**
 * Returns the files of a snapshot by name. Its memory dump is the ELF file or, if `isBare`, the code alone.
 */
export function ordersSnapshot(isBare = false): Record<string, string | Buffer> {
  const { path, elf } = loadProgram("orders");
  const code = bareCode();
  const codeFileOffset = isBare ? 0 : elf.code.offset + ELF_HEADER_BYTES;
  const devices: Record<string, string> = {};
  for (const [cpu, { traceId }] of CORES.entries()) {
    devices[`cpu_${cpu}.ini`] = coreIni(cpu, code.address, codeFileOffset);
    devices[`etm_${cpu}.ini`] = traceSourceIni(cpu, traceId);
  }
  return {
    "snapshot.ini": snapshotIni(Object.keys(devices)),
    "trace.ini": TRACE_INI,
    ...devices,
    "trace.bin": ordersDump().framed,
    "orders.bin": isBare ? code.bytes : readFileSync(join(SYMFS, path)),
  };
}
