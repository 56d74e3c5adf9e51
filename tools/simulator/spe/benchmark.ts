// Writes a simulated SPE capture of any size, for measuring the speed of decoding. To be quick, it encodes a
// few buffers of random samples once, and repeats them with new thread IDs and timestamps.

import { ByteWriter } from "../bytes.ts";
import { memoized, upTo } from "../lists.ts";
import { SAMPLED_PID, serverSession } from "./cases.ts";
import { drawSamples } from "./draw.ts";
import { Midr } from "./models.ts";
import { CONTEXT_OFFSET, writeSample } from "./sample.ts";
import { FIRST_SAMPLE_NS, NS_PER_TICK, ticksAt } from "./session.ts";

const CPUS = 16;
const RECORD_BYTES = 64;
const RECORDS_PER_BUFFER = 65_536;
const DISTINCT_BUFFERS = 8;
const TICKS_PER_SAMPLE = 25;
/** A record ends with the 64-bit payload of its Timestamp packet. */
const TIMESTAMP_OFFSET = RECORD_BYTES - 8;

function drawBuffer(seed: number): Buffer {
  const out = new ByteWriter();
  for (const sample of drawSamples(RECORDS_PER_BUFFER, seed, { kernelShare: 0.1 })) {
    writeSample(out, sample, { context: 0, ticks: 0, size: RECORD_BYTES });
  }
  return out.view();
}

function setThreadAndTimes(records: Buffer, tid: number, firstTick: number): void {
  const view = new DataView(records.buffer, records.byteOffset, records.length);
  let ticks = firstTick;
  for (let offset = 0; offset < records.length; offset += RECORD_BYTES) {
    view.setUint32(offset + CONTEXT_OFFSET, tid, true);
    view.setUint32(offset + TIMESTAMP_OFFSET, ticks >>> 0, true);
    view.setUint32(offset + TIMESTAMP_OFFSET + 4, Math.floor(ticks / 2 ** 32), true);
    ticks += TICKS_PER_SAMPLE;
  }
}

/** Writes `megabytes` MiB of SPE records, which 16 CPUs take turns to deliver in buffers of 4 MiB. */
export function writeSpeBenchmark(megabytes: number, path: string): { samples: number } {
  const samples = Math.ceil((megabytes * 2 ** 20) / RECORD_BYTES);
  const session = serverSession(upTo(CPUS).map(() => Midr.NEOVERSE_N1));
  const bufferFor = memoized(drawBuffer);
  const bufferNs = (RECORDS_PER_BUFFER + 8) * TICKS_PER_SAMPLE * NS_PER_TICK;
  session.file.writeFile(path, {}, (flush) => {
    for (const bufferIndex of upTo(Math.ceil(samples / RECORDS_PER_BUFFER))) {
      const round = Math.floor(bufferIndex / CPUS);
      const cpu = bufferIndex % CPUS;
      const count = Math.min(RECORDS_PER_BUFFER, samples - bufferIndex * RECORDS_PER_BUFFER);
      const records = bufferFor((bufferIndex + round) % DISTINCT_BUFFERS).subarray(0, count * RECORD_BYTES);
      const tid = SAMPLED_PID + cpu;
      const start = FIRST_SAMPLE_NS + round * bufferNs;
      setThreadAndTimes(records, tid, ticksAt(start) + cpu);
      session.buffer({ pid: SAMPLED_PID, tid, cpu, time: start + bufferNs - NS_PER_TICK }, records);
      // The records must be written out before a later iteration changes them in place.
      flush();
    }
  });
  return { samples };
}
