// Checks the events by which ordinary samples are counted: the counters of a group, one event on two types of
// core, and time off the CPU. The files are simulated, so the right periods are those that were written.

import { describe, expect, test } from "vitest";
import { concat, u32, u64 } from "../../../tools/simulator/bytes.ts";
import { loadProgram } from "../../../tools/simulator/cases.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";
import { sum } from "../../../web/base/collections.ts";
import { findingIds, open, periodsByStack } from "../support/engine.ts";
import { Context, Events, PID, SampleFile } from "../support/sample-file.ts";

const shopd = loadProgram("shopd");
const [leaf, caller, main] = ["hash_round", "handle_request", "main"].map(
  (name) => shopd.symbol(name).start + 8,
);
const fileOf = (...events) => new SampleFile(events).mapBinary(shopd.path).thread(PID + 1, "worker");
const ms = (count) => START_NS + 1e6 * (1 + count);
/** Each way to read a file gives the same result. With the small pieces, each sample has a worker's job. */
const READINGS = [
  [{}, {}],
  [{}, { pieceBytes: 64 }],
  [{ isCompressed: true }, { pieceBytes: 64 }],
];

describe("the counters of a group", () => {
  const group = (flags) =>
    fileOf({ ...Events.cycles, fields: ["read"], flags }, Events.instructions, Events.cacheMisses);

  test.each(READINGS)(
    "have the growth since the sample before as their periods (%j %j)",
    async (layout, options) => {
      const file = group()
        .sample({ ip: leaf, counters: [100, 300, 0] })
        .sample({ ip: main, counters: [250, 310, 7] })
        .sample({ ip: leaf, counters: [300, 500, 7] });
      const capture = await open(file.toBuffer(layout), options);
      expect(await periodsByStack(capture)).toEqual({ hash_round: 150, main: 150 });
      expect(await periodsByStack(capture, { sampled: "instructions" })).toEqual({
        hash_round: 490,
        main: 10,
      });
      expect((await capture.summary({ functions: ["hash_round"] })).byEvent).toMatchObject([
        { name: "cycles", samples: 2, period: 150 },
        { name: "instructions", samples: 2, period: 490 },
        { name: "cache-misses", samples: 0, period: 0 },
      ]);
    },
  );

  test.each(READINGS)("grow for each thread alone if they are inherited (%j %j)", async (layout, options) => {
    const file = group(["inherit"])
      .sample({ ip: leaf, counters: [100, 0, 0] })
      .sample({ ip: main, tid: PID + 1, counters: [500, 0, 0] })
      .sample({ ip: leaf, counters: [600, 0, 0] });
    expect(await periodsByStack(await open(file.toBuffer(layout), options))).toEqual({
      hash_round: 600,
      main: 500,
    });
  });

  test("are scaled up for the time in which they were multiplexed out", async () => {
    const file = group()
      .sample({ ip: leaf, counters: [100, 0, 0], enabled: 10, running: 10 })
      .sample({ ip: main, counters: [200, 0, 0], enabled: 50, running: 20 });
    expect(await periodsByStack(await open(file.toBuffer()))).toEqual({ hash_round: 100, main: 400 });
  });
});

test("one event on two types of core is one event, and each type can still be chosen", async () => {
  const file = fileOf(
    { ...Events.cycles, name: "armv8_cortex_a55/cycles/u" },
    { ...Events.cycles, name: "armv8_cortex_a76/cycles/u" },
  )
    .sample({ ip: main, period: 5 })
    .sample({ event: 1, ip: leaf, period: 995 });
  const capture = await open(file.toBuffer());
  expect(capture.info.sampled).toMatchObject([{ name: "cycles:u", samples: 2 }]);
  expect(await periodsByStack(capture)).toEqual({ hash_round: 995, main: 5 });
  expect(await periodsByStack(capture, { sampled: "armv8_cortex_a55/cycles/u" })).toEqual({ main: 5 });
});

