// Tests the indexing of a perf.data: files that are no capture, cut short or malformed, files beyond 4 GiB,
// and the tracking of processes through fork and exec.

import { describe, expect, test } from "vitest";
import { concat, u32, u64 } from "../../../tools/simulator/bytes.ts";
import {
  buildEtmCase,
  buildSpeCase,
  etmCapture,
  totalInstructions,
  loadProgram,
  ORDERS_PID,
} from "../../../tools/simulator/cases.ts";
import { EtmSession } from "../../../tools/simulator/etm/session.ts";
import { PerfData } from "../../../tools/simulator/perf/perf-data.ts";
import { AuxFlag, encodeRecord, RecordType, START_NS } from "../../../tools/simulator/perf/records.ts";
import { readRecording } from "../../../web/perf/recording.ts";
import { allSamples, findingIds, open } from "../support/engine.ts";

function sourceOf(bytes) {
  return {
    size: bytes.length,
    async readInto(offset, target) {
      target.set(bytes.subarray(offset, offset + target.length));
    },
  };
}

const read = (file) => readRecording(sourceOf(file.toBuffer()), {});

describe("a file that is no capture", () => {
  const capture = new PerfData().toBuffer();
  test.each([
    ["nothing", Buffer.alloc(0), /is empty/],
    ["text", Buffer.from("# Samples: 4K of event 'cycles'\n"), /not a perf.data capture/],
    ["a binary", Buffer.from("\x7fELF\x02\x01\x01"), /an ELF binary/],
    ["gzip", Buffer.from([0x1f, 0x8b, 8]), /an archive with no capture/],
    ["big-endian", concat(Buffer.from("2ELIFREP"), capture.subarray(8)), /big-endian/],
    ["half a header", capture.subarray(0, 50), /cut short/],
    ["half its attributes", capture.subarray(0, 200), /cut short/],
    [
      "a wild offset",
      concat(capture.subarray(0, 40), u64(2 ** 50), capture.subarray(48)),
      /header is damaged/,
    ],
  ])("such as %s is refused with the cause and a next step", async (_, bytes, cause) => {
    await expect(open(bytes)).rejects.toMatchObject({
      name: "InputError",
      message: expect.stringMatching(cause),
      fix: expect.stringMatching(/\w+.*\.$/),
    });
  });
});

describe("a capture that is cut short", () => {
  test.each(["spe-n1", "spe-pipe", "spe-zstd"])(
    "such as %s shows the samples before the cut",
    async (name) => {
      const { bytes } = buildSpeCase(name);
      const whole = await open(bytes);
      const cut = await open(bytes.subarray(0, Math.floor(0.6 * bytes.length)));
      const all = new Set((await allSamples(whole)).map(({ cpu, time }) => `${cpu} ${time}`));
      const some = await allSamples(cut);
      expect(some.length / all.size).toBeCloseTo(0.6, 1);
      expect(some.every(({ cpu, time }) => all.has(`${cpu} ${time}`))).toBe(true);
      expect(await findingIds(cut)).toContain("file-truncated");
    },
  );

  test("in its last sections loses no trace", async () => {
    const { bytes, threadSlices } = buildEtmCase("ete-orders");
    const capture = await open(bytes.subarray(0, -300));
    expect((await capture.summary()).count).toBe(totalInstructions(threadSlices));
    expect(await findingIds(capture)).toEqual(["file-truncated"]);
  });

  test("because perf was killed says so", async () => {
    expect((await open(buildEtmCase("ete-killed").bytes)).info.findings).toMatchObject([
      { id: "file-truncated", message: expect.stringContaining("killed") },
    ]);
  });
});

test("a record of no size is skipped, with its offset", async () => {
  const file = new PerfData()
    .comm({ pid: 1, time: 1 }, "first")
    .raw(2, concat(u32(3, 0)))
    .comm({ pid: 2, time: 3 }, "second");
  const { losses, recordCounts } = await read(file);
  expect([recordCounts.COMM, losses.break]).toEqual([2, undefined]);
  const skipped = losses.skipped.map(({ offset, size }) => [
    ...file.toBuffer().subarray(offset, offset + size),
  ]);
  expect(skipped).toEqual([[3, 0, 0, 0, 0, 0, 0, 0]]);
});

test("a record that is too short for its type is skipped and counted", async () => {
  const { losses, names } = await read(
    new PerfData().raw(1, encodeRecord(RecordType.MMAP2, u64(1))).comm({ pid: 2, time: 3 }, "second"),
  );
  expect([losses.malformedRecords.count, names.get(2)]).toEqual([1, "second"]);
});

test("text that perf printed after a pipe's records is no damage", async () => {
  const bytes = concat(
    buildSpeCase("spe-pipe").bytes,
    Buffer.from("[ perf record: Woken up 1 times to write data ]\n"),
  );
  expect(await findingIds(await open(bytes))).toEqual([]);
});

