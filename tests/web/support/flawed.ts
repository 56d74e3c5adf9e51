/** Simulated captures with one thing wrong each. */
import { concat, u8 } from "../../../tools/simulator/bytes.ts";
import { etmCapture, ORDERS_PID } from "../../../tools/simulator/cases.ts";
import { formatFrames } from "../../../tools/simulator/etm/frames.ts";
import { PacketWriter } from "../../../tools/simulator/etm/packets.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { encodeThreadSlice } from "../../../tools/simulator/etm/thread-slice.ts";
import { traceIdForCpu } from "../../../tools/simulator/etm/system.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";

export const ORIGIN = { pid: ORDERS_PID, cpu: 0, time: START_NS + 1e6 };
export const OVERFLOW = u8(0x00, 0x05);
/** No protocol has a packet with this header. */
export const RESERVED = u8(0x8f);

/** `orders`, with `write` for the records of its trace. It gets a whole stay's bytes. */
export function written(write, system = {}, settings = {}) {
  const session = new EtmSession(system, settings);
  const slices = session.start(ORDERS_PID, "orders");
  session.announceCpu({ ...ORIGIN, time: START_NS + 10 });
  const encoded = encodeThreadSlice(session.system, { ...ORIGIN, chunks: slices }, START_NS + 20_000);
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

/** `packet` stands where the second sync would. What follows it is lost up to the third. */
export function interruptedBy(packet, system) {
  return written(({ trace, syncs, buffer }) => {
    const [, { offset }] = syncs;
    buffer(concat(trace.subarray(0, offset), packet, trace.subarray(offset + 12)));
  }, system);
}

export const startAt = (address) =>
  new PacketWriter().sync().traceOn().addressWithContext(address, ORDERS_PID, "vmid");
