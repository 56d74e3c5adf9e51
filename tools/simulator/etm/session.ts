import { concat, padded } from "../bytes.ts";
import { chunks } from "../lists.ts";
import { type Origin, PerfData, type Queue } from "../perf/perf-data.ts";
import { AuxFlag, AuxtraceType, START_NS } from "../perf/records.ts";
import type { Settings } from "../perf/settings.ts";
import { loadProgram } from "../program.ts";
import type { TracedProgram } from "../runs.ts";
import { formatFrames, interleave, type TracePiece } from "./frames.ts";
import { IGNORE_PACKET } from "./packets.ts";
import { loadSlices, type Slice } from "./slices.ts";
import { type EncodedStay, encodeStay, type Guest, type Stay } from "./stay.ts";
import { DEFAULT_SYSTEM, etmMetadata, sinkOf, type System, TRACERS, traceIdOf } from "./system.ts";

export interface EtmSettings extends Partial<Settings> {
  /** Snapshot mode: only so many bytes at the end of each stay are saved. For ETE. */
  snapshotBytes?: number;
}

export interface RunOptions {
  slicesPerStay?: number;
  /** Ends the run early. */
  maxSlices?: number;
  time?: number;
}

/** A ring buffer, with what perf has yet to read from it. */
interface Ring {
  queue: Queue;
  head: number;
  unread: Uint8Array[];
  unreadBytes: number;
}

const WAKEUP_BYTES = 2 << 20;
const TRBE_ALIGNMENT = 64;
const INTERLEAVE_BYTES = 29;
/** From enabling the tracer to the first instruction, and from the last to the AUX record. */
const EDGE_NS = 50;
const SWITCH_NS = 3000;
export const EXEC_NS = 10_000;

/** One `perf record -e cs_etm//u`, in which recorded runs are played on a simulated CoreSight system. */
export class EtmSession {
  readonly system: System;
  readonly file: PerfData;
  /** What ran while it was traced: the truth. */
  readonly stays: Stay[] = [];
  traceBytes = 0;
  private readonly snapshotBytes?: number;
  private readonly announced = new Set<number>();
  private readonly rings = new Map<string, Ring>();
  private openRecord?: Uint8Array;
  private now = START_NS;

  constructor(system: Partial<System> = {}, { snapshotBytes, ...settings }: EtmSettings = {}) {
    this.system = { ...DEFAULT_SYSTEM, ...system };
    this.snapshotBytes = snapshotBytes;
    const { cpus, tracer, nsPerTick } = this.system;
    this.file = new PerfData({
      pmu: "cs_etm",
      cpus,
      midr: TRACERS[tracer].midr,
      userOnly: true,
      ...settings,
    });
    this.file.timeConv(nsPerTick);
    this.file.auxtraceInfo(AuxtraceType.CS_ETM, etmMetadata(this.system, snapshotBytes !== undefined));
  }

  /** Writes the records of an exec, and returns the program's run. */
  start(pid: number, name: TracedProgram, time = START_NS, cpu = 0): readonly Slice[] {
    const { path, bias } = loadProgram(name);
    this.file.exec({ pid, time, cpu }, name).mapBinary({ pid, time: time + 1, cpu }, path, bias);
    return loadSlices(name);
  }

  /** Runs a program from exec to exit, moving it to the next of `cpus` after each stay. Returns the time. */
  run(pid: number, name: TracedProgram, cpus: number[], options: RunOptions = {}): number {
    const { slicesPerStay = 40, maxSlices, time: start = START_NS } = options;
    const stays = chunks(this.start(pid, name, start, cpus[0]).slice(0, maxSlices), slicesPerStay);
    let time = start + EXEC_NS;
    stays.forEach((slices, n) => (time = this.stay([{ pid, cpu: cpus[n % cpus.length], slices }], time)));
    this.file.exit({ pid, time, cpu: cpus[(stays.length - 1) % cpus.length] });
    this.now = Math.max(this.now, time);
    return time;
  }

