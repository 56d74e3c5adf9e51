// Links within the page. Each leads to a view, the state of the page that the URL holds. The `viewOf…`
// functions make the views that show a function, a call, an instruction, a packet or samples on the tab for
// it.

import type { ComponentChildren, JSX } from "preact";
import type { Call } from "../../analyses/common/call.ts";
import type { Interval } from "../../base/interval.ts";
import type { Filter } from "../../engine/index.ts";
import type { View } from "../../share/view.ts";
import { hasCapability } from "../state/capture.ts";
import { hrefOf, view, viewOfTab } from "../state/view.ts";
import { exactSearch } from "./search.ts";

/** The size of an A64 instruction. */
const INSTRUCTION_BYTES = 4;

interface LinkProps {
  to: View;
  class?: string;
  title?: string;
  children: ComponentChildren;
}

export function Link({ to, children, ...attributes }: LinkProps): JSX.Element {
  // A snapshot is a shared link that holds only a few tables, with no capture, so there is nowhere to lead.
  if (view.value.snapshot) return <span {...attributes}>{children}</span>;
  return (
    <a href={hrefOf(to)} {...attributes}>
      {children}
    </a>
  );
}

/**
 * Shows a function's annotated code. If the data has no counts by instruction, it searches the flame graph
 * for the function instead.
 */
export function viewOfCode({ function: name, address }: { function: string; address?: bigint }): View {
  if (!hasCapability("instructionCounts")) return viewOfTab("flame", { search: exactSearch(name) });
  return viewOfTab("annotate", { function: name, at: address });
}

/**
 * Selects one call in the flame chart, and zooms to it with a margin. The thread, its count of instructions
 * (`position`) and the stack depth identify the call. `from` and `length` are in the chart's unit.
 */
export function viewOfCall({ tid, position, depth, axisStart, axisLength }: Call): View {
  const margin = Math.max(1, axisLength / 10);
  return viewOfTab("calls", {
    call: { tid, position, depth },
    zoom: { from: axisStart - margin, until: axisStart + axisLength + margin },
  });
}

/** Lists every call of a function. */
export function viewOfAllCalls(name: string, binary?: string): View {
  return viewOfTab("calls", { subject: { name, binary } });
}

/**
 * Shows one executed instruction. Its position is the number of instructions that the thread executed before
 * it.
 */
export function viewOfStep(tid: number, position?: number): View {
  return viewOfTab("instructions", { step: { tid, position } });
}

/** Shows the record or the trace packet at a file offset. */
export function viewOfPacket(offset: number): View {
  return viewOfTab("packets", { offset });
}

/** Lists the samples that pass the current filter, with the fields of `narrower` replacing its own. */
export function viewOfSamples(narrower: Filter): View {
  return viewOfTab("samples", { filter: { ...view.value.filter, ...narrower } });
}

export function addressRange(from: bigint, size: number): Interval {
  return { from, until: from + BigInt(size) };
}

/** Returns the filter that selects a single instruction. */
export function filterOfCode({ binary, address }: { binary: string; address: bigint }): Filter {
  return { binaries: [binary], code: [addressRange(address, INSTRUCTION_BYTES)] };
}
