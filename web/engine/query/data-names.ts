// Names the variable and the mapping in which the data address of an SPE sample lies, for reports and
// filters.

import { STACK_OBJECT } from "../../core/enums.ts";
import type { QueryContext } from "./context.ts";

export interface DataName {
  /** The name of the variable, if the address lies in one that has a symbol. */
  symbol?: string;
  mapping: string;
  /** A "binary" is a mapped file whose symbols were found. */
  kind: "binary" | "heap" | "stack" | "anonymous" | "file" | "kernel" | "unknown";
}

function kindOfAnonymousMapping(path: string): DataName["kind"] {
  if (path === "[heap]") return "heap";
  return path.startsWith("[stack") ? "stack" : "anonymous";
}

/**
 * The decoder has already turned the address into two numbers. `image` is the index of the mapped file or
 * region in `recording.images`, and `object` is the index of a variable among that file's symbols. An
 * `object` of `STACK_OBJECT` means a thread's stack, and a higher value means no variable.
 */
export function nameData({ symbols, recording }: QueryContext, image: number, object: number): DataName {
  if (object === STACK_OBJECT) return { mapping: "[stack]", kind: "stack" };
  const { kind, path } = recording.images[image];
  const mapping = symbols.binaryName(image);
  // A placeholder stands for addresses that lie in no mapping.
  if (kind === "placeholder") return { mapping, kind: path === "[kernel]" ? "kernel" : "unknown" };
  if (kind === "anonymous") return { mapping, kind: kindOfAnonymousMapping(path) };

  const symbol = object < STACK_OBJECT ? symbols.variableName(image, object) : undefined;
  // The kinds that remain are the kernel and its modules.
  if (kind !== "file") return { symbol, mapping, kind: "kernel" };
  return { symbol, mapping, kind: symbols.statusOf(image).status === "found" ? "binary" : "file" };
}
