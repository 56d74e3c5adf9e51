/** `orders` as a debugger or sysfs would save it: without perf's container. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { SYMFS } from "../paths.ts";
import { loadProgram } from "../program.ts";
import { formatFrames, interleave } from "./frames.ts";
import { loadSlices } from "./slices.ts";
import { encodeStay, type Stay } from "./stay.ts";
import { DEFAULT_SYSTEM, TRACERS } from "./system.ts";

export const DUMP_IDS = [0x10, 0x2a];
const ELF_HEADER_BYTES = 64;

/** `raw` is the first stay alone. `framed` has both, with the trace IDs of DUMP_IDS. */
export function ordersDump(): { raw: Buffer; framed: Buffer; stays: Stay[] } {
  const encoded = [60, 25].map((count, cpu) =>
    encodeStay(DEFAULT_SYSTEM, { pid: 4100, cpu, slices: loadSlices("orders").slice(0, count) }, 1000),
  );
  const sources = encoded.map(({ trace }, n) => ({ traceId: DUMP_IDS[n], data: trace }));
  return {
    raw: encoded[0].trace,
    framed: formatFrames(interleave(sources, 29)),
    stays: encoded.map(({ stay }) => stay),
  };
}

/** Its code as it lay in memory, behind the ELF header. */
export function bareCode(): { address: number; bytes: Buffer } {
  const { bias, elf } = loadProgram("orders");
  return {
    address: bias + Number(elf.code.address) + ELF_HEADER_BYTES,
    bytes: elf.code.bytes.subarray(ELF_HEADER_BYTES),
  };
}

/** The files of a trace snapshot of two cores. Its memory is the ELF file or, if `bare`, the code alone. */
export function ordersSnapshot(bare = false): Record<string, string | Buffer> {
  const { path, elf } = loadProgram("orders");
  const { address, bytes } = bareCode();
  const [idr0, idr1, idr2] = TRACERS.etm4.registers.map((value) => `0x${value.toString(16)}`);
  const dump = `[dump1]\nfile=orders.bin\naddress=0x${address.toString(16)}\noffset=${bare ? 0 : elf.code.offset + ELF_HEADER_BYTES}\n`;
  const devices = DUMP_IDS.flatMap((id, n) => [
    [`cpu_${n}.ini`, `[device]\nname=Core${n}\nclass=core\ntype=Cortex-A76\n${dump}`],
    [
      `etm_${n}.ini`,
      `[device]\nname=ETM_${n}\nclass=trace_source\ntype=ETM4.2\n[regs]\nTRCCONFIGR(id:0x4)=0x8880\nTRCTRACEIDR=${id}\nTRCIDR0=${idr0}\nTRCIDR1=${idr1}\nTRCIDR2=${idr2}\n`,
    ],
  ]);
  return {
    "snapshot.ini": `; simulated\n[snapshot]\nversion=1.0\n[device_list]\n${devices.map(([name], n) => `device${n}=${name}\n`).join("")}[trace]\nmetadata=trace.ini\n`,
    "trace.ini":
      "[trace_buffers]\nbuffers=buffer0\n[buffer0]\nname=ETR\nfile=trace.bin\nformat=coresight\n[source_buffers]\nETM_0=ETR\nETM_1=ETR\n[core_trace_sources]\nCore0=ETM_0\nCore1=ETM_1\n",
    ...(Object.fromEntries(devices) as Record<string, string>),
    "trace.bin": ordersDump().framed,
    "orders.bin": bare ? bytes : readFileSync(join(SYMFS, path)),
  };
}
