// Builds captures with the trace of a 32-bit Arm core, from packets of ETMv3 and PTM that are encoded by hand.

import { basename } from "node:path";
import { concat, u32, u8 } from "../../../tools/simulator/bytes.ts";
import { formatFrames } from "../../../tools/simulator/etm/frames.ts";
import { PerfData } from "../../../tools/simulator/perf/perf-data.ts";
import { AuxtraceType, START_NS } from "../../../tools/simulator/perf/records.ts";
import { PID } from "./perf-samples.ts";

export const SYNC = u8(0, 0, 0, 0, 0, 0x80, 0x08);
/** 32-bit Linux puts the PID above the number of the address space. */
export const CONTEXT_ID = u32((PID << 8) | 0x5a);
export const TRACE_ON = u8(0x21);
export const FOUR_BYTE_CONTEXT = 0xc000;

/** Returns a Branch Address packet. Bit 0 of the address is set for Thumb code. */
export function branchTo(address) {
  const thumb = address & 1;
  const value = address >> (thumb ? 1 : 2);
  return u8(
    0x81 | (value << 1),
    ...[6, 13, 20].map((shift) => 0x80 | (value >> shift)),
    (thumb ? 0x10 : 0x08) | (value >> 27),
  );
}

/**
 * Returns PTM trace that begins at the address `start`. `outcomes` has an item for each branch: whether it was
 * taken, or the address that an indirect branch went to.
 */
export function ptmTrace(start, outcomes) {
  const atom = (isTaken) => u8(isTaken ? 0x84 : 0x86);
  // A branch address stands for its atom too.
  const packets = outcomes.map((outcome) =>
    typeof outcome === "number" ? branchTo(outcome) : atom(outcome),
  );
  return concat(SYNC, u32(start), TRACE_ON, CONTEXT_ID, ...packets);
}

/** Returns the bytes of a perf.data in which one process, with one mapping, has run the trace `data`. */
export function aarch32Capture(data, [magic, ...registers], mapping) {
  const frames = formatFrames([{ traceId: 0x10, data }]);
  const file = new PerfData().auxtraceInfo(AuxtraceType.CS_ETM, [
    1,
    1,
    0,
    magic,
    0,
    registers.length,
    ...registers,
  ]);
  file.exec({ pid: PID, time: START_NS }, basename(mapping.path)).mmap({ pid: PID, time: START_NS }, mapping);
  // The buffer is another thread's, so only the context ID leads to the code.
  const origin = { pid: 1, time: START_NS + 9000 };
  return file.aux(origin, 0, frames.length).auxtrace(origin.time, file.queueOf(origin), 0, frames).toBuffer();
}

/** Returns the metadata of an ETMv3 or PTM trace unit. */
export const legacy = (etmcr, etmidr) => [0x3030303030303030n, etmcr, 0x10, 0, etmidr];

export const PTM_METADATA = legacy(FOUR_BYTE_CONTEXT, 0x411cf312);
