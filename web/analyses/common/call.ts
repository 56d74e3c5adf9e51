// One call of a function, as instruction trace shows it. The analysis in web/analyses/calls finds and
// measures calls, and an insight can point to one as its evidence.

/** Identifies a call, whatever the filter. */
export interface CallRef {
  tid: number;
  /** The number of instructions that the thread ran before the call. */
  position: number;
  /** The depth of the call in the thread's stack. */
  depth: number;
}

export interface Call extends CallRef {
  /** The ID of the function that is called. */
  id: number;
  function: string;
  binary: string;
  /** The number of instructions that the thread ran before the call's end. */
  endPosition: number;
  /** The instructions of the call and of its callees, without those of exception handlers. */
  instructions: number;
  /** The call's beginning and length on the chosen axis, which is time, cycles or instructions. */
  from: number;
  length: number;
  /** The length less exception handlers and pauses, in which the thread's own code did not run. */
  work: number;
  /**
   * Nanoseconds on perf's clock, interpolated between timestamps. Both are absent if there are no timestamps.
   */
  start?: bigint;
  duration?: number;
  /** The ends of the call that the trace does not show. The counts then cover the part that it does show. */
  unseen?: "start" | "end" | "both";
}
