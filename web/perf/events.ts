import type { Fields } from "../io/fields.ts";

/** Whose record it is, and when and where it was made. What the trailer does not say is -1, or undefined. */
export interface Origin {
  pid: number;
  tid: number;
  cpu: number;
  time?: bigint;
}

/** Bits of `sample_type`. */
export const Sample = {
  IP: 1,
  TID: 2,
  TIME: 4,
  ADDR: 8,
  READ: 0x10,
  CALLCHAIN: 0x20,
  ID: 0x40,
  CPU: 0x80,
  PERIOD: 0x100,
  STREAM_ID: 0x200,
  RAW: 0x400,
  BRANCH_STACK: 0x800,
  REGS_USER: 0x1000,
  STACK_USER: 0x2000,
  IDENTIFIER: 0x10000,
} as const;
/** Bits of `branch_sample_type`. */
export const Branch = { CALL_STACK: 1 << 11, HW_INDEX: 1 << 17, COUNTERS: 1 << 19 } as const;
const TRAILER_FIELDS = [Sample.TID, Sample.TIME, Sample.ID, Sample.CPU, Sample.STREAM_ID, Sample.IDENTIFIER];
const BEFORE_ID = [Sample.IP, Sample.TID, Sample.TIME, Sample.ADDR];
export const SAMPLE_ID_ALL = 1 << 18;
const NO_TIME = 2n ** 64n - 1n;

/** What an event was asked to count. */
export interface Attribute {
  type: number;
  /** `config` to `config3`. */
  config: bigint[];
  /** One of the two was asked for. */
  period?: number;
  frequency?: number;
  sampleType: number;
  readFormat: number;
  /** Whether its records have the clock of `perf record -k`, and not perf's own. */
  usesClockId: boolean;
  /** `branch_sample_type` and `sample_regs_user`. */
  branchType: number;
  userRegisters: bigint;
}

const BY_FREQUENCY = 1 << 10;
const USE_CLOCKID = 1 << 25;
const [BRANCH_TYPE_OFFSET, USER_REGISTERS_OFFSET] = [72, 80];
const CONFIG_OFFSETS = [8, 56, 64, 128];

interface Trailer {
  fields: number;
  bytes: number;
}

/** The recorded events' attributes, which say what follows each of the kernel's records. */
export class Events {
  readonly attributes: Attribute[] = [];
  private readonly trailers: Trailer[] = [];
  private readonly eventById = new Map<number, number>();
  private readonly placeById = new Map<number, { cpu: number; tid: number }>();
  private allAlike = true;

  /** Whether any record has a time. */
  get timed(): boolean {
    return this.trailers.some(({ fields }) => fields & Sample.TIME);
  }

  add(attr: Fields, ids: Fields): void {
    const at = (offset: number): Fields => attr.copy().takeLast(attr.remaining - offset);
    const [sampleType, flags] = [at(24).u32(), at(40).u32()];
    // Older kernels have shorter attributes.
    const wordAt = (offset: number): bigint => (offset + 8 <= attr.remaining ? at(offset).u64() : 0n);
    const config = CONFIG_OFFSETS.map(wordAt);
    this.attributes.push({
      type: at(0).u32(),
      config,
      sampleType,
      readFormat: at(32).u32(),
      usesClockId: (flags & USE_CLOCKID) !== 0,
      branchType: Number(BigInt.asUintN(32, wordAt(BRANCH_TYPE_OFFSET))),
      userRegisters: wordAt(USER_REGISTERS_OFFSET),
      period: flags & BY_FREQUENCY ? undefined : at(16).size(),
      frequency: flags & BY_FREQUENCY ? at(16).size() : undefined,
    });
    const present = flags & SAMPLE_ID_ALL ? TRAILER_FIELDS.filter((field) => sampleType & field) : [];
    const trailer = {
      fields: present.reduce<number>((all, field) => all | field, 0),
      bytes: 8 * present.length,
    };
    this.trailers.push(trailer);
    this.allAlike &&= trailer.fields === this.trailers[0].fields;
    while (ids.remaining >= 8) this.eventById.set(ids.size(), this.trailers.length - 1);
  }

