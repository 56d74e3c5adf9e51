// The part of indexing a perf.data that concerns its ordinary samples (PERF_RECORD_SAMPLE). It counts the
// samples of each event, and divides them into segments that workers decode later. It also notes what no
// worker can know from its own segment: which earlier or later records its samples depend on, and for how
// long threads were off the CPU. A file can have many millions of samples, so most are not parsed here at
// all.
//
// An event is known by the index of its `perf_event_attr` in the file.

import { type FieldReader, tryParse } from "../io/fields.ts";
import { type Attribute, bytesOfWords, ReadFormat, Sample } from "./event-attr.ts";
import { isBpfOffCpu, isSwitchEvent } from "./event-kinds.ts";
import type { EventTable } from "./events.ts";
import { RECORD_HEADER_BYTES, SIZE_OFFSET } from "./record-header.ts";
import { RecordType } from "./record-types.ts";
import { CounterHistory, DeferredChains, type PlacedRecord } from "./sample-context.ts";
import { readSampleStart, type SampleLayout, sampleLayout } from "./sample-layout.ts";
import type { SampleSegmenter } from "./sample-segments.ts";
import { WaitFinder } from "./waits.ts";

/** What the records show about one event. */
export interface EventStatistics {
  samples: number;
  /** The sum of the periods, outside the idle task. It is found only in a capture with time off the CPU. */
  period: number;
  /** The events whose counters this event's samples read, which includes itself. */
  readEvents: Set<number>;
}

interface IndexedEvent extends EventStatistics {
  attribute: Attribute;
  layout: SampleLayout;
  isSwitch: boolean;
  /** Whether the event watches all threads of its CPUs. */
  isCpuWide: boolean;
  /** Whether the index needs more of its samples than their number. */
  needsParsing: boolean;
}

/** PERF_CONTEXT_USER_DEFERRED. In a call chain, it is followed by a cookie, which ends the chain. */
const DEFERRED_CONTEXT = BigInt.asUintN(64, -640n);

export class SampleIndex {
  sampleCount = 0;
  /** The events that have samples, by their indexes. */
  readonly indexedEvents: (IndexedEvent | undefined)[] = [];
  readonly waits = new WaitFinder();
  private readonly counters = new CounterHistory();
  private readonly deferredChains = new DeferredChains();
  private hasOffCpuEvent?: boolean;
  /** The event of the sample that was added last, if it is known. */
  private lastEvent?: IndexedEvent;

  /** `nameOf` gives the name of an event. A piped file has told all names before its first sample. */
  constructor(
    private readonly events: EventTable,
    private readonly nameOf: (event: number) => string,
    readonly segmenter: SampleSegmenter,
  ) {}

  /** `recordEnd` is the file offset after the record, or NaN if it was compressed. */
  addSample(misc: number, body: FieldReader, recordEnd: number): void {
    const offset = this.segmenter.add(RecordType.SAMPLE, misc, body, recordEnd, this.sampleCount);
    this.sampleCount++;
    // The worker that decodes a damaged sample reports it, so here it is passed over in silence.
    const index = this.events.eventOfSample(body);
    const event = index < 0 ? undefined : (this.indexedEvents[index] ??= this.describeEvent(index));
    this.lastEvent = event;
    if (!event) return;
    event.samples++;
    if (event.needsParsing) tryParse(() => this.parseSample(event, body, this.placed(offset, body)));
  }

  /**
   * Adds the samples from `next` on for as long as they have the ID of the last one, which is at `sample`,
   * and fit into its segment. Returns the offset after them. All three offsets count in `view`, and not in
   * the file. Nearly all samples come this way, in a fraction of the time that `addSample` takes.
   */
  addRun(view: DataView, sample: number, next: number): number {
    const event = this.lastEvent;
    if (!event || event.needsParsing) return next;
    const hasId = this.events.sampleIdOffset !== undefined;
    const idOffset = RECORD_HEADER_BYTES + (this.events.sampleIdOffset ?? 0);
    const minBytes = hasId ? idOffset + 8 : RECORD_HEADER_BYTES;
    const id = hasId && view.getBigUint64(sample + idOffset, true);
    const limit = Math.min(view.byteLength, next + this.segmenter.room);
    let end = next;
    let count = 0;
    while (end + minBytes <= limit && view.getUint32(end, true) === RecordType.SAMPLE) {
      const size = view.getUint16(end + SIZE_OFFSET, true);
      if (size < minBytes || end + size > limit) break;
      if (hasId && view.getBigUint64(end + idOffset, true) !== id) break;
      end += size;
      count++;
    }
    if (count > 0) this.segmenter.extend(new Uint8Array(view.buffer, view.byteOffset + next, end - next));
    event.samples += count;
    this.sampleCount += count;
    return end;
  }

