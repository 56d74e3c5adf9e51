/** Where two calls of one function part. */
import { isPause } from "../../core/enums.ts";
import type { InstructionInfo } from "../../symbols/code.ts";
import type { Call } from "../common/call.ts";
import type { Path, Step } from "./path.ts";
import { neighbour } from "./steps.ts";

export interface Way {
  tid: number;
  /** Of the branch. */
  position: number;
  /** Where it led, unless the call ended there. */
  to?: InstructionInfo;
  taken?: boolean;
}

export interface Fork {
  branch: InstructionInfo;
  slow: Way;
  typical: Way;
}

/** `same` is for calls that ran the same instructions; `unknown` for those that did as far as they were compared. */
export type Comparison = Fork | "same" | "unknown";

const MAX_TURNS = 48;

/**
 * Walks a call's instructions, and passes over exception handlers. If it keeps to its own, it sees only the first
 * instruction of each callee, which tells where an indirect call went.
 */
class Cursor {
  last?: Step;
  step?: Step;

  constructor(
    readonly path: Path,
    private readonly call: Call,
    private readonly keepsToOwn: boolean,
  ) {}

  async advance(): Promise<void> {
    const { path, call } = this;
    this.last = this.step;
    const isInCallee = this.keepsToOwn && !!this.last && this.last.depth > call.depth;
    let at = await neighbour(
      path,
      this.last?.position ?? call.position - 1,
      1,
      isInCallee ? call.depth : Infinity,
    );
    for (this.step = undefined; at !== undefined && at < call.endPosition;) {
      const step = await path.at(at);
      // A handler lies above a frame for its exception, so it is two frames deeper at once.
      const stack = step.depth > (this.last?.depth ?? call.depth) + 1 ? await path.stackAt(at) : [];
      const handler = stack.find(({ id, depth }) => depth > call.depth && isPause(id));
      if (!handler) return void (this.step = step);
      at = handler.endPosition;
    }
  }

  async way(branch: InstructionInfo): Promise<Way> {
    const { path, last, step } = this;
    const taken = branch.conditional && last ? step?.pc !== last.pc + 4n : undefined;
    return { tid: path.tid, position: last?.position ?? 0, to: step && (await path.placeOf(step)), taken };
  }
}

export async function firstFork(
  slow: [Path, Call],
  typical: [Path, Call],
  keepsToOwn: boolean,
): Promise<Comparison> {
  const [a, b] = [new Cursor(...slow, keepsToOwn), new Cursor(...typical, keepsToOwn)];
  while (a.path.turns < MAX_TURNS) {
    await a.advance();
    await b.advance();
    if (!a.step && !b.step) return "same";
    if (a.step?.image === b.step?.image && a.step?.offset === b.step?.offset) continue;
    if (!a.last) break;
    const branch = await a.path.placeOf(a.last);
    return { branch, slow: await a.way(branch), typical: await b.way(branch) };
  }
  return "unknown";
}
