import { isEtm } from "../core.ts";
import type { ResolvedFilter } from "../filter.ts";
import type { Control } from "../host.ts";
import type { QueryContext } from "./context.ts";
import { Stacks } from "./stacks.ts";

export interface Call {
  function: string;
  binary: string;
  tid: number;
  /** With those of its callees. */
  instructions: number;
  /** Interpolated between timestamps, and absent without them. */
  start?: bigint;
  duration?: number;
  /** Which of its ends the trace does not show. The counts then cover the part that it does. */
  unseen?: "start" | "end" | "both";
}

/** Every call that begins inside the filter: by thread, in the order in which they began. */
export async function listCalls(
  context: QueryContext,
  ids: readonly number[],
  filter: ResolvedFilter,
  control: Control,
): Promise<Call[]> {
  const { scanner, symbols } = context;
  const watched = [...new Set(ids.map((id) => symbols.frameOf(id)))];
  const stacks = new Stacks(context, watched);
  try {
    for await (const { piece, result, counted } of scanner.scan({ filter, stacks: true, watched }, control)) {
      if (isEtm(result)) stacks.add(piece, result, counted);
    }
    stacks.finish();
    const calls = stacks.joiner.calls();
    return Array.from(calls.tid, (tid, row) => {
      const { name, binary } = symbols.nameOf(calls.function[row]);
      const [start, end] = [calls.start[row], calls.end[row]];
      const unseen = (["both", "end", "start", undefined] as const)[
        calls.startSeen[row] + 2 * calls.endSeen[row]
      ];
      const times = start ? { start, duration: Number(end - start) } : {};
      return { function: name, binary, tid, instructions: calls.instructions[row], ...times, unseen };
    });
  } finally {
    stacks.close();
  }
}
