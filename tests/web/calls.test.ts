// The truth is what QEMU executed, instruction by instruction.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import {
  buildEtmCase,
  callsOf,
  etmCapture,
  foldedStacks,
  instructionsOf,
  loadRun,
  ORDERS_PID,
  PROGRAMS,
  SYMFS,
} from "../simulate/cases.ts";
import { framesNamed } from "../../web/engine/calls/spread.ts";
import { concat, u64, u8 } from "../simulate/bytes.ts";
import { buildEtmDemo, DEMO_SERVER_PID } from "../simulate/etm/demo.ts";
import { EtmSession } from "../simulate/etm/session.ts";
import { executedOf } from "../simulate/etm/truth.ts";
import { START_NS } from "../simulate/perf/records.ts";
import { loadProgram } from "../simulate/program.ts";
import { parseTsv, sightline } from "./support/cli.ts";
import { open, placeAt } from "./support/engine.ts";
import { save } from "./support/files.ts";

const tid = ORDERS_PID;
const orders = loadProgram("orders");
const executed = executedOf(loadRun("orders"));
const percpu = buildEtmCase("ete-percpu");
const own = { tids: [tid] };
const nameAt = (position) => executed[position].stack.at(-1);
const firstIn = (name) => executed.findIndex(({ stack }) => stack.at(-1) === name);

async function chartOf(capture, from, until, decodes = true) {
  const { threads, names, isCoarse } = await capture.query(
    "chart",
    {},
    { axis: "instructions", tids: [tid], from, until, grains: 500, decodes },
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
    expect(await capture.query("chartPlan", {}, {})).toMatchObject({ axis: axes[0], axes });
    await expect(capture.query("chartPlan", {}, { axis: "cycles" })).rejects.toThrow("no cycle counts");
  });

  test("is in cycles where there are counts and no timestamps", async () => {
    const counters = loadProgram("counters");
    const { start } = counters.symbol("count_hit");
    const address = concat(
      u8(0x85, (start >> 2) & 0x7f, (start >> 9) & 0x7f),
      u64(start).subarray(2),
      u8(0x30),
    );
    const [syncWithThreshold10, returnAndCount12] = [
      concat(Buffer.alloc(11), u8(0x80, 1, 9, 1, 10)),
      u8(0xf7, 0x12, 0x90),
    ];
    const session = new EtmSession({ cycleCounts: true, pidIn: "none", timestamps: "none" });
    session.start(9, "sieve");
    session.file.mapBinary({ pid: 9, time: START_NS + 5 }, counters.path);
    session.buffer(
      { pid: 9, time: START_NS + 10 },
      concat(syncWithThreshold10, address, ...Array(5).fill(returnAndCount12)),
    );
    const { axis, calls } = await (
      await open(etmCapture(session).bytes)
    ).query("listCalls", {}, { name: "count_hit" });
    expect([axis, calls.map(({ length }) => length)]).toEqual(["cycles", [12, 12, 12, 12, 12]]);
  });
});

test.each(["often", "sync"])(
  "system calls and time off the CPU are no work, with timestamps %s",
  async (timestamps) => {
    const session = new EtmSession({ cpus: 2, timestamps });
    session.run(tid, "orders", [0, 1], { slicesPerStay: 25 });
    const calls = await (await open(etmCapture(session).bytes)).calls("handle_request");
    // The simulated CPU takes 0.4 ns for an instruction, and 900 ns for the `write` of a request that is accepted.
    for (const { instructions, work } of calls)
      expect(Math.abs(work - 0.4 * instructions)).toBeLessThan(10 + 0.004 * instructions);
    expect(calls.filter(({ duration, work }) => duration - work > 880)).toHaveLength(37);
  },
);

test("no answer about calls depends on where the trace is cut, or on the decoder", async () => {
  const answers = async (options) => {
    const capture = await open(percpu.bytes, options);
    const { calls } = await capture.query("listCalls", {}, { name: "handle_request" });
    const slow = calls.reduce((a, b) => (b.length > a.length ? b : a));
    const all = [
      calls,
      await capture.calls("discount"),
      await capture.query("explain", {}, { call: slow }),
      (await capture.query("functionTimes", {}, {})).edges.filter(({ instructions }) => instructions),
      await capture.query("callInsights", {}, {}),
    ];
    // Functions are numbered in the order in which their binaries are met.
    return JSON.stringify(
      all,
      (key, value) => (key === "id" ? undefined : typeof value === "bigint" ? String(value) : value),
      1,
    );
  };
  const whole = await answers({});
  const ways = fc.record({
    pieceBytes: fc.integer({ min: 100, max: 40_000 }),
    decoder: fc.constantFrom("auto", "auto", "opencsd"),
  });
  await fc.assert(
    fc.asyncProperty(ways, async (options) => void expect(await answers(options)).toBe(whole)),
    { seed: 2, numRuns: 6 },
  );
});

