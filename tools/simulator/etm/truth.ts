/** What a decoder should find, from the executed path and the opcodes alone. */
import type { Program } from "../program.ts";
import type { Run } from "../runs.ts";
import { nanosecondsFor, type Stay } from "./stay.ts";

/** `end` is exclusive. */
export interface RangeRow {
  cpu: number;
  tid: number;
  start: number;
  end: number;
}

export interface Call {
  tid: number;
  /** With its callees'. */
  instructions: number;
  /** The time of its first instruction. */
  start: number;
  /** From its first instruction to its last. */
  duration: number;
}

/** Each thread's ranges are in order. */
export function rangesOf(stays: readonly Stay[]): RangeRow[] {
  const rows: RangeRow[] = [];
  for (const { cpu, tid, slices } of stays) {
    for (const { path } of slices) {
      for (let at = 0; at < path.length; at += 2) rows.push({ cpu, tid, start: path[at], end: path[at + 1] });
    }
  }
  return rows;
}

/** A form in which to compare ranges however they were cut: adjacent ones joined, by CPU and thread. */
export function joinRanges(rows: Iterable<RangeRow>): Map<string, number[]> {
  const streams = new Map<string, number[]>();
  for (const { cpu, tid, start, end } of rows) {
    const key = `cpu ${cpu} tid ${tid}`;
    const bounds = streams.get(key) ?? [];
    if (bounds.at(-1) === start) bounds[bounds.length - 1] = end;
    else bounds.push(start, end);
    streams.set(key, bounds);
  }
  return streams;
}

export function instructionsOf(stays: readonly Stay[]): number {
  return stays.flatMap(({ slices }) => slices).reduce((sum, slice) => sum + slice.instructions, 0);
}

function add(counts: Map<string, number>, key: string, count: number): void {
  counts.set(key, (counts.get(key) ?? 0) + count);
}

/** Self instructions by function name. Pass `binary` where two programs have functions of one name. */
export function functionCounts(stays: readonly Stay[], binary?: string): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { program, path } of stays.flatMap(({ slices }) => slices)) {
    if (binary && program.name !== binary) continue;
    for (let at = 0; at < path.length; at += 2) {
      for (let pc = path[at]; pc < path[at + 1]; pc += 4) add(counts, program.functionAt(pc), 1);
    }
  }
  return counts;
}

interface Frame {
  name: string;
  /** The names from the outermost frame to this one, joined by semicolons. */
  folded: string;
}

/** A thread's call stack, followed from the first instruction of its program. */
class CallStack {
  private readonly frames: Frame[] = [];
  private lastPc?: number;
  private program?: Program;

  /** Moves on to the instruction at `pc`, and returns the frames, outermost first. */
  step(program: Program, pc: number): readonly Frame[] {
    const name = program.functionAt(pc);
    const flow = this.lastPc === undefined || program !== this.program ? "exec" : program.flowAt(this.lastPc);
    if (flow === "exec") this.replaceFrom(0, name);
    else if (flow === "call" || flow === "indirect-call") this.replaceFrom(this.frames.length, name);
    else if (flow === "return") this.unwindTo(this.frames.length - 2, name);
    else if (name !== this.frames.at(-1)?.name) {
      const isTailCall = program.functionAt(pc - 4) !== name;
      if (isTailCall) this.replaceFrom(this.frames.length - 1, name);
      else
        this.unwindTo(
          this.frames.findLastIndex((frame) => frame.name === name),
          name,
        );
    }
    this.program = program;
    this.lastPc = pc;
    return this.frames;
  }

  private replaceFrom(depth: number, name: string): void {
    this.frames.length = depth;
    this.frames.push({ name, folded: depth ? `${this.frames[depth - 1].folded};${name}` : name });
  }

  private unwindTo(depth: number, name: string): void {
    if (this.frames[depth]?.name !== name)
      throw new Error(`${name} is not on the stack: is the run's start missing?`);
    this.frames.length = depth + 1;
  }
}

/** Self instructions by call stack, as `_start;main;work`. A tail call replaces its frame; longjmp unwinds. */
export function foldedStacks({ program, path }: Run): Map<string, number> {
  const counts = new Map<string, number>();
  const stack = new CallStack();
  for (let at = 0; at < path.length; at += 2) {
    for (let pc = path[at]; pc < path[at + 1]; pc += 4) {
      const frames = stack.step(program, pc);
      add(counts, frames[frames.length - 1].folded, 1);
    }
  }
  return counts;
}

/** A thread's outermost calls of a function. Its stays must begin with the start of its program. */
export function callsOf(stays: readonly Stay[], tid: number, name = "handle_request"): Call[] {
  const calls = new Map<Frame, Call>();
  const stack = new CallStack();
  for (const { slices, began } of stays.filter((stay) => stay.tid === tid)) {
    slices.forEach(({ program, path }, n) => {
      for (let at = 0, executed = 0; at < path.length; at += 2) {
        for (let pc = path[at]; pc < path[at + 1]; pc += 4, executed++) {
          const frame = stack.step(program, pc).find((each) => each.name === name);
          if (!frame) continue;
          const time = began[n] + nanosecondsFor(executed);
          const call = calls.get(frame) ?? { tid, instructions: 0, start: time, duration: 0 };
          call.instructions++;
          call.duration = time - call.start;
          calls.set(frame, call);
        }
      }
    });
  }
  return [...calls.values()];
}

/** Each instruction of a run. A frame is the same object for as long as its call lasts. */
export function executedOf({
  program,
  path,
}: Run): { pc: number; frames: readonly Frame[]; stack: string[] }[] {
  const executed: ReturnType<typeof executedOf> = [];
  const calls = new CallStack();
  for (let at = 0; at < path.length; at += 2) {
    for (let pc = path[at]; pc < path[at + 1]; pc += 4) {
      const [frames, last] = [calls.step(program, pc), executed.at(-1)];
      const isSame = last && last.frames.at(-1) === frames.at(-1);
      executed.push(
        isSame ? { ...last, pc } : { pc, frames: [...frames], stack: frames.map(({ name }) => name) },
      );
    }
  }
  return executed;
}
