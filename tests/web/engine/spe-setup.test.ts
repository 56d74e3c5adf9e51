// Tests SPE captures whose threads, CPU models or sampling interval are not in the samples, and must be
// worked out from the rest of the perf.data.

import { describe, expect, test } from "vitest";
import { speCapture } from "../../../tools/simulator/cases.ts";
import { PMU_TYPE, START_NS } from "../../../tools/simulator/perf/records.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { FIRST_SAMPLE_NS, SpeSession } from "../../../tools/simulator/spe/session.ts";
import { allSamples, countsByFunction, findingIds, open } from "../support/engine.ts";
import { counters, countersCapture, otherOp, peerLoad, PID, repeated } from "../support/spe-samples.ts";

const HEAP = 0x7000_0000;
const CPU_BLOCK_MAGIC = 0x1010101010101010n;
const CORTEX_A520 = 0x410fd800;

function sessionOf(settings = {}, midrs = [Midr.NEOVERSE_V2]) {
  const session = new SpeSession(midrs, settings);
  session.start(PID, "counters", [PID + 1]);
  return session;
}
const openSession = (session) => open(speCapture(session).bytes);

test("in a PID namespace, a context packet's ID gives way to the AUX record's", async () => {
  const session = sessionOf();
  session.play({ pid: PID, time: FIRST_SAMPLE_NS }, repeated(20, otherOp()), { hostTid: 987_654 });
  const summary = await (await openSession(session)).summary();
  expect([countsByFunction(summary), summary.threads]).toMatchObject([
    new Map([["count_miss", 20]]),
    [{ tid: PID }],
  ]);
});

describe("with `perf record -k`", () => {
  /** Two threads take turns on one CPU. The records' clock is `ahead` of the samples'. */
  function switching(ahead, sharesBuffer) {
    const session = sessionOf({ clockId: ahead !== 0 });
    const [first, second] = [0, 1].map((n) => ({ pid: PID, tid: PID + n }));
    const at = (microseconds) => FIRST_SAMPLE_NS + 1000 * microseconds;
    session.file.contextSwitch({ ...first, time: at(0) + ahead }, "in");
    session.file.contextSwitch({ ...first, time: at(110) + ahead }, "out");
    session.file.contextSwitch({ ...second, time: at(111) + ahead }, "in");
    const options = { context: false, intervalNs: () => 10_000, clockOffsetNs: ahead };
    if (sharesBuffer) {
      session.play({ ...second, time: at(5) }, repeated(20, otherOp()), options);
    } else {
      session.play({ ...first, time: at(9) }, repeated(10, otherOp()), options);
      session.play({ ...second, time: at(111) }, repeated(10, otherOp()), options);
    }
    return openSession(session);
  }
  const tidsOf = async (capture) => (await allSamples(capture)).map(({ tid }) => tid);

  test("each buffer of one thread is still that thread's", async () => {
    const capture = await switching(55_000, false);
    expect(await tidsOf(capture)).toEqual([...repeated(10, PID), ...repeated(10, PID + 1)]);
    expect(await findingIds(capture)).toEqual(["spe-other-clock"]);
  });

  test("the samples in a buffer of two threads have none, where one clock would tell them apart", async () => {
    expect(await tidsOf(await switching(0, true))).toEqual([...repeated(10, PID), ...repeated(10, PID + 1)]);
    expect(await tidsOf(await switching(55_000, true))).toEqual(repeated(20, undefined));
  });
});

describe("the model of the CPU", () => {
  async function levelsOf(metadata) {
    const session = sessionOf({ metadata, perThread: true, cpuInTrailer: false }, [
      CORTEX_A520,
      Midr.NEOVERSE_V2,
    ]);
    session.play({ pid: PID, time: FIRST_SAMPLE_NS }, [peerLoad(HEAP, { events: 0x31e })]);
    const capture = await openSession(session);
    return [
      (await allSamples(capture)).map(({ level }) => level),
      await findingIds(capture),
      capture.info.interval,
    ];
  }

  test("is not that of a CPU without SPE", async () => {
    const cpus = [
      [CPU_BLOCK_MAGIC, 0, 3, CORTEX_A520, -1, 0],
      [CPU_BLOCK_MAGIC, 1, 3, Midr.NEOVERSE_V2, PMU_TYPE, 1024],
    ];
    expect(await levelsOf([2, 4, PMU_TYPE, 2, ...cpus.flat()])).toEqual([["peer"], [], 1024]);
  });

  test("is read from simpleperf's header", async () => {
    const cpusAndType = 2n | (BigInt(PMU_TYPE) << 32n);
    const cpus = [
      [CPU_BLOCK_MAGIC, 0, CORTEX_A520, 0, 0],
      [CPU_BLOCK_MAGIC, 1, Midr.NEOVERSE_V2, 1, 1024],
    ];
    expect(await levelsOf([1, cpusAndType, 0, ...cpus.flat()])).toEqual([["peer"], [], 1024]);
  });
});

test.each([
  ["6.18.0", 256, 256],
  ["6.18.0", 100, 256],
  ["6.18.0", 10_000, 9984],
  ["6.12.0", 256, 1024],
  ["6.12.0", 10_000, 9984],
  ["", 256, undefined],
])("on Linux %s, a period of %i is an interval of %s", async (kernel, period, interval) => {
  expect((await open(countersCapture([[otherOp()]], { kernel, period }))).info.interval).toBe(interval);
});

test("a program that has moved its code onto huge pages keeps its names", async () => {
  const HUGE_PAGE = 2 << 20;
  const { start } = counters.symbol("count_miss");
  const prepare = (file) =>
    file.mmap(
      { pid: PID, time: START_NS + 5 },
      { path: "//anon", start: start - (start % HUGE_PAGE), length: HUGE_PAGE },
    );
  const capture = await open(countersCapture([repeated(5, otherOp())], { prepare }));
  expect(countsByFunction(await capture.summary())).toEqual(new Map([["count_miss", 5]]));
});
