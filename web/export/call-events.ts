// Turns a stream of function calls, each with a start and a length, into begin and end events for the
// Perfetto export. Viewers need each thread's events to be properly nested and never to go back in time,
// which this file ensures.
//
// A call has two measures. `axisStart` and `axisLength` are in the unit of the export: nanoseconds, cycles or
// instructions. `position` and `endPosition` are the numbers of instructions that its thread had run at its
// start and at its end. The stream also has pauses: times in which a thread's own code did not run, such as
// system calls. Pauses are treated like calls. Each thread's calls must come in the order in which they
// began, with a caller before its callees. The stream can leave calls out, such as short ones.

import type { CallSlices } from "../analyses/calls/call-slices.ts";
import type { Call } from "../analyses/common/call.ts";
import { getOrAdd } from "../base/collections.ts";
import type { Interval } from "../base/interval.ts";
import { isPause } from "../core/enums.ts";

export interface CallEvent {
  call: Call;
  isEnd: boolean;
  /**
   * The time of the event, in the unit that the calls are measured in: nanoseconds, cycles or instructions.
   */
  time: number;
}

/**
 * Tells whether an open call is over when the next call begins. That is so if the next call is no deeper in
 * the stack, or if it begins at a position after the open call's end. A pause can take time without any
 * instructions, so at equal positions the times decide.
 */
function endsBefore(open: Call, next: Call): boolean {
  if (open.depth >= next.depth || open.endPosition < next.position) return true;
  return open.endPosition === next.position && open.axisStart + open.axisLength <= next.axisStart;
}

/**
 * The calls of one thread that have begun and not ended. Its methods append the resulting events to their
 * parameter `events`.
 */
class ThreadStack {
  private readonly openCalls: Call[] = [];
  private latestTime: number;

  /** All times are clamped to `window`, the range of time that is exported. */
  constructor(private readonly window: Interval<number>) {
    this.latestTime = window.from;
  }

  begin(call: Call, events: CallEvent[]): void {
    this.endWhile((open) => endsBefore(open, call), events);
    // A pause in which no instruction was traced only explains the length of the call that it lies in. So
    // such a pause is left out if it lies in no call, or has no length.
    const isBarePause = isPause(call.functionId) && call.position === call.endPosition;
    if (isBarePause && (this.openCalls.length === 0 || !call.axisLength)) return;
    this.openCalls.push(call);
    events.push({ call, isEnd: false, time: this.advanceTo(call.axisStart) });
  }

  endAll(events: CallEvent[]): void {
    this.endWhile(() => true, events);
  }

  private endWhile(isOver: (open: Call) => boolean, events: CallEvent[]): void {
    let innermost = this.openCalls.at(-1);
    while (innermost && isOver(innermost)) {
      events.push({
        call: innermost,
        isEnd: true,
        time: this.advanceTo(innermost.axisStart + innermost.axisLength),
      });
      this.openCalls.pop();
      innermost = this.openCalls.at(-1);
    }
  }

  /** Returns the nearest time that is neither before the thread's last event nor after the window. */
  private advanceTo(time: number): number {
    this.latestTime = Math.min(this.window.until, Math.max(this.latestTime, time));
    return this.latestTime;
  }
}

/**
 * Yields the events in batches, which can be empty. A window is one of the ranges of time that the user has
 * selected. A call that reaches beyond its window is cut off there, so every begin event has its end event.
 */
export async function* streamCallEvents({ windows }: CallSlices): AsyncGenerator<CallEvent[]> {
  for (const window of windows) {
    const stacksByTid = new Map<number, ThreadStack>();
    for await (const calls of window.calls) {
      const events: CallEvent[] = [];
      for (const call of calls) {
        const stack = getOrAdd(stacksByTid, call.tid, () => new ThreadStack(window));
        stack.begin(call, events);
      }
      yield events;
    }
    const lastEvents: CallEvent[] = [];
    for (const stack of stacksByTid.values()) stack.endAll(lastEvents);
    yield lastEvents;
  }
}
