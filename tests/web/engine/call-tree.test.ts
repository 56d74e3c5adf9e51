// Checks the totals of functions on small call trees.

import { expect, test } from "vitest";
import { totalsByFunction } from "../../../web/engine/stacks/call-tree.ts";
import { flatten, TreeNode } from "../../../web/engine/stacks/tree-nodes.ts";

const FUNCTIONS = [{ name: "main" }, { name: "lock" }, { name: "[interrupt]", isPause: true }];

/** `stacks` has the instructions that ran in each stack. */
function totalsOf(stacks) {
  const root = new TreeNode();
  for (const [stack, instructions] of Object.entries(stacks)) {
    const indexes = stack.split(";").map((frame) => FUNCTIONS.findIndex(({ name }) => name === frame));
    indexes.reduce((node, index) => node.child(index), root).self = instructions;
  }
  const tree = flatten(root, FUNCTIONS, false);
  const { total } = totalsByFunction(tree);
  return Object.fromEntries(tree.functions.map(({ name }, n) => [name, total[n]]));
}

test("recursion counts once", () => {
  expect(totalsOf({ "main;lock": 1, "main;lock;lock": 2, "main;lock;main;lock": 4, lock: 8 })).toMatchObject({
    main: 7,
    lock: 15,
  });
});

test("a function that runs in an interrupt of itself has both runs, and its caller only one", () => {
  expect(
    totalsOf({ "main;lock": 1, "main;lock;[interrupt];lock": 2, "main;lock;[interrupt];lock;lock": 4 }),
  ).toEqual({
    main: 1,
    lock: 7,
    "[interrupt]": 6,
  });
});
