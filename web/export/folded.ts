// Exports folded stacks, which flame graph tools read. Each line has the frames of one stack, outermost first
// and with semicolons between them, and then the stack's weight: `main;parse;read 120`. The weight is a count
// of instructions or samples, or the sum of the samples' periods (the events that each sample stands for).
// Other tools read the file, so its format must not change.

import { type CallTree, flatTree, mergeTrees, stackNames } from "../engine/index.ts";
import type { FunctionName } from "../symbols/symbols.ts";
import { type Exporter, type ExportTarget, NOTHING_RAN_ERROR, writeLines } from "./exporter.ts";
import { printable } from "./text-tables.ts";

/**
 * A frame is only a name. The binary and its ID (`image`) are blanked, so that functions of the same name in
 * different binaries become one.
 */
function toFrame({ name }: FunctionName): FunctionName {
  return { name: printable(name).replaceAll(";", ":"), binary: "", image: 0 };
}

function* stackLines(tree: CallTree): Generator<string> {
  // The tree has an array for each field, indexed by node. `self` is the count without callees.
  for (const [node, selfCount] of tree.self.entries()) {
    if (selfCount) yield `${stackNames(tree, node).join(";")} ${selfCount}`;
  }
}

export function createFoldedExporter({ write }: ExportTarget): Exporter {
  let mergedTree: CallTree | undefined;
  return {
    async add({ capture, filter, control }) {
      const summary = await capture.summary(filter, { ...control, stacks: true });
      // Where a capture has no stacks, each function is a stack of one frame.
      const tree = summary.tree ?? flatTree(summary.functions);
      mergedTree = mergeTrees(mergedTree ? [mergedTree, tree] : [tree], toFrame);
    },
    async finish() {
      // Node 0 is the root, whose total counts everything.
      if (!mergedTree?.total[0]) throw NOTHING_RAN_ERROR;
      await writeLines(write, stackLines(mergedTree));
    },
  };
}