  /**
   * Runs guests at once on CPUs of one sink, whose trace goes to the last guest's buffer. Returns when the
   * CPUs are free again. Without `endsRecord` the next stay goes on in the same AUX record.
   */
  stay(guests: Guest[], time: number, { endsRecord = true, flags = 0 } = {}): number {
    for (const guest of guests) this.announce({ ...guest, time, cpu: guest.cpu });
    const encoded = guests.map((guest) => encodeStay(this.system, guest, time + EDGE_NS));
    this.stays.push(...encoded.map((each) => this.savedPart(each)));
    const end = Math.max(...encoded.map((each) => each.end)) + EDGE_NS;
    const trace = this.sinkOutput(encoded);
    const data = this.openRecord ? concat(this.openRecord, trace) : trace;
    this.openRecord = endsRecord ? undefined : data;
    if (endsRecord) this.buffer({ ...guests[guests.length - 1], time: end }, data, flags);
    return end + SWITCH_NS;
  }

  /** Writes ITRACE_START and HW_ID, the first time that a CPU traces. */
  announce(origin: Origin & { cpu: number }): void {
    const { cpu } = origin;
    if (this.announced.has(cpu)) return;
    this.announced.add(cpu);
    this.file.itraceStart(origin);
    const traceId = traceIdOf(this.system, cpu);
    // Linux names a sink by a hash.
    const sink = 0xa5c30000 + 7919 * sinkOf(this.system, cpu);
    if (this.system.hwIdVersion === "0.0") this.file.hwId(origin, { traceId });
    if (this.system.hwIdVersion === "0.1") this.file.hwId(origin, { traceId, sink, minor: 1 });
  }

  /** One AUX record with any bytes, as the sink wrote them. They add nothing to the truth. */
  buffer(origin: Origin & { time: number }, data: Uint8Array, flags = 0): void {
    const raw = this.system.tracer === "ete";
    const allFlags = flags | (raw ? AuxFlag.RAW : 0);
    const ring = this.ringOf(this.file.queueOf(origin));
    this.now = Math.max(this.now, origin.time + 2);
    this.traceBytes += data.length;
    if (this.snapshotBytes) {
      const saved = data.subarray(-this.snapshotBytes);
      ring.head += data.length;
      this.file.aux(origin, ring.head, data.length, allFlags | AuxFlag.OVERWRITE);
      this.file.auxtrace(origin.time + 1, ring.queue, ring.head - saved.length, saved);
      return;
    }
    this.file.aux(origin, ring.head, data.length, allFlags);
    const aligned = raw ? padded(data, TRBE_ALIGNMENT, IGNORE_PACKET) : data;
    ring.head += aligned.length;
    ring.unreadBytes += aligned.length;
    ring.unread.push(aligned);
    if (ring.unreadBytes >= WAKEUP_BYTES) this.drain(ring, origin.time + 1);
  }

  /** Reads what is left in the buffers. */
  finish(): PerfData {
    const rings = [...this.rings.values()].sort((a, b) => a.queue.index - b.queue.index);
    for (const ring of rings) if (ring.unreadBytes) this.drain(ring, this.now + 10);
    return this.file;
  }

  private ringOf(queue: Queue): Ring {
    const key = `${queue.cpu} ${queue.tid}`;
    const index = this.file.settings.perThread ? this.rings.size : queue.index;
    const ring = this.rings.get(key) ?? { queue: { ...queue, index }, head: 0, unread: [], unreadBytes: 0 };
    this.rings.set(key, ring);
    return ring;
  }

  private drain(ring: Ring, time: number): void {
    this.file.auxtrace(time, ring.queue, ring.head - ring.unreadBytes, Buffer.concat(ring.unread.splice(0)));
    ring.unreadBytes = 0;
  }

  private sinkOutput(encoded: EncodedStay[]): Uint8Array {
    if (this.system.tracer === "ete") {
      if (encoded.length > 1) throw new Error("a TRBE serves one CPU");
      return encoded[0].trace;
    }
    const sources: TracePiece[] = encoded.map(({ stay, trace }) => ({
      traceId: traceIdOf(this.system, stay.cpu),
      data: trace,
    }));
    return formatFrames(sources.length > 1 ? interleave(sources, INTERLEAVE_BYTES) : sources);
  }

  /** A snapshot can be decoded from its first sync on. */
  private savedPart({ stay, trace, syncs }: EncodedStay): Stay {
    const savedFrom = trace.length - (this.snapshotBytes ?? Infinity);
    const first = syncs.find(({ offset }) => offset >= savedFrom)?.slice ?? stay.slices.length;
    return { ...stay, slices: stay.slices.slice(first), began: stay.began.slice(first) };
  }
}
