// One call of a function, as instruction trace shows it. The analysis in web/analyses/calls finds and
// measures calls, and an insight (an automatic diagnosis) can point to one as its evidence.
//
// A call is located in three ways: by position, which is the number of instructions that its thread has run;
// on the axis, along which the Calls tab draws the capture; and by perf's clock.

/** Identifies a call. It stays valid when the user selects another time, thread or CPU. */
export interface CallRef {
  tid: number;
  /** The position of the called function's first instruction. */
  position: number;
  /**
   * The number of frames below the call on the thread's stack. It tells apart the calls that were already
   * open when the trace began, which all have the same position.
   */
  depth: number;
}

export interface Call extends CallRef {
  functionId: number;
  /** The names of the called function and of its binary. */
  function: string;
  binary: string;
  /** The position just after the call's last instruction. */
  endPosition: number;
  /** The instructions of the call and of its callees, without those that handle CPU exceptions. */
  instructions: number;
  /**
   * Where the call begins on the axis, and how long it is there. The axis counts nanoseconds, cycles or
   * instructions. The user chooses the unit, and the default is the first of these that the capture has.
   */
  axisStart: number;
  axisLength: number;
  /**
   * The part of `axisLength` in which the thread's own code ran. It leaves out time off the CPU, system
   * calls, interrupts and gaps in the trace. Users see it as the column `work`.
   */
  work: number;
  /**
   * Nanoseconds on perf's clock, interpolated between timestamps. Both are absent if there are no timestamps.
   */
  start?: bigint;
  duration?: number;
  /**
   * Says whether the trace misses the call's start, its end or both. The counts then cover the part that the
   * trace does show.
   */
  unseen?: "start" | "end" | "both";
}
