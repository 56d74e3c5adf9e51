// Tests the coverage of instructions, branch directions and source lines in an instruction trace. The
// expected values come from QEMU's record of every instruction that the traced program ran.

import { expect, test } from "vitest";
import { etmCapture, totalInstructions, loadRun, ORDERS_PID } from "../../../tools/simulator/cases.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { executedInstructions } from "../../../tools/simulator/etm/truth.ts";
import { loadProgram } from "../../../tools/simulator/program.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { open } from "../support/engine.ts";

const tid = ORDERS_PID;
const orders = loadProgram("orders");
const executed = executedInstructions(loadRun("orders"));

test("coverage has the instructions and branch directions that the emulator ran, and the functions that it did not", async () => {
  const session = new EtmSession();
  session.run(tid, "orders", [0], { maxChunks: 12 });
  const { bytes, threadSlices } = etmCapture(session);
  const ran = executed.slice(0, totalInstructions(threadSlices) + 1).map(({ pc }) => pc);
  const capture = await open(bytes);
  const { functions, files } = await capture.query(QUERIES.coverage, {}, {});
  for (const row of functions) {
    const { start, end } = orders.symbol(row.function);
    const all = Array.from({ length: (end - start) / 4 }, (_, n) => start + 4 * n);
    const steps = ran.slice(0, -1).flatMap((pc, n) => (pc >= start && pc < end ? [[pc, ran[n + 1]]] : []));
    expect(row).toMatchObject({
      instructions: all.length,
      instructionsRun: new Set(steps.map(([pc]) => pc)).size,
      directions: 2 * all.filter((pc) => orders.flowAt(pc) === "conditional").length,
      directionsRun: new Set(steps.filter(([pc]) => orders.flowAt(pc) === "conditional").map(String)).size,
    });
  }
  expect(functions.find((row) => row.function === "sort")).toMatchObject({
    linesRun: 0,
    file: "/src/orders.c",
  });
  const { hasLineRun: lines } = files.find(({ file }) => file === "/src/orders.c");
  expect([lines.get(27), lines.get(36), lines.get(2)]).toEqual([false, true, undefined]);

  const [{ coverage, sources }] = await capture.query(QUERIES.annotate, {}, { name: "lookup" });
  expect(functions.find((row) => row.function === "lookup")).toMatchObject(coverage);
  expect(sources[0].lines.find(({ line }) => line === 36).coverage).toBe("partly");
});
