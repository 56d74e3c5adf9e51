// Tests the queries behind the flame chart, which draws a thread's calls along time, cycles or instructions.
// The expected values come from QEMU's record of every instruction that the traced program ran.

import { describe, expect, test } from "vitest";
import { buildEtmCase, loadRun, ORDERS_PID } from "../../../tools/simulator/cases.ts";
import { executedInstructions } from "../../../tools/simulator/etm/truth.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { cycleCountedCapture } from "../support/cycle-counts.ts";
import { open } from "../support/engine.ts";

const tid = ORDERS_PID;
const executed = executedInstructions(loadRun("orders"));
const percpu = buildEtmCase("ete-percpu");
const firstIn = (name) => executed.findIndex(({ stack }) => stack.at(-1) === name);

async function chartOf(capture, from, until, mayDecode = true) {
  const { threads, names, isCoarse } = await capture.query(
    QUERIES.chart,
    {},
    { axis: "instructions", tids: [tid], from, until, partCount: 500, mayDecode },
  );
  const rows = threads.get(tid);
  const calls = [...rows.depth].map((depth, n) => ({
    depth,
    name: names.get(rows.function[n]).name,
    from: rows.from[n],
    until: rows.until[n],
    count: rows.count[n],
  }));
  return { isCoarse, calls };
}

describe("the chart", () => {
  test("zoomed in has every frame of each instruction, also those that began before", async () => {
    const capture = await open(percpu.bytes, { pieceBytes: 4096 });
    for (const from of [0, 5000, firstIn("by_value"), firstIn("longjmp"), executed.length - 300]) {
      const { calls, isCoarse } = await chartOf(capture, from, from + 300);
      const drawnAt = (position) =>
        calls
          .filter((call) => call.from <= position && position < call.until)
          .sort((a, b) => a.depth - b.depth)
          .map(({ name }) => name);
      expect(isCoarse).toBe(false);
      expect(executed.slice(from, from + 300).map((_, n) => drawnAt(from + n))).toEqual(
        executed.slice(from, from + 300).map(({ stack }) => stack),
      );
    }
  });

  test("zoomed out draws from summaries, which account for every call", async () => {
    const capture = await open(percpu.bytes);
    const { calls, isCoarse } = await chartOf(capture, 0, 8 * executed.length, false);
    const drawn = calls.filter(({ depth }) => depth === 5);
    const entered = executed.filter(({ frames }, n) => frames[5] && frames[5] !== executed[n - 1].frames[5]);
    expect(isCoarse).toBe(false);
    expect(drawn.length).toBeLessThan(130);
    expect(drawn.reduce((sum, { count }) => sum + count, 0)).toBeGreaterThanOrEqual(entered.length);
    expect((await chartOf(capture, 5000, 5300, false)).isCoarse).toBe(true);
  });

  test.each([
    ["ete-percpu", ["time", "instructions"]],
    ["etm4-zero-timestamps", ["instructions"]],
    ["etm4-per-thread", ["instructions"]],
  ])("of %s offers the axes %o", async (name, axes) => {
    const capture = await open(buildEtmCase(name).bytes);
    expect(await capture.query(QUERIES.chartPlan, {}, {})).toMatchObject({ axis: axes[0], axes });
    await expect(capture.query(QUERIES.chartPlan, {}, { axis: "cycles" })).rejects.toThrow("no cycle counts");
  });

  test("is in cycles where there are counts and no timestamps", async () => {
    const capture = await open(cycleCountedCapture());
    const { axis, calls } = await capture.query(QUERIES.listCalls, {}, { name: "count_hit" });
    expect([axis, calls.map(({ axisLength }) => axisLength)]).toEqual(["cycles", [12, 12, 12, 12, 12]]);
  });
});
