/** A line for each stack: its frames, outermost first and between semicolons, and its count or period. */
import { type CallTree, flatTree, mergeTrees, stackOf } from "../engine/index.ts";
import { type Exporter, NOTHING_RAN, type Target, writeLines } from "./exporter.ts";
import { printable } from "./text-tables.ts";

function* lines(tree: CallTree): Generator<string> {
  for (const [node, self] of tree.self.entries()) if (self) yield `${stackOf(tree, node).join(";")} ${self}`;
}

export function folded({ write }: Target): Exporter {
  let all: CallTree[] = [];
  return {
    async add({ capture, filter, control }) {
      const { tree, functions } = await capture.summary(filter, { ...control, stacks: true });
      const merged = mergeTrees([...all, tree ?? flatTree(functions)], ({ name }) => ({
        name: printable(name).replaceAll(";", ":"),
        binary: "",
        image: 0,
      }));
      all = [merged];
    },
    finish() {
      if (!all[0]?.total[0]) throw NOTHING_RAN;
      return writeLines(write, lines(all[0]));
    },
  };
}
