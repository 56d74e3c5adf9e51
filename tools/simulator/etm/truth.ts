// Computes what a correct decoder should find in simulated trace: ranges, instruction counts, stacks and
// calls. It works from the recorded path and the opcodes alone, and never reads a packet. Its input is a
// whole run or a list of thread slices, each of which is what one thread executed during its time on one CPU.

import { INSTRUCTION_BYTES } from "../opcodes.ts";
import type { Run } from "../runs.ts";
import { CallStack, type Frame } from "./call-stack.ts";
import { nanosecondsFor, type ThreadSlice } from "./thread-slice.ts";

/** A range of addresses that a thread executed without a jump. `end` is exclusive. */
export interface RangeRow {
  cpu: number;
  tid: number;
  start: number;
  end: number;
}

export interface Call {
  tid: number;
  /** The number of instructions in the call, including those of its callees. */
  instructions: number;
  /** The time of the call's first instruction, in nanoseconds. */
  start: number;
  /** The nanoseconds from the call's first instruction to its last. */
  duration: number;
}

export interface ExecutedInstruction {
  pc: number;
  /** The call stack, outermost first. A frame is the same object for as long as its call lasts. */
  frames: readonly Frame[];
  /** The names of the frames. */
  stack: string[];
}

function forEachInstruction({ path }: Run, visit: (pc: number) => void): void {
  for (let n = 0; n < path.length; n += 2) {
    for (let pc = path[n]; pc < path[n + 1]; pc += INSTRUCTION_BYTES) visit(pc);
  }
}

/** Adds each instruction of a run to the count of its key. */
function countInstructions(run: Run, counts: Map<string, number>, keyAt: (pc: number) => string): void {
  // Neighbouring instructions mostly share a key, so the map is only updated when the key changes.
  let currentKey = "";
  let pending = 0;
  function flush(): void {
    if (pending > 0) counts.set(currentKey, (counts.get(currentKey) ?? 0) + pending);
    pending = 0;
  }
  forEachInstruction(run, (pc) => {
    const key = keyAt(pc);
    if (key !== currentKey) flush();
    currentKey = key;
    pending++;
  });
  flush();
}

/** Returns every executed range. Each thread's ranges are in the order of execution. */
export function executedRanges(threadSlices: readonly ThreadSlice[]): RangeRow[] {
  const rows: RangeRow[] = [];
  for (const { cpu, tid, chunks } of threadSlices) {
    for (const { path } of chunks) {
      for (let n = 0; n < path.length; n += 2) rows.push({ cpu, tid, start: path[n], end: path[n + 1] });
    }
  }
  return rows;
}

/**
 * Groups ranges by CPU and thread, and joins adjacent ones, so that two lists can be compared however they
 * were cut. Each value of the result has the start and the end of each range in turn.
 */
export function joinRanges(rows: Iterable<RangeRow>): Map<string, number[]> {
  const streams = new Map<string, number[]>();
  let previous: RangeRow | undefined;
  let bounds: number[] = [];
  for (const row of rows) {
    if (!previous || row.cpu !== previous.cpu || row.tid !== previous.tid) {
      const key = `cpu ${row.cpu} tid ${row.tid}`;
      bounds = streams.get(key) ?? [];
      streams.set(key, bounds);
    }
    if (bounds.at(-1) === row.start) bounds[bounds.length - 1] = row.end;
    else bounds.push(row.start, row.end);
    previous = row;
  }
  return streams;
}

export function totalInstructions(threadSlices: readonly ThreadSlice[]): number {
  const chunks = threadSlices.flatMap((slice) => slice.chunks);
  return chunks.reduce((sum, chunk) => sum + chunk.instructions, 0);
}

/**
 * Counts self instructions by function name. `binary` picks one program, where two share a function's name.
 */
export function functionCounts(threadSlices: readonly ThreadSlice[], binary?: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const chunk of threadSlices.flatMap((slice) => slice.chunks)) {
    if (binary && chunk.program.name !== binary) continue;
    countInstructions(chunk, counts, (pc) => chunk.program.functionAt(pc));
  }
  return counts;
}

/**
 * Counts self instructions by call stack, such as `_start;main;work`. A tail call replaces its caller's
 * frame.
 */
export function foldedStacks(run: Run): Map<string, number> {
  const counts = new Map<string, number>();
  const stack = new CallStack();
  countInstructions(run, counts, (pc) => {
    const frames = stack.step(run.program, pc);
    return frames[frames.length - 1].folded;
  });
  return counts;
}

/**
 * Returns a thread's outermost calls of a function. The thread slices must begin with the program's start.
 */
export function outermostCalls(
  threadSlices: readonly ThreadSlice[],
  tid: number,
  name = "handle_request",
): Call[] {
  const calls = new Map<Frame, Call>();
  const stack = new CallStack();
  let innermostFrame: Frame | undefined;
  let currentCall: Call | undefined;

  /** Returns the call of the function that `frames` are within, and starts one at `time` if it is new. */
  function enclosingCall(frames: readonly Frame[], time: number): Call | undefined {
    const frame = frames.find((candidate) => candidate.name === name);
    if (!frame) return undefined;
    if (!calls.has(frame)) calls.set(frame, { tid, instructions: 0, start: time, duration: 0 });
    return calls.get(frame);
  }

  for (const slice of threadSlices) {
    if (slice.tid !== tid) continue;
    for (const [index, chunk] of slice.chunks.entries()) {
      let executed = 0;
      forEachInstruction(chunk, (pc) => {
        const time = slice.startTimes[index] + nanosecondsFor(executed);
        executed++;
        const frames = stack.step(chunk.program, pc);
        if (frames[frames.length - 1] !== innermostFrame) {
          innermostFrame = frames[frames.length - 1];
          currentCall = enclosingCall(frames, time);
        }
        if (!currentCall) return;
        currentCall.instructions++;
        currentCall.duration = time - currentCall.start;
      });
    }
  }
  return [...calls.values()];
}

/** Returns every instruction of a run with its call stack. Neighbours in the same call share their arrays. */
export function executedInstructions(run: Run): ExecutedInstruction[] {
  const executed: ExecutedInstruction[] = [];
  const callStack = new CallStack();
  let frames: readonly Frame[] = [];
  let stack: string[] = [];
  forEachInstruction(run, (pc) => {
    const currentFrames = callStack.step(run.program, pc);
    if (currentFrames.at(-1) !== frames.at(-1)) {
      frames = [...currentFrames];
      stack = frames.map(({ name }) => name);
    }
    executed.push({ pc, frames, stack });
  });
  return executed;
}
