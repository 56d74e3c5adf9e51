// Tests the queries behind the flame chart, which draws a thread's calls along time, cycles or instructions. The
// expected values come from QEMU's record of every instruction that the traced program ran.

import { describe, expect, test } from "vitest";
import { concat, u64, u8 } from "../../../tools/simulator/bytes.ts";
import { buildEtmCase, etmCapture, loadRun, ORDERS_PID } from "../../../tools/simulator/cases.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { executedInstructions } from "../../../tools/simulator/etm/truth.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";
import { loadProgram } from "../../../tools/simulator/program.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { open } from "../support/engine.ts";

const tid = ORDERS_PID;
const executed = executedInstructions(loadRun("orders"));
const percpu = buildEtmCase("ete-percpu");
const firstIn = (name) => executed.findIndex(({ stack }) => stack.at(-1) === name);

async function chartOf(capture, from, until, decodes = true) {
  const { threads, names, isCoarse } = await capture.query(
    QUERIES.chart,
    {},
    { axis: "instructions", tids: [tid], from, until, resolutions: 500, decodes },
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
    const counters = loadProgram("counters");
    const { start } = counters.symbol("count_hit");
    const address = concat(
      u8(0x85, (start >> 2) & 0x7f, (start >> 9) & 0x7f),
      u64(start).subarray(2),
      u8(0x30),
    );
    const syncWithThreshold10 = concat(Buffer.alloc(11), u8(0x80, 1, 9, 1, 10));
    const returnAndCount12 = u8(0xf7, 0x12, 0x90);
    const session = new EtmSession({ cycleCounts: true, pidIn: "none", timestamps: "none" });
    session.start(9, "sieve");
    session.file.mapBinary({ pid: 9, time: START_NS + 5 }, counters.path);
    session.buffer(
      { pid: 9, time: START_NS + 10 },
      concat(syncWithThreshold10, address, ...Array(5).fill(returnAndCount12)),
    );
    const { axis, calls } = await (
      await open(etmCapture(session).bytes)
    ).query(QUERIES.listCalls, {}, { name: "count_hit" });
    expect([axis, calls.map(({ length }) => length)]).toEqual(["cycles", [12, 12, 12, 12, 12]]);
  });
});
