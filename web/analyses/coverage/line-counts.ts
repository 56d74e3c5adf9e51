/** How often each function, line and direction of a branch ran, by source file. */
import { getOrAdd } from "../../base/collections.ts";
import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { FileRef } from "../../io/host.ts";
import { visitCode } from "./query.ts";

export interface FileCounts {
  file: string;
  /** Among the sources that were given. */
  found?: FileRef;
  lines: Map<number, number>;
  /** By their symbols. */
  functions: Map<string, { line: number; count: number }>;
  /** By line, in the order of their addresses. */
  branches: Map<number, { count: number; taken: number }[]>;
}

export interface LineCounts {
  files: FileCounts[];
  notes: string[];
}

/** In each function, a line has run as often as its most frequent instruction. */
export async function lineCounts(
  context: QueryContext,
  filter: ResolvedFilter,
  _: object,
  control: Control,
): Promise<LineCounts> {
  const { symbols, sources, code } = context;
  const files = new Map<string, FileCounts>();
  const of = (file: string): FileCounts =>
    getOrAdd(files, file, () => ({ file, lines: new Map(), functions: new Map(), branches: new Map() }));
  const notes = await visitCode(context, filter, control, async ({ id, image, from, instructions }) => {
    const most = new Map<FileCounts, Map<number, number>>();
    for (const { source, isConditional, site } of instructions) {
      if (!source) continue;
      const [own, { count = 0, taken = 0 }] = [of(source.file), site ?? {}];
      const lines = getOrAdd(most, own, () => new Map<number, number>());
      lines.set(source.line, Math.max(count, lines.get(source.line) ?? 0));
      if (isConditional) getOrAdd(own.branches, source.line, () => []).push({ count, taken });
    }
    for (const [own, lines] of most)
      for (const [line, count] of lines) own.lines.set(line, (own.lines.get(line) ?? 0) + count);

    const isEntry =
      symbols.frameOf(id) === id && symbols.nameOf(id).address === symbols.addressOf(image, from);
    const entry = isEntry && most.size ? (await code.placeOf(image, from)).frames.at(-1) : undefined;
    if (!entry?.line) return;
    getOrAdd(of(entry.file).functions, symbols.symbolOf(id), () => ({ line: entry.line, count: 0 })).count +=
      instructions[0].site?.count ?? 0;
  });
  for (const own of files.values()) own.found = await sources.fileOf(own.file);
  return { files: [...files.values()].filter(({ lines }) => lines.size), notes };
}
