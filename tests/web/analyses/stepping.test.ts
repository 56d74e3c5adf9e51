// Tests the listing of executed instructions, and stepping through it forwards and backwards as in a
// debugger. The expected values come from QEMU's record of every instruction that the traced program ran.

import { describe, expect, test } from "vitest";
import { buildEtmCase, loadRun, ORDERS_PID, PROGRAMS } from "../../../tools/simulator/cases.ts";
import { executedInstructions } from "../../../tools/simulator/etm/truth.ts";
import { loadProgram } from "../../../tools/simulator/program.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { open, fileOrFolderAt } from "../support/engine.ts";

const tid = ORDERS_PID;
const orders = loadProgram("orders");
const executed = executedInstructions(loadRun("orders"));
const percpu = buildEtmCase("ete-percpu");
const ordersThread = { tids: [tid] };
const nameAt = (position) => executed[position].stack.at(-1);
const firstIn = (name) => executed.findIndex(({ stack }) => stack.at(-1) === name);

describe("stepping", () => {
  const stepper = async () => {
    const capture = await open(percpu.bytes, { pieceBytes: 4096 });
    await capture.programFiles.addSources([fileOrFolderAt(PROGRAMS)]);
    const step = (position, kind, backwards = false, address = undefined) =>
      capture.query(QUERIES.step, {}, { tid, position, kind, backwards, address });
    const listAt = (position, before = 0, after = 1) =>
      capture.query(QUERIES.listing, {}, { tid, position, before, after });
    return { capture, step, listAt };
  };

  test("lists what ran, with its stack, across pieces, CPUs and chunks", async () => {
    const { listAt } = await stepper();
    for (const position of [200, 65_530, 131_072, firstIn("longjmp"), executed.length - 200]) {
      const { rows, stack } = await listAt(position, 200, 200);
      const truth = executed.slice(position - 200, position + 200);
      expect(rows.map(({ pc, depth }) => [Number(pc), depth + 1])).toEqual(
        truth.map(({ pc, stack: names }) => [pc, names.length]),
      );
      expect(stack.map((call) => call.function)).toEqual(executed[position].stack);
    }
    const end = await listAt(-1);
    expect([end.position, end.rows[0].asm]).toEqual([executed.length - 1, "svc #0"]);
  });

  test("marks a system call, and begins where the selection does", async () => {
    const { capture, listAt } = await stepper();
    const after = executed.findIndex(({ pc }) => orders.flowAt(pc) === "syscall") + 1;
    const [row] = (await listAt(after)).rows;
    expect([row.pause, Math.abs(row.pauseLength - 900) < 3]).toEqual(["system call", true]);
    const times = [{ from: row.time - 400n, until: row.time + 400n }];
    expect(
      (await capture.query(QUERIES.listing, { ...ordersThread, times }, { before: 0, after: 1 })).position,
    ).toBe(after);
  });

  test("goes out of a call in both directions, and stops at the ends", async () => {
    const { step } = await stepper();
    const inside = firstIn("sort") + 5000;
    const frame = executed[inside].frames.at(-1);
    expect(await step(inside, "out")).toBe(
      executed.findLastIndex(({ frames }) => frames.includes(frame)) + 1,
    );
    expect(await step(inside, "out", true)).toBe(
      executed.findIndex(({ frames }) => frames.includes(frame)) - 1,
    );
    expect([
      await step(0, "instruction", true),
      await step(0, "out"),
      await step(executed.length - 1, "line"),
    ]).toEqual([undefined, undefined, undefined]);
  });

  test("goes by line into a call, or over it, and back", async () => {
    const { step, listAt } = await stepper();
    const call = firstIn("sort") - 1;
    const textAt = async (position) => (await listAt(position)).rows[0].source;
    expect(await textAt(call)).toContain("sort(prices");
    expect(nameAt(await step(call, "line"))).toBe("sort");
    const after = await step(call, "over");
    expect([after, await textAt(after)]).toEqual([
      executed.findLastIndex(({ stack }) => stack.includes("sort")) + 1,
      "  rebuilds++;",
    ]);
    const back = await step(after, "over", true);
    expect([back <= call, await textAt(back)]).toEqual([true, await textAt(call)]);
    expect(await textAt(back - 1)).not.toBe(await textAt(call));
    expect(nameAt(await step(after, "line", true))).toBe("sort");
  });

  test("finds the previous and next execution of an address, as linked or at run time", async () => {
    const { step } = await stepper();
    const { start } = orders.symbol("handle_request");
    const runs = [...executed.keys()].filter((n) => executed[n].pc === start + 8);
    expect([await step(runs[23], "address"), await step(runs[24], "address", true)]).toEqual([
      runs[24],
      runs[23],
    ]);
    expect(await step(0, "address", false, BigInt(start + 8))).toBe(runs[0]);
    expect(await step(executed.length, "address", true, BigInt(start + 8 - orders.bias))).toBe(runs.at(-1));
    expect(await step(runs.at(-1), "address")).toBeUndefined();
  });
});
