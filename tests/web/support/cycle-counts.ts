// Builds a small ETE capture with cycle counts and no timestamps. Its packets are encoded by hand, because
// the simulator's PacketWriter writes no cycle counts.

import { concat, u64, u8 } from "../../../tools/simulator/bytes.ts";
import { etmCapture, loadProgram } from "../../../tools/simulator/cases.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";

const PID = 9;

/** Returns the bytes of a capture in which the function `count_hit` runs five times, for 12 cycles each. */
export function cycleCountedCapture() {
  const counters = loadProgram("counters");
  const { start } = counters.symbol("count_hit");
  const sync = concat(Buffer.alloc(11), u8(0x80));
  const traceInfoWithThreshold10 = u8(1, 9, 1, 10);
  const addressWithContext = concat(
    u8(0x85, (start >> 2) & 0x7f, (start >> 9) & 0x7f),
    u64(start).subarray(2),
    u8(0x30),
  );
  // A taken branch, a count of 2 above the threshold, and the same address again.
  const returnAndCount12 = u8(0xf7, 0x12, 0x90);
  const trace = concat(
    sync,
    traceInfoWithThreshold10,
    addressWithContext,
    ...Array(5).fill(returnAndCount12),
  );

  const session = new EtmSession({ cycleCounts: true, pidIn: "none", timestamps: "none" });
  session.start(PID, "sieve");
  session.file.mapBinary({ pid: PID, time: START_NS + 5 }, counters.path);
  session.buffer({ pid: PID, time: START_NS + 10 }, trace);
  return etmCapture(session).bytes;
}
