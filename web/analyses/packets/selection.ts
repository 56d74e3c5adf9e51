// Decides which parts of a perf.data file the raw listing (`sightline dump` and the Packets tab) shows for a
// query: which records, the trace of which AUX records, and which other regions, such as the header. Each
// `has` method returns true if its part is shown. An empty or absent list in the query allows everything. A
// `Recording` is the index of the file, and an `AuxSegment` is the trace of one AUX record.

import type { RecordText } from "../../perf/record-text.ts";
import { recordName } from "../../perf/record-types.ts";
import type { Recording } from "../../perf/recording.ts";
import type { AuxSegment } from "../../perf/segments.ts";
import { isAllowedBy, type Packet, type PacketQuery } from "./packet.ts";

/** This equals no thread's ID. It keeps a list of threads from being empty, and so allowing every thread. */
const NO_THREAD = NaN;

export class PacketSelection {
  /** The range of file offsets in which the rows must begin. */
  readonly from: number;
  readonly until: number;
  /** The threads that pass both the query's processes and its threads. */
  private readonly tids?: readonly number[];

  constructor(
    readonly query: PacketQuery,
    { tasks }: Recording,
  ) {
    this.from = query.from ?? 0;
    this.until = query.until ?? Infinity;
    const { pids, tids } = query;
    if (pids?.length) {
      const selectedTasks = tasks.filter(({ pid, tid }) => pids.includes(pid) && isAllowedBy(tids, tid));
      this.tids = [NO_THREAD, ...selectedTasks.map(({ tid }) => tid)];
    } else {
      this.tids = tids;
    }
  }

  hasRecordType(type: number): boolean {
    const { kinds } = this.query;
    return isAllowedBy(kinds, "record") || isAllowedBy(kinds, recordName(type));
  }

  /** `start` and `end` are the range of addresses that the record is about, if it has one. */
  hasRecord({ cpu = -1, tid, time, start, end = 0n }: RecordText): boolean {
    const { cpus, times, addresses } = this.query;
    const isInTimes =
      !times?.length || times.some(({ from, until }) => time !== undefined && time >= from && time < until);
    const isInAddresses =
      !addresses?.length ||
      addresses.some(({ from, until }) => start !== undefined && start < until && from < end);
    return isAllowedBy(cpus, cpu) && isAllowedBy(this.tids, tid) && isInTimes && isInAddresses;
  }

  /**
   * Whether the trace of an AUX record can have selected packets. The test of the CPU is skipped if several
   * CPUs `shared` the buffer, and that of the thread if it is unknown (-1). The trace was written between the
   * times `opened` and `closed`.
   */
  hasSegment({ cpu, shared, tid, opened, time: closed }: AuxSegment): boolean {
    const { cpus, times } = this.query;
    return (
      (shared || isAllowedBy(cpus, cpu)) &&
      (tid < 0 || isAllowedBy(this.tids, tid)) &&
      (!times?.length || times.some(({ from, until }) => opened < until && from <= closed))
    );
  }

  /** A region has no CPU, thread, time or address, so any filter by those hides it. */
  hasRegion(kind: Packet["kind"], offset: number): boolean {
    const { kinds, cpus, times, addresses } = this.query;
    if ([cpus, this.tids, times, addresses].some((list) => list?.length)) return false;
    return isAllowedBy(kinds, kind) && offset >= this.from && offset < this.until;
  }
}
