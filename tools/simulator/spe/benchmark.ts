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

function drawBuffer(seed: number): Buffer {
  const out = new ByteWriter();
  for (const sample of drawSamples(RECORDS_PER_BUFFER, seed, { kernelShare: 0.1 })) {
    writeSample(out, sample, { context: 0, ticks: 0, size: RECORD_BYTES });
  }
  return out.view();
}

function restamp(records: Buffer, tid: number, firstTick: number): void {
  const view = new DataView(records.buffer, records.byteOffset, records.length);
  for (let at = 0, ticks = firstTick; at < records.length; at += RECORD_BYTES, ticks += TICKS_PER_SAMPLE) {
    view.setUint32(at + CONTEXT_OFFSET, tid, true);
    view.setUint32(at + RECORD_BYTES - 8, ticks >>> 0, true);
    view.setUint32(at + RECORD_BYTES - 4, Math.floor(ticks / 2 ** 32), true);
  }
}

/** Writes `megabytes` MiB of records from 16 CPUs. Eight buffers of 4 MiB recur with new timestamps. */
export function writeSpeBenchmark(megabytes: number, path: string): { samples: number } {
  const samples = Math.ceil((megabytes * 2 ** 20) / RECORD_BYTES);
  const session = serverSession(upTo(CPUS).map(() => Midr.NEOVERSE_N1));
  const bufferFor = memoized(drawBuffer);
  const bufferNs = (RECORDS_PER_BUFFER + 8) * TICKS_PER_SAMPLE * NS_PER_TICK;
  session.file.writeFile(path, {}, (flush) => {
    for (const n of upTo(Math.ceil(samples / RECORDS_PER_BUFFER))) {
      const [round, cpu] = [Math.floor(n / CPUS), n % CPUS];
      const count = Math.min(RECORDS_PER_BUFFER, samples - n * RECORDS_PER_BUFFER);
      const records = bufferFor((n + round) % DISTINCT_BUFFERS).subarray(0, count * RECORD_BYTES);
      const [tid, start] = [SAMPLED_PID + cpu, FIRST_SAMPLE_NS + round * bufferNs];
      restamp(records, tid, ticksAt(start) + cpu);
      session.buffer({ pid: SAMPLED_PID, tid, cpu, time: start + bufferNs - NS_PER_TICK }, records);
      // Before the buffer is stamped again.
      flush();
    }
  });
  return { samples };
}