describe("time off the CPU", () => {
  const OFF_CPU = { sampled: "off-cpu" };
  const switchEvent = { ...Events.schedSwitch, fields: ["chain"] };

  /** The thread runs for 1 ms, waits for 8, runs for 1 on another CPU, waits for 2, and ends at 13. */
  function twoWaits(onCpuEvent, period) {
    const file = fileOf({ ...onCpuEvent, fields: ["chain"], flags: ["switches"] }, switchEvent);
    const leave = (ip, origin) =>
      file.sample({ event: 1, ip, callers: [main], ...origin }).contextSwitch("out", origin);
    // perf has saved the records of CPU 1 first.
    file.contextSwitch("in", { cpu: 1, time: ms(9) });
    leave(caller, { cpu: 1, time: ms(10) });
    file.contextSwitch("in", { time: ms(0) });
    leave(leaf, { time: ms(1) });
    return file.contextSwitch("in", { time: ms(12) }).sample({ ip: main, period, time: ms(13) });
  }

  test.each(READINGS)("lasts from a switch out to the next switch in (%j %j)", async (layout, options) => {
    const capture = await open(twoWaits(Events.cycles, 1).toBuffer(layout), options);
    expect(await periodsByStack(capture, OFF_CPU)).toEqual({
      "main;hash_round": 8e6,
      "main;handle_request": 2e6,
    });
  });

  test("is cut to the selected time, and spread over the timeline", async () => {
    const capture = await open(twoWaits(Events.cycles, 1).toBuffer(), { pieceBytes: 64 });
    const { timeline } = await capture.summary(OFF_CPU);
    expect(sum(timeline.weight)).toBe(10e6);
    expect(Math.max(...timeline.weight)).toBe(timeline.binWidth);
    const times = [{ from: BigInt(ms(6)), until: BigInt(ms(11)) }];
    expect(await periodsByStack(capture, { ...OFF_CPU, times })).toEqual({
      "main;hash_round": 3e6,
      "main;handle_request": 1e6,
    });
  });

  test.each([
    [Events.cpuClock, 3e6],
    [Events.cycles, 12345],
  ])("adds up with $name to the thread's whole time", async (event, period) => {
    const capture = await open(twoWaits(event, period).toBuffer());
    expect(await periodsByStack(capture, { sampled: "wall-clock" })).toEqual({
      main: 3e6,
      "main;hash_round;[off CPU]": 8e6,
      "main;handle_request;[off CPU]": 2e6,
    });
    const { functions } = await capture.summary({ sampled: "wall-clock" }, { stacks: true });
    expect(functions.find(({ name }) => name === "main").totalPeriod).toBe(13e6);
  });

  test("needs no switch records if every switch of the CPUs is sampled", async () => {
    const file = fileOf({ ...switchEvent, isCpuWide: true })
      .sample({ ip: leaf, time: ms(1) })
      .sample({ ip: main, pid: 0, time: ms(5) })
      .sample({ ip: caller, time: ms(6) });
    expect(await periodsByStack(await open(file.toBuffer()), OFF_CPU)).toEqual({ hash_round: 4e6 });
  });

  test("before perf has begun to sample a whole system is not measured", async () => {
    const events = [{ ...Events.cycles, flags: ["switches"] }, switchEvent].map((event) => ({
      ...event,
      isCpuWide: true,
    }));
    const file = fileOf(...events)
      .contextSwitch("out", { time: ms(1) })
      .contextSwitch("in", { time: ms(2) })
      .sample({ ip: main, time: ms(10) })
      .sample({ event: 1, ip: leaf, time: ms(11) })
      .contextSwitch("out", { time: ms(11) })
      .contextSwitch("in", { time: ms(15) })
      .sample({ ip: main, time: ms(16) });
    const capture = await open(file.toBuffer());
    expect(await periodsByStack(capture, { sampled: "wall-clock" })).toEqual({
      main: 2e6,
      "hash_round;[off CPU]": 4e6,
    });
    expect(await findingIds(capture)).not.toContain("waits-without-samples");
  });

  test("that was not sampled is left out, with a finding", async () => {
    const file = twoWaits(Events.cycles, 1)
      .contextSwitch("out", { time: ms(14) })
      .contextSwitch("in", { time: ms(20) });
    const capture = await open(file.toBuffer());
    expect((await capture.summary(OFF_CPU)).period).toBe(10e6);
    expect(await findingIds(capture)).toContain("waits-without-samples");
  });

  test("comes from `perf record --off-cpu`, whose summed waits have no time", async () => {
    const raw = (ids, nanoseconds, ip) => concat(u32(...ids), u64(nanoseconds, 3, Context.USER, ip, main, 0));
    const file = fileOf(Events.cycles, Events.offCpuTime)
      .sample({ event: 1, time: ms(900), raw: raw([PID + 1, PID], 6e8, leaf) })
      .sample({ event: 1, pid: 0, time: 0xffffffffn << 32n, raw: raw([PID, PID + 1], 5e6, caller) });
    const capture = await open(file.toBuffer());
    expect(await periodsByStack(capture, OFF_CPU)).toEqual({
      "main;hash_round": 6e8,
      "main;handle_request": 5e6,
    });
    expect(await capture.summary(OFF_CPU)).toMatchObject({
      threads: [{ pid: PID, tid: PID + 1 }],
      span: { from: BigInt(ms(300)), until: BigInt(ms(900)) },
    });
    const times = [{ from: 0n, until: BigInt(ms(1000)) }];
    expect((await capture.summary({ ...OFF_CPU, times })).period).toBe(6e8);
  });

  test("comes from the plain samples of an older `perf record --off-cpu`", async () => {
    const file = fileOf({ ...Events.offCpuTime, fields: ["chain"] }).sample({
      ip: leaf,
      callers: [main],
      period: 7e6,
      time: 0xffffffffn << 32n,
    });
    expect(await periodsByStack(await open(file.toBuffer()), OFF_CPU)).toEqual({ "main;hash_round": 7e6 });
  });

  test("is refused, with how to record it, if the capture has none", async () => {
    const capture = await open(fileOf(Events.cycles).sample({ ip: leaf }).toBuffer());
    await expect(capture.summary(OFF_CPU)).rejects.toMatchObject({
      fix: expect.stringContaining("--switch-events"),
    });
  });
});
