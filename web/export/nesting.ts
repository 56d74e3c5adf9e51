/** Calls as beginnings and ends that are properly nested. */
import type { CallSlices } from "../analyses/calls/call-slices.ts";
import type { Call } from "../analyses/common/call.ts";
import { getOrAdd } from "../base/collections.ts";
import type { Interval } from "../base/interval.ts";
import { isPause } from "../core/enums.ts";

export interface Mark {
  call: Call;
  isEnd: boolean;
  /** On the axis. */
  at: number;
}

/** One thread's stack. Its readings never go back, and stay within the window. */
class Nest {
  private readonly open: Call[] = [];
  private now: number;

  constructor(private readonly window: Interval<number>) {
    this.now = window.from;
  }

  begin(call: Call, marks: Mark[]): void {
    const isOver = (top: Call): boolean =>
      top.depth >= call.depth ||
      top.endPosition < call.position ||
      (top.endPosition === call.position && top.from + top.length <= call.from);
    this.end(marks, isOver);
    // A pause explains the call that it lies in, and is of no use without one.
    if (isPause(call.id) && call.position === call.endPosition && (!this.open.length || !call.length)) return;
    this.open.push(call);
    marks.push({ call, isEnd: false, at: this.advance(call.from) });
  }

  end(marks: Mark[], isOver: (top: Call) => boolean = () => true): void {
    for (let top; (top = this.open.at(-1)) && isOver(top); this.open.pop())
      marks.push({ call: top, isEnd: true, at: this.advance(top.from + top.length) });
  }

  private advance(reading: number): number {
    return (this.now = Math.min(this.window.until, Math.max(this.now, reading)));
  }
}

export async function* marksOf({ windows }: CallSlices): AsyncGenerator<Mark[]> {
  for (const window of windows) {
    const nests = new Map<number, Nest>();
    const marks: Mark[] = [];
    for await (const calls of window.calls) {
      for (const call of calls) getOrAdd(nests, call.tid, () => new Nest(window)).begin(call, marks);
      yield marks.splice(0);
    }
    for (const nest of nests.values()) nest.end(marks);
    yield marks;
  }
}