describe("every call of a function", () => {
  test("has the emulator's count, percentiles and order", async () => {
    const lengths = callsOf(percpu.stays, tid)
      .map(({ instructions }) => instructions)
      .sort((a, b) => b - a);
    const spread = await (
      await open(percpu.bytes)
    ).query("spread", {}, { name: "handle_request", binary: "orders", axis: "instructions" });
    expect(spread).toMatchObject({
      count: 40,
      p50: lengths[20],
      p99: lengths[0],
      max: lengths[0],
      elsewhere: ["shopd"],
      isSampled: false,
    });
    expect(spread.slowest.map(({ length }) => length)).toEqual(lengths);
  });

  test("is sampled when there are very many, and still counted", async () => {
    const { bytes, stays } = buildEtmDemo();
    const count = callsOf(stays, DEMO_SERVER_PID, "compare_prices").length;
    const spread = await (
      await open(bytes)
    ).query("spread", {}, { name: "compare_prices", axis: "instructions" });
    expect(spread).toMatchObject({ count, isSampled: true, p50: 6 });
    expect(Math.abs(spread.sample.length / count - 0.5)).toBeLessThan(0.02);
  });

  test("needs a name that only one overload has", () => {
    const functions = ["area(int)", "area(double)", "scale(int)"].map((name, id) => ({ name, id }));
    const symbols = { nameOf: (id) => functions[id], frameOf: (id) => id };
    const named = (name) => framesNamed({ symbols }, { summary: { functions } }, { name });
    expect([named("scale"), named("area(double)")]).toEqual([[2], [1]]);
    expect(() => named("area")).toThrow(
      expect.objectContaining({ fix: "Name one of them: area(int) and area(double)." }),
    );
  });

  test("begins inside the filter, wherever it ends", async () => {
    const capture = await open(percpu.bytes, { pieceBytes: 4096 });
    const all = await capture.calls("handle_request", own);
    const times = [{ from: all[21].start - 450n, until: all[23].start + 20_000n }];
    expect(await capture.calls("handle_request", { ...own, times })).toEqual(all.slice(21, 24));
  });
});

describe("why was it slow?", () => {
  test("blames the callee that only the slow call has, and finds the branch that led to it", async () => {
    const capture = await open(percpu.bytes);
    const [{ evidence }] = await capture.query("callInsights", own, {});
    const { call, typical, rows, fork, decidingFork } = await capture.query("explain", own, {
      call: evidence.call,
    });
    const truth = callsOf(percpu.stays, tid);
    expect([call.function, call.instructions]).toEqual(["handle_request", truth[23].instructions]);
    expect(typical.instructions).toBeLessThan(call.instructions / 50);
    expect(rows.filter(({ isBlamed }) => isBlamed)).toMatchObject([
      {
        function: "rebuild_prices",
        slow: { calls: 1, instructions: callsOf(percpu.stays, tid, "rebuild_prices")[0].instructions },
        typical: { calls: 0 },
      },
    ]);
    expect(rows[0]).toMatchObject({ slow: { length: call.length }, typical: { length: typical.length } });

    let same = 0;
    while (executed[call.position + same].pc === executed[typical.position + same].pc) same++;
    expect([fork.slow.position, fork.typical.position]).toEqual([
      call.position + same - 1,
      typical.position + same - 1,
    ]);
    expect([fork.branch.function, fork.slow.taken !== fork.typical.taken, decidingFork]).toEqual([
      "lookup",
      true,
      undefined,
    ]);
  });

  test("looks past an earlier difference, and past callees that other calls have too", async () => {
    const capture = await open(buildEtmDemo().bytes);
    const [{ evidence }] = await capture.query("callInsights", {}, {});
    const { rows, spentIn, fork, decidingFork } = await capture.query("explain", {}, { call: evidence.call });
    expect([rows.find(({ isBlamed }) => isBlamed).function, spentIn]).toEqual([
      "rebuild_price_index",
      "insertion_sort",
    ]);
    expect([fork.branch.function, decidingFork.branch.function]).toEqual(["split_at", "find_deals"]);
  });

  test("says so when there is nothing to compare with, or no such call", async () => {
    const capture = await open(percpu.bytes);
    const [call] = await capture.calls("rebuild_prices");
    expect((await capture.query("explain", {}, { call })).typical).toBeUndefined();
    await expect(capture.query("explain", {}, { call: { ...call, depth: 99 } })).rejects.toThrow(
      "no call at depth 99",
    );
  });
});

test("a hot loop is named with the emulator's share", async () => {
  const session = new EtmSession();
  session.run(9, "sieve", [0]);
  const { bytes, stays } = etmCapture(session);
  const insights = await (await open(bytes)).query("callInsights", {}, {});
  const { share, text, evidence } = insights.find(({ kind }) => kind === "hot-loop");
  const length = Number(/(\d+) instructions, repeated/.exec(text)[1]);
  const inLoop = executedOf(loadRun("sieve")).filter(
    ({ pc }) => pc <= evidence.address && pc > Number(evidence.address) - 4 * length,
  );
  expect(share).toBe(inLoop.length / instructionsOf(stays));
});

