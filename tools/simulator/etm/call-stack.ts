// Follows a thread's call stack through a recorded run, one instruction at a time. It uses only the opcodes
// and the symbols, so it is an independent check of the stacks that the product reconstructs from trace.

import { INSTRUCTION_BYTES } from "../opcodes.ts";
import type { Program } from "../program.ts";

/** One call of a function. It is the same object for as long as the call lasts. */
export interface Frame {
  name: string;
  /** The names from the outermost frame to this one, joined by semicolons. */
  folded: string;
}

/** A call stack. It must see every instruction from the first one of its program on. */
export class CallStack {
  private readonly frames: Frame[] = [];
  private program?: Program;
  private lastPc = 0;

  /** Moves on to the instruction at `pc`. Returns the frames, outermost first, in an array that it reuses. */
  step(program: Program, pc: number): readonly Frame[] {
    const name = program.functionAt(pc);
    const depth = this.frames.length;
    const arrival = program === this.program ? program.flowAt(this.lastPc) : "exec";
    if (arrival === "exec") {
      this.enter(0, name);
    } else if (arrival === "call" || arrival === "indirect-call") {
      this.enter(depth, name);
    } else if (arrival === "return") {
      this.unwindTo(depth - 2, name);
    } else if (name !== this.frames[depth - 1].name) {
      // A jump to the start of another function is a tail call. A jump into its middle is a longjmp.
      const isTailCall = program.functionAt(pc - INSTRUCTION_BYTES) !== name;
      if (isTailCall) this.enter(depth - 1, name);
      else this.unwindTo(this.innermostIndex(name), name);
    }
    this.program = program;
    this.lastPc = pc;
    return this.frames;
  }

  private innermostIndex(name: string): number {
    return this.frames.findLastIndex((frame) => frame.name === name);
  }

  /** Puts a new frame at `index`, in place of any frames from there on. */
  private enter(index: number, name: string): void {
    const folded = index > 0 ? `${this.frames[index - 1].folded};${name}` : name;
    this.frames.length = index;
    this.frames.push({ name, folded });
  }

  /** Drops the frames after `index`, whose function must be `name`. */
  private unwindTo(index: number, name: string): void {
    if (this.frames[index]?.name !== name) {
      throw new Error(`${name} is not on the stack: is the run's start missing?`);
    }
    this.frames.length = index + 1;
  }
}
