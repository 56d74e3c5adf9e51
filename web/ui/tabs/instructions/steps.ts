/** Steps along a thread. Each starts where the one before ended, so they wait for each other. */
import { signal } from "@preact/signals";
import type { StepRequest } from "../../../analyses/calls/steps.ts";
import { viewOfPacket } from "../../components/links.tsx";
import { runQuery } from "../../state/query.ts";
import { navigate, view, viewWith } from "../../state/view.ts";

/** Why the last step led nowhere. */
export const deadEnd = signal<string>();

/** A key that is held down repeats faster than a long step ends. */
const MAX_WAITING = 8;
let [queue, waiting] = [Promise.resolve(), 0];

export function goTo(tid: number, position: number, replace = true): void {
  deadEnd.value = undefined;
  navigate(viewWith({ step: { tid, position } }), { replace });
}

function reasonOf({ kind, backwards }: Pick<StepRequest, "kind" | "backwards">): string {
  if (kind === "address")
    return `This thread does not run that address ${backwards ? "before" : "after"} here.`;
  if (kind === "out") return `The trace does not show this call ${backwards ? "being made" : "returning"}.`;
  return `The thread's trace ${backwards ? "begins" : "ends"} here.`;
}

/** `shown` is where the listing stands, for a view that does not say. */
export function takeStep(
  shown: { tid: number; position: number },
  how: Omit<StepRequest, "tid" | "position">,
): void {
  if (waiting >= MAX_WAITING) return;
  waiting++;
  queue = queue.then(async () => {
    const { tab, step } = view.peek();
    const from =
      step?.position !== undefined && step.position >= 0 ? { tid: step.tid, position: step.position } : shown;
    if (tab === "instructions") {
      await runQuery("step", { ...from, ...how }, (position) => {
        if (position === undefined) deadEnd.value = reasonOf(how);
        else if (view.peek().tab === tab) goTo(from.tid, position, how.kind !== "address");
      });
    }
    waiting--;
  });
}

export function goToPacket(tid: number, position: number): void {
  void runQuery("packetOfStep", { tid, position }, (offset) => {
    if (offset === undefined) deadEnd.value = "No single packet shows this instruction.";
    else navigate(viewOfPacket(offset));
  });
}
