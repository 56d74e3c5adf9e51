// The types that say where the trace lies in a perf.data. The kernel writes an AUX record for each stretch
// that the hardware has added to a ring buffer, and perf copies the ring buffer into the file after AUXTRACE
// records. Matching the two gives segments, each the trace bytes of one AUX record (see segment-matching.ts).

/** A range of the ring buffer of a CPU or of a thread. */
export interface RingRange {
  /** How many bytes had ever been written to the ring buffer before this range. It does not wrap. */
  position: number;
  size: number;
  /** The CPU and the thread are -1 where the record does not name them. */
  cpu: number;
  tid: number;
  time: bigint;
}

/** A PERF_RECORD_AUX. With the flag OVERWRITE, its `position` is the end of the range and not the start. */
export interface AuxRecord extends RingRange {
  /** The bits of `AuxFlag`. */
  flags: number;
  /** The file offset of the record itself. */
  recordOffset: number;
}

/** The trace that follows one PERF_RECORD_AUXTRACE. Its `time` is the latest time of any record before it. */
export interface TraceBuffer extends RingRange {
  /** The file offset of the trace. */
  offset: number;
}

/** Trace that the hardware wrote without a break. A decoder starts afresh on each segment. */
export interface AuxSegment {
  /** The file offset of the trace. */
  offset: number;
  size: number;
  cpu: number;
  /** The thread to assume unless the trace names one, or -1. */
  tid: number;
  /** The time at which the segment was closed. */
  time: bigint;
  /** A time before which none of the segment ran, or zero if none is known. */
  opened: bigint;
  /**
   * The number of the CoreSight sink (the device that stores trace) that put the trace into frames, or the
   * constant `UNFRAMED` if the trace has no frames.
   */
  sink: number;
  /** Whether several CPUs can have written to the segment. */
  shared: boolean;
  /** Whether the segment may start inside an SPE record. */
  mayStartMidRecord: boolean;
}

/** The size of a frame, in which a CoreSight sink interleaves the trace of several CPUs. */
export const FRAME_BYTES = 16;