  addDeferredChain(misc: number, body: FieldReader, recordEnd: number): void {
    const offset = this.segmenter.add(RecordType.CALLCHAIN_DEFERRED, misc, body, recordEnd, this.sampleCount);
    const record = this.placed(offset, body);
    this.deferredChains.addChain(/* cookie */ body.u64(), record);
  }

  addSwitch(tid: number, time: bigint, isOut: boolean): void {
    if (this.measuresOffCpu()) this.waits.addSwitch(tid, time, isOut);
  }

  private placed(offset: number, body: FieldReader): PlacedRecord {
    return { offset, size: RECORD_HEADER_BYTES + body.remaining, segment: this.segmenter.current };
  }

  private measuresOffCpu(): boolean {
    this.hasOffCpuEvent ??= this.events.attributes.some((attribute, index) =>
      [isSwitchEvent, isBpfOffCpu].some((isKind) => isKind(attribute, this.nameOf(index))),
    );
    return this.hasOffCpuEvent;
  }

  private describeEvent(index: number): IndexedEvent {
    const attribute = this.events.attributes[index];
    const isSwitch = isSwitchEvent(attribute, this.nameOf(index));
    return {
      samples: 0,
      period: 0,
      readEvents: new Set(),
      attribute,
      layout: sampleLayout(attribute.sampleType),
      isSwitch,
      isCpuWide: this.events.isCpuWide([attribute.type]),
      needsParsing:
        (attribute.sampleType & Sample.READ) !== 0 || attribute.defersCallChains || this.measuresOffCpu(),
    };
  }

  private parseSample(event: IndexedEvent, body: FieldReader, record: PlacedRecord): void {
    const { attribute, layout } = event;
    if (this.measuresOffCpu()) this.addToWaits(event, body, record);
    const rest = body.at(layout.end);
    if (attribute.sampleType & Sample.READ) {
      // An inherited event counts separately in each thread, and -1 stands for counters that are not per
      // thread. The field TID has the PID first, and the thread's ID 4 bytes later.
      const isPerThread = attribute.isInherited && layout.TID !== undefined;
      this.addCounters(event, rest, isPerThread ? body.at(layout.TID! + 4).i32() : -1, record);
    }
    if (attribute.defersCallChains && attribute.sampleType & Sample.CALLCHAIN) {
      // A call chain is a count and that many entries of 8 bytes. Only its last two entries matter here.
      const chain = rest.take(8 * rest.u64AsNumber()).takeLast(16);
      if (chain.u64() === DEFERRED_CONTEXT) this.deferredChains.addSample(chain.u64(), record.segment);
    }
  }

  /**
   * Advances `fields` past a `struct read_format`. The counters are running totals, so `counters` is told of
   * the sample, and gives its segment the previous sample of the same counters to subtract from.
   */
  private addCounters(event: IndexedEvent, fields: FieldReader, tid: number, record: PlacedRecord): void {
    const { readFormat } = event.attribute;
    const timeBytes = bytesOfWords(
      readFormat & (ReadFormat.TOTAL_TIME_ENABLED | ReadFormat.TOTAL_TIME_RUNNING),
    );
    const counterBytes = 8 + bytesOfWords(readFormat & (ReadFormat.ID | ReadFormat.LOST));
    const count = readFormat & ReadFormat.GROUP ? fields.u64AsNumber() : 1;
    const values = fields.take(timeBytes + count * counterBytes);
    if (!(readFormat & ReadFormat.ID)) return;

    // A group has the times before its first value, and a single counter has them after its value. Either
    // way, the first ID follows one value and the times.
    const idAt = (counter: number): number => values.at(8 + timeBytes + counter * counterBytes).u64AsNumber();
    this.counters.add(idAt(0), tid, record);
    if (event.readEvents.size >= count) return;
    for (let counter = 0; counter < count; counter++) {
      const readEvent = this.events.eventById.get(idAt(counter));
      if (readEvent !== undefined) event.readEvents.add(readEvent);
    }
  }

  private addToWaits(event: IndexedEvent, body: FieldReader, { offset }: PlacedRecord): void {
    const { attribute, layout } = event;
    const { tid, time, cpu } = readSampleStart(layout, body);
    if (time === undefined) return;
    if (event.isCpuWide) this.waits.noteSystemWideSample(time);
    if (event.isSwitch) {
      this.waits.addSwitchSample(tid, time, offset, this.segmenter.segments.length - 1);
      const seesAllSwitches = event.isCpuWide && attribute.period === 1;
      if (seesAllSwitches && !this.events.recordsSwitches) this.waits.inferSwitches(tid, time, cpu);
    } else if (tid > 0) {
      // The condition above leaves out the idle task, whose thread ID is 0.
      this.waits.noteRunning(tid, time);
      event.period +=
        layout.PERIOD === undefined ? (attribute.period ?? 1) : body.at(layout.PERIOD).u64AsNumber();
    }
  }
}
