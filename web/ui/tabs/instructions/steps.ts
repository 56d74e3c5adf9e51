// Moves the Instructions tab along a thread's trace, as a debugger steps but in either direction. The URL
// holds the thread and the position, which is the number of instructions that the thread ran before the
// current instruction. Each step starts where the previous step ended, so steps wait for each other in a
// queue.

import { signal } from "@preact/signals";
import type { StepRequest } from "../../../analyses/calls/steps.ts";
import { viewOfPacket } from "../../components/links.tsx";
import { runQuery } from "../../state/query.ts";
import { navigate, view, viewWith } from "../../state/view.ts";

/** The message that says why the last step led nowhere. It is undefined after a successful step. */
export const stepFailure = signal<string>();

/** Steps beyond this many are dropped, because a held key repeats faster than long steps finish. */
const MAX_QUEUED_STEPS = 8;
let queue = Promise.resolve();
let queuedSteps = 0;

interface ThreadPosition {
  tid: number;
  position: number;
}
/** A step's `kind` (instruction, line, over or out of a call, or to an address) and its direction. */
type Step = Omit<StepRequest, keyof ThreadPosition>;

/** With `replace`, the move adds no entry to the browser's history. */
export function goTo(tid: number, position: number, { replace = true } = {}): void {
  stepFailure.value = undefined;
  navigate(viewWith({ step: { tid, position } }), { replace });
}

/**
 * Returns the position in the URL, which can be ahead of the position on screen, `shown`. It returns `shown`
 * if the URL has no position, or has a negative position, which counts back from the thread's end.
 */
export function requestedOrShown(shown: ThreadPosition): ThreadPosition {
  const { step } = view.peek();
  if (step?.position === undefined || step.position < 0) return shown;
  return { tid: step.tid, position: step.position };
}

function describeFailure({ kind, backwards }: Step): string {
  if (kind === "address") {
    return `This thread does not run that address ${backwards ? "before" : "after"} here.`;
  }
  if (kind === "out") return `The trace does not show this call ${backwards ? "being made" : "returning"}.`;
  return `The thread's trace ${backwards ? "begins" : "ends"} here.`;
}

const isTabShown = (): boolean => view.peek().tab === "instructions";

/** Queues a step. `shown` is the position of the current instruction on screen. */
export function takeStep(shown: ThreadPosition, step: Step): void {
  if (queuedSteps >= MAX_QUEUED_STEPS) return;
  queuedSteps++;
  queue = queue.then(async () => {
    // The user may have left the tab while the step waited or ran.
    if (isTabShown()) {
      const from = requestedOrShown(shown);
      await runQuery("step", { ...from, ...step }, (position) => {
        if (position === undefined) stepFailure.value = describeFailure(step);
        else if (isTabShown()) goTo(from.tid, position, { replace: step.kind !== "address" });
      });
    }
    queuedSteps--;
  });
}

/** Opens the Packets tab at the trace packet from which the decoder learnt that this instruction ran. */
export function goToPacket(tid: number, position: number): void {
  void runQuery("packetOfStep", { tid, position }, (fileOffset) => {
    if (fileOffset === undefined) stepFailure.value = "No single packet shows this instruction.";
    else navigate(viewOfPacket(fileOffset));
  });
}
