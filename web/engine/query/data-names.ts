// Names the variable and the mapping that a sampled data address lies in.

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

/** `image` is the index of the mapped file or region, and `object` that of a variable in it. */
export function nameData({ symbols, recording }: QueryContext, image: number, object: number): DataName {
  if (object === STACK_OBJECT) return { mapping: "[stack]", kind: "stack" };
  const { kind, path } = recording.images[image];
  const mapping = symbols.binaryName(image);
  if (kind === "placeholder") return { mapping, kind: path === "[kernel]" ? "kernel" : "unknown" };
  if (kind === "anonymous") return { mapping, kind: kindOfAnonymousMapping(path) };

  const symbol = object < STACK_OBJECT ? symbols.variableName(image, object) : undefined;
  if (kind !== "file") return { symbol, mapping, kind: "kernel" };
  return { symbol, mapping, kind: symbols.statusOf(image).status === "found" ? "binary" : "file" };
}
