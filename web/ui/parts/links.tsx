import type { ComponentChildren, JSX } from "preact";
import type { Lane } from "../../engine/queries/summary.ts";
import type { View } from "../../share/view.ts";
import { capture } from "../state/capture.ts";
import { hrefOf, onTab, withFilter } from "../state/view.ts";
import { exactly } from "./search.ts";

export function Link({
  to,
  children,
  ...rest
}: {
  to: View;
  class?: string;
  title?: string;
  children: ComponentChildren;
}): JSX.Element {
  return (
    <a href={hrefOf(to)} {...rest}>
      {children}
    </a>
  );
}

/** Where the evidence about a function is. */
export function viewOfFunction(name: string): View {
  return onTab(capture.value?.trace === "spe" ? "samples" : "flame", { search: exactly(name) });
}

/** Where a cell of a table leads, by the key of its column. */
export const CELL_LINKS: Record<string, ((value: string, row: object) => View) | undefined> = {
  function: viewOfFunction,
  binary: (name) => onTab("functions", { search: exactly(name) }),
  thread: (_, row) => withFilter({ tids: [(row as Lane).tid] }),
  cpu: (cpu) => withFilter({ cpus: [Number(cpu)] }),
  pid: (pid) => withFilter({ pids: [Number(pid)] }),
  tid: (tid) => withFilter({ tids: [Number(tid)] }),
};
