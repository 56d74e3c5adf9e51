// The table of a capture's events: their attributes, and the IDs by which records refer to them.
// It also reads `struct sample_id`, the trailer that says whose record it is and when and where it was made,
// because the layout of that trailer depends on the attribute of the record's event (see
// include/uapi/linux/perf_event.h).

import type { FieldReader } from "../io/fields.ts";
import { type Attribute, bytesOfWords, parseAttribute, Sample } from "./event-attr.ts";

/**
 * What a `struct sample_id` says. If the event does not record them, IDs are -1 and the time is undefined.
 */
export interface SampleId {
  pid: number;
  tid: number;
  cpu: number;
  time?: bigint;
}

/** The layout of one event's `struct sample_id`. */
interface SampleIdLayout {
  /** The bits of `sample_type` whose fields it has. */
  fields: number;
  bytes: number;
}

const SAMPLE_ID_FIELDS =
  Sample.TID | Sample.TIME | Sample.ID | Sample.STREAM_ID | Sample.CPU | Sample.IDENTIFIER;
const NO_SAMPLE_ID: SampleIdLayout = { fields: 0, bytes: 0 };
/** In a SAMPLE record, these fields come before that of PERF_SAMPLE_ID. */
const FIELDS_BEFORE_ID = Sample.IP | Sample.TID | Sample.TIME | Sample.ADDR;
/** perf writes a time of all ones where it has none. */
const NO_TIME = 2n ** 64n - 1n;

export class EventTable {
  /** The attributes in the order of the file. An event is known by its index here. */
  readonly attributes: Attribute[] = [];
  private readonly sampleIdLayouts: SampleIdLayout[] = [];
  private areLayoutsEqual = true;
  /** The index of the event that has each ID. */
  readonly eventById = new Map<number, number>();
  /** The CPU and the thread that each ID was opened for. Either is -1 if it was opened for all. */
  private readonly targetById = new Map<number, { cpu: number; tid: number }>();

  /** Whether the `sample_id` of any event has a time. */
  get hasTimes(): boolean {
    return this.sampleIdLayouts.some(({ fields }) => fields & Sample.TIME);
  }

  /** Whether any event asks for records of context switches. */
  get recordsSwitches(): boolean {
    return this.attributes.some(({ recordsSwitches }) => recordsSwitches);
  }

  /** Adds an event from its `struct perf_event_attr` and its array of 64-bit IDs. */
  add(attr: FieldReader, ids: FieldReader): void {
    const attribute = parseAttribute(attr);
    const event = this.attributes.length;
    this.attributes.push(attribute);

    const fields = attribute.hasSampleIdAll ? attribute.sampleType & SAMPLE_ID_FIELDS : 0;
    this.sampleIdLayouts.push({ fields, bytes: bytesOfWords(fields) });
    this.areLayoutsEqual &&= fields === this.sampleIdLayouts[0].fields;
    while (ids.remaining >= 8) this.eventById.set(ids.u64AsNumber(), event);
  }

  /**
   * Adds an event from a PERF_RECORD_HEADER_ATTR, which piped output has in place of a header's attributes.
   */
  addAttrRecord(body: FieldReader): void {
    // The attribute's size follows its 32-bit type.
    const attrSize = body.at(4).u32();
    const attr = body.take(attrSize);
    this.add(attr, body);
  }

  /**
   * Adds the IDs in an EVENT_ID record of Android's simpleperf: a count, then pairs of an event and an ID.
   */
  addEventIdRecord(body: FieldReader): void {
    const count = body.u64AsNumber();
    for (let n = 0; n < count; n++) {
      const event = body.u64AsNumber();
      const id = body.u64AsNumber();
      if (event < this.attributes.length) this.eventById.set(id, event);
    }
  }

  /** Adds a PERF_RECORD_ID_INDEX, which has a count and then a `struct id_index_entry` for each ID. */
  addIdIndexRecord(body: FieldReader): void {
    const count = body.u64AsNumber();
    for (let n = 0; n < count; n++) {
      const id = body.u64AsNumber();
      body.skip(8); // idx
      const cpu = body.take(8).i32();
      const tid = body.take(8).i32();
      this.targetById.set(id, { cpu, tid });
    }
  }

  /**
   * The offset of the ID in the body of a SAMPLE record, which perf requires to be the same for all events.
   * It is undefined if all samples belong to the first event, because it is alone or they have no ID.
   */
  get sampleIdOffset(): number | undefined {
    if (this.attributes.length <= 1) return undefined;
    const { sampleType } = this.attributes[0];
    if (sampleType & Sample.IDENTIFIER) return 0;
    return sampleType & Sample.ID ? bytesOfWords(sampleType & FIELDS_BEFORE_ID) : undefined;
  }

  /** Returns the event of a SAMPLE record, or -1 if it is unknown. It does not advance `body`. */
  eventOfSample(body: FieldReader): number {
    if (this.attributes.length === 0) return -1;
    const idOffset = this.sampleIdOffset;
    if (idOffset === undefined) return 0;
    if (body.remaining < idOffset + 8) return -1;
    return this.eventById.get(body.at(idOffset).u64AsNumber()) ?? -1;
  }

  /** Whether an event of one of these PMU types was opened for all threads of a CPU, as `-a` and `-C` do. */
  isCpuWide(pmuTypes: readonly number[]): boolean {
    return [...this.targetById].some(([id, { cpu, tid }]) => {
      const event = this.eventById.get(id);
      return cpu >= 0 && tid < 0 && event !== undefined && pmuTypes.includes(this.attributes[event].type);
    });
  }

  /** Cuts the `sample_id` off the end of `body`, which must be of a kernel record other than a sample. */
  takeSampleId(body: FieldReader): SampleId {
    const { fields, bytes } = this.sampleIdLayoutOf(body);
    const trailer = body.takeLast(bytes);
    const sampleId: SampleId = { pid: -1, tid: -1, cpu: -1, time: undefined };
    let id = 0;
    if (fields & Sample.TID) {
      sampleId.pid = trailer.i32();
      sampleId.tid = trailer.i32();
    }
    if (fields & Sample.TIME) {
      const time = trailer.u64();
      if (time !== NO_TIME) sampleId.time = time;
    }
    if (fields & Sample.ID) id = trailer.u64AsNumber();
    if (fields & Sample.STREAM_ID) trailer.skip(8);
    if (fields & Sample.CPU) {
      sampleId.cpu = trailer.i32();
      trailer.skip(4); // res
    }
    if (fields & Sample.IDENTIFIER) id = trailer.u64AsNumber();

    // If the trailer lacks the CPU or the thread, the CPU or thread that its ID was opened for stands in.
    const target = this.targetById.get(id);
    if (target && sampleId.cpu < 0) sampleId.cpu = target.cpu;
    if (target && sampleId.tid < 0) sampleId.tid = target.tid;
    return sampleId;
  }

  /**
   * If events have different layouts, only PERF_SAMPLE_IDENTIFIER, which is always a record's last word, can
   * tell which layout a record has. Without that field, the first event's layout is assumed.
   */
  private sampleIdLayoutOf(body: FieldReader): SampleIdLayout {
    const first = this.sampleIdLayouts.at(0) ?? NO_SAMPLE_ID;
    if (this.areLayoutsEqual || !(first.fields & Sample.IDENTIFIER)) return first;
    const identifier = body.copy().takeLast(8).u64AsNumber();
    // The records that perf synthesizes have the ID 0, and the layout of the first event.
    return this.sampleIdLayouts[this.eventById.get(identifier) ?? 0];
  }
}