test("callers and callees have the emulator's instructions, and recursion counts once", async () => {
  const { edges, functions } = await (await open(percpu.bytes)).query("functionTimes", own, {});
  const expected = new Map();
  for (const [stack, count] of foldedStacks(loadRun("orders"))) {
    const names = stack.split(";");
    for (const edge of new Set(names.slice(1).map((name, n) => `${names[n]} ${name}`)))
      expected.set(edge, (expected.get(edge) ?? 0) + count);
  }
  expect(
    new Map(
      edges
        .filter(({ instructions }) => instructions)
        .map((edge) => [`${edge.caller} ${edge.callee}`, edge.instructions]),
    ),
  ).toEqual(expected);
  const longest = Math.max(...[...functions.values()].map(({ work }) => work));
  expect(longest / executed.length).toBeCloseTo(0.4, 2);
});

describe("stepping", () => {
  const stepper = async () => {
    const capture = await open(percpu.bytes, { pieceBytes: 4096 });
    await capture.addSources([placeAt(PROGRAMS)]);
    const step = (position, kind, backwards = false, address = undefined) =>
      capture.query("step", {}, { tid, position, kind, backwards, address });
    const listAt = (position, before = 0, after = 1) =>
      capture.query("listing", {}, { tid, position, before, after });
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
    expect((await capture.query("listing", { ...own, times }, { before: 0, after: 1 })).position).toBe(after);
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

test("coverage has the instructions and branch directions that the emulator ran, and the functions that it did not", async () => {
  const session = new EtmSession();
  session.run(tid, "orders", [0], { maxSlices: 12 });
  const { bytes, stays } = etmCapture(session);
  const ran = executed.slice(0, instructionsOf(stays) + 1).map(({ pc }) => pc);
  const capture = await open(bytes);
  const { functions, files } = await capture.query("coverage", {}, {});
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
  const { ran: lines } = files.find(({ file }) => file === "/src/orders.c");
  expect([lines.get(27), lines.get(36), lines.get(2)]).toEqual([false, true, undefined]);

  const [{ covered, sources }] = await capture.query("annotate", {}, { name: "lookup" });
  expect(functions.find((row) => row.function === "lookup")).toMatchObject(covered);
  expect(sources[0].lines.find(({ line }) => line === 36).coverage).toBe("partly");
});

describe("the command line", () => {
  const tsvOf = (command, ...args) =>
    parseTsv(
      sightline([
        command,
        save(percpu.bytes),
        "--symbols",
        SYMFS,
        "--tid",
        String(tid),
        "--format",
        "tsv",
        ...args,
      ]).stdout,
    );

  test("lists the slowest calls and explains one", () => {
    const slow = String(callsOf(percpu.stays, tid)[23].instructions);
    expect(tsvOf("calls", "--function", "handle_request", "--slowest", "2")).toMatchObject([
      { instructions: slow },
      {},
    ]);
    expect(tsvOf("why").filter(({ blamed }) => blamed === "1")).toMatchObject([
      { function: "rebuild_prices" },
    ]);
    const { stdout } = sightline([
      "why",
      save(percpu.bytes),
      "--symbols",
      SYMFS,
      "--function",
      "handle_request",
    ]);
    expect(stdout).toMatch(
      /of the difference is `rebuild_prices`[^]*They first part at.* in lookup orders.c:36/,
    );
  });

  test("lists how a thread ended, or any part of it", () => {
    const pcsOf = (rows) => rows.map(({ pc }) => Number(pc));
    expect(pcsOf(tsvOf("instructions"))).toEqual(pcsOf(executed.slice(-40)));
    expect(pcsOf(tsvOf("instructions", "--from", "60000", "--count", "9000"))).toEqual(
      pcsOf(executed.slice(60_000, 69_000)),
    );
    expect(
      sightline(["instructions", save(percpu.bytes), "--symbols", SYMFS, "--from", "999999999"]),
    ).toMatchObject({ status: 1, stderr: expect.stringContaining("ran only") });
  });

  test("reports inclusive counts, callers and coverage", () => {
    const total = String(executed.filter(({ stack }) => stack.includes("discount")).length);
    expect(tsvOf("report", "--inclusive").find((row) => row.function === "discount")).toMatchObject({
      total,
    });
    expect(
      tsvOf("report", "--by", "caller").find((row) => row.caller === "quote" && row.callee === "discount"),
    ).toMatchObject({ instructions: total, calls: "37" });
    expect(tsvOf("report", "--by", "coverage").find((row) => row.function === "lookup")).toMatchObject({
      directions: "2",
      directions_run: "2",
    });
    expect(tsvOf("report", "--by", "file-coverage").map(({ file }) => file)).toContain("/src/orders.c");
  });
});