test("a capture without Arm trace says what it holds", async () => {
  const file = new PerfData({ pmu: "cycles" }).lost({ pid: 1, time: 1 }, 17);
  for (const time of [2, 3, 4]) file.raw(time, encodeRecord(RecordType.SAMPLE, u64(0, 0, 0, 0, 0)));
  const capture = await open(file.toBuffer());
  expect(capture.info).toMatchObject({
    trace: null,
    decodable: false,
    records: { SAMPLE: 3, LOST: 1 },
    machine: { host: "simulated" },
  });
  expect(capture.info.findings.map(({ message }) => message)).toEqual([
    expect.stringContaining("17 records"),
    expect.stringContaining("3 ordinary samples of cycles"),
  ]);
  await expect(allSamples(capture)).rejects.toThrow(/no Arm trace/);
});

test("indexing seeks over the trace, also past 4 GiB", async () => {
  const size = 5 * 2 ** 30;
  const session = new EtmSession();
  session.file
    .aux({ pid: 1, time: START_NS }, 0, size, AuxFlag.RAW)
    .aux({ pid: 1, time: START_NS + 1 }, size, 64, AuxFlag.RAW);
  const buffer = (bytes, position) =>
    encodeRecord(RecordType.AUXTRACE, concat(u64(bytes, position, 0), u32(0, -1, 0, 0)));
  const head = concat(session.file.toBuffer({ form: "pipe" }), buffer(size, 0));
  const tail = concat(buffer(64, size), Buffer.alloc(64));
  let fetched = 0;
  const source = {
    size: head.length + size + tail.length,
    async readInto(offset, target) {
      fetched += target.length;
      target.set(
        (offset < head.length ? head.subarray(offset) : tail.subarray(offset - head.length - size)).subarray(
          0,
          target.length,
        ),
      );
    },
  };
  const { auxSegments } = await readRecording(source, {});
  expect(auxSegments).toMatchObject([
    { offset: head.length, size },
    { offset: source.size - 64, size: 64 },
  ]);
  expect(fetched).toBeLessThan(1 << 20);
});

describe("CoreSight", () => {
  test("an AUX record without its bytes is counted, and the rest is decoded", async () => {
    const session = new EtmSession({ cpus: 2 });
    const time = session.run(ORDERS_PID, "launcher", [0]);
    session.file.aux({ pid: ORDERS_PID, cpu: 1, time }, 0, 4096, AuxFlag.RAW);
    const { bytes, threadSlices } = etmCapture(session);
    const capture = await open(bytes);
    expect(await findingIds(capture)).toEqual(["aux-missing"]);
    expect((await capture.summary()).count).toBe(totalInstructions(threadSlices));
  });

  test.each([
    [{ minor: 9 }, []],
    [{ major: 1 }, ["unsupported-trace"]],
  ])("trace IDs of version %o give the findings %o", async (version, expected) => {
    const session = new EtmSession({ cpus: 2 });
    session.file.hwId({ pid: 1, cpu: 1, time: START_NS }, { traceId: 5, ...version });
    session.run(ORDERS_PID, "launcher", [0]);
    expect(await findingIds(await open(etmCapture(session).bytes))).toEqual(expected);
  });

  test.each([
    ["etm4-zero-timestamps", "no-timestamps"],
    ["etm4-per-thread", "no-timestamps"],
  ])("%s has the note %s", async (name, id) => {
    expect(await findingIds(await open(buildEtmCase(name).bytes))).toEqual([id]);
  });

  test("timestamps that should convert and are zero have a note of their own", async () => {
    const session = new EtmSession({ timestamps: "zero" });
    session.run(ORDERS_PID, "launcher", [0]);
    expect(await findingIds(await open(etmCapture(session).bytes))).toEqual(["zero-timestamps"]);
  });
});

describe("tasks", () => {
  const mapping = (path) => ({ path, start: 0x1000, length: 0x1000 });

  test("a fork inherits, an exec starts afresh, and a reused PID is another process", async () => {
    const file = new PerfData()
      .exec({ pid: 5, time: 10 }, "shell")
      .mmap({ pid: 5, time: 11 }, mapping("/bin/sh"))
      .fork({ pid: 6, time: 20 }, { pid: 5 })
      .fork({ pid: 6, tid: 7, time: 25 }, { pid: 6 })
      .exec({ pid: 6, time: 30 }, "job")
      .fork({ pid: 6, time: 90 }, { pid: 5 });
    const { tasks, spaces, names } = await read(file);
    expect(tasks.map(({ tid, from, space }) => [tid, Number(from), space])).toEqual([
      [5, 10, 1],
      [6, 20, 2],
      [7, 25, 2],
      [6, 30, 3],
      [6, 90, 4],
    ]);
    expect(spaces.map(({ parent }) => parent)).toEqual([0, 0, 1, 0, 1]);
    expect(names.get(7)).toBe("shell");
  });

  test("a process that forks runs its parent's code", async () => {
    const session = new EtmSession({ cpus: 2 });
    const slices = session.start(ORDERS_PID, "sieve");
    session.file.fork({ pid: 9000, time: START_NS + 50 }, { pid: ORDERS_PID });
    session.runThreads([{ pid: 9000, cpu: 1, chunks: slices }], START_NS + 100);
    const { threads } = await (await open(etmCapture(session).bytes)).summary();
    expect(threads).toMatchObject([
      { pid: 9000, name: loadProgram("sieve").name, count: totalInstructions(session.threadSlices) },
    ]);
  });
});
