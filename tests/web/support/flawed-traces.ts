// Builds CoreSight captures of the simulator's program `orders` in which the test writes the trace buffers
// itself, usually to plant one flaw.

import { concat, u8 } from "../../../tools/simulator/bytes.ts";
import { etmCapture, ORDERS_PID } from "../../../tools/simulator/cases.ts";
import { formatFrames } from "../../../tools/simulator/etm/frames.ts";
import { PacketWriter } from "../../../tools/simulator/etm/packets.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { encodeThreadSlice } from "../../../tools/simulator/etm/thread-slice.ts";
import { traceIdForCpu } from "../../../tools/simulator/etm/system.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";

/** The process, CPU and time of the records that carry the trace. */
export const ORIGIN = { pid: ORDERS_PID, cpu: 0, time: START_NS + 1e6 };
/** The ETMv4 and ETE packet by which a trace unit says that it has dropped trace. */
export const OVERFLOW_PACKET = u8(0x00, 0x05);
/** No protocol has a packet with this header. */
export const RESERVED_PACKET = u8(0x8f);
/** The length of an alignment synchronization packet. */
const SYNC_BYTES = 12;

/**
 * Returns a capture's `bytes`, with the undamaged `trace` of one run of `orders` on one CPU, its `syncs` (the
 * points at which decoding can start) and its `threadSlice`. The capture has only the trace that `write`
 * adds. That function gets those three, the `session`, the CPU's `traceId`, and `buffer(data, auxFlags)`,
 * which adds a trace buffer. `system` describes the trace hardware, and `settings` the perf.data.
 */
export function captureWithTrace(write, system = {}, settings = {}) {
  const session = new EtmSession(system, settings);
  const chunks = session.start(ORDERS_PID, "orders");
  session.announceCpu({ ...ORIGIN, time: START_NS + 10 });
  const encoded = encodeThreadSlice(session.system, { ...ORIGIN, chunks }, START_NS + 20_000);
  const traceId = traceIdForCpu(session.system, 0);
  const framed = (data) => (session.system.tracer === "ete" ? data : formatFrames([{ traceId, data }]));
  write({
    session,
    ...encoded,
    traceId,
    buffer: (data, flags) => session.buffer(ORIGIN, framed(data), flags),
  });
  return { bytes: etmCapture(session).bytes, ...encoded };
}

/**
 * Returns a capture with `packet` in place of the second sync, so the trace from there to the third is lost.
 */
export function captureInterruptedBy(packet, system) {
  return captureWithTrace(({ trace, syncs, buffer }) => {
    const { offset } = syncs[1];
    buffer(concat(trace.subarray(0, offset), packet, trace.subarray(offset + SYNC_BYTES)));
  }, system);
}

/** Returns a PacketWriter that has written a sync and the start of trace at that address. */
export const traceStartingAt = (address) =>
  new PacketWriter().sync().traceOn().addressWithContext(address, ORDERS_PID, "vmid");