  /** simpleperf's EVENT_ID record. */
  addIds(record: Fields): void {
    for (let count = record.size(); count > 0; count--) {
      const event = record.size();
      if (event < this.attributes.length) this.eventById.set(record.size(), event);
    }
  }

  /** An index into `attributes`, or -1. All events have their ID at one place. */
  eventOfSample(record: Fields): number {
    if (this.attributes.length < 2) return this.attributes.length - 1;
    const { sampleType } = this.attributes[0];
    if (!(sampleType & (Sample.ID | Sample.IDENTIFIER))) return 0;
    const fields = record.copy();
    if (!(sampleType & Sample.IDENTIFIER))
      fields.skip(8 * BEFORE_ID.filter((bit) => sampleType & bit).length);
    return this.eventById.get(fields.size()) ?? -1;
  }

  /** Takes a sample's fields up to its CPU. */
  headOfSample(record: Fields): Origin & { address?: bigint } {
    const fields = this.attributes[this.eventOfSample(record)]?.sampleType ?? 0;
    const skip = (...bits: number[]): number => record.skip(8 * bits.filter((bit) => fields & bit).length);
    skip(Sample.IDENTIFIER);
    const address = fields & Sample.IP ? record.u64() : undefined;
    const [pid, tid] = fields & Sample.TID ? [record.i32(), record.i32()] : [-1, -1];
    const time = fields & Sample.TIME ? record.u64() : undefined;
    skip(Sample.ADDR, Sample.ID, Sample.STREAM_ID);
    return { address, pid, tid, time, cpu: fields & Sample.CPU ? record.take(8).i32() : -1 };
  }

  /** A pipe's ATTR record. */
  addRecord(record: Fields): void {
    const sizes = record.copy();
    sizes.skip(4);
    this.add(record.take(sizes.u32()), record);
  }

  /** An ID_INDEX record, which says where each event was opened. */
  addIndex(record: Fields): void {
    for (let count = record.size(); count > 0; count--) {
      const id = record.size();
      record.skip(8);
      const [cpu, , tid] = record.list(() => record.i32(), 4);
      this.placeById.set(id, { cpu, tid });
    }
  }

  /** Whether an event of one of these types was opened for all threads of a CPU, as `-a` and `-C` do. */
  isCpuWide(types: readonly number[]): boolean {
    return [...this.placeById].some(([id, { cpu, tid }]) => {
      const event = this.eventById.get(id);
      return cpu >= 0 && tid < 0 && event !== undefined && types.includes(this.attributes[event].type);
    });
  }

  /** Cuts the trailer off a record of the kernel's. */
  takeOrigin(record: Fields): Origin {
    const origin: Origin = { pid: -1, tid: -1, cpu: -1, time: undefined };
    const { fields, bytes } = this.trailerOf(record);
    const trailer = record.takeLast(bytes);
    if (fields & Sample.TID) [origin.pid, origin.tid] = [trailer.i32(), trailer.i32()];
    if (fields & Sample.TIME) origin.time = trailer.u64();
    if (origin.time === NO_TIME) origin.time = undefined;
    let id = fields & Sample.ID ? trailer.size() : 0;
    if (fields & Sample.STREAM_ID) trailer.skip(8);
    if (fields & Sample.CPU) origin.cpu = trailer.take(8).i32();
    if (fields & Sample.IDENTIFIER) id = trailer.size();

    const place = this.placeById.get(id);
    if (place && origin.cpu < 0) origin.cpu = place.cpu;
    if (place && origin.tid < 0) origin.tid = place.tid;
    return origin;
  }

  private trailerOf(record: Fields): Trailer {
    const first = this.trailers.at(0) ?? { fields: 0, bytes: 0 };
    if (this.allAlike || !(first.fields & Sample.IDENTIFIER)) return first;
    // The records that perf makes up itself have the ID 0, and the first event's trailer.
    return this.trailers[this.eventById.get(record.copy().takeLast(8).size()) ?? 0];
  }
}
