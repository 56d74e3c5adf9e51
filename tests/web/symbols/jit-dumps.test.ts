// Tests that the code in a JIT compiler's jit-PID.dump names samples and SPE, and lets trace be followed. The
// captures and the dumps are simulated. tests/oracles/jit.test.ts compares real ones with `perf inject
// --jit`.

import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { u32 } from "../../../tools/simulator/bytes.ts";
import { etmCapture, loadProgram, ORDERS_PID, speCapture } from "../../../tools/simulator/cases.ts";
import { loadElf } from "../../../tools/simulator/elf.ts";
import { loadChunks } from "../../../tools/simulator/etm/chunks.ts";
import { EtmSession, EXEC_NS } from "../../../tools/simulator/etm/session.ts";
import { JitDumpWriter } from "../../../tools/simulator/perf/jit-dump.ts";
import { START_NS } from "../../../tools/simulator/perf/records.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { FIRST_SAMPLE_NS, SpeSession } from "../../../tools/simulator/spe/session.ts";
import { bundleOf, reopen } from "../support/bundles.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import {
  countsByFunction,
  digestRanges,
  fileOrFolderAt,
  findingIds,
  open,
  platform,
  rangeRows,
} from "../support/engine.ts";
import { folderOf, save, scratch } from "../support/files.ts";
import { PID, perfSampleFile } from "../support/perf-samples.ts";
import { mapOf } from "../support/reports.ts";

const NAME = `jit-${PID}.dump`;
const HEAP = 0xffff8a000000;
const REUSED = "[JIT code at a reused address]";
const NOP = 0xd503201f;
const nops = (bytes) => u32(...Array(bytes / 4).fill(NOP));
/** Returns a time just before that of sample n of a `perfSampleFile`. */
const before = (n) => START_NS + 1000 * (n + 1) - 1;

const mapJit = (file, origin, path = `/app/${NAME}`) =>
  file
    .mmap(origin, { path, start: 0xffff90000000, length: 0x1000 })
    .mmap(origin, { path: "//anon", start: HEAP, length: 0x1000_0000 });

const samplesAt = (offsets, settings = { clockId: true }, map = mapJit) =>
  perfSampleFile(
    map,
    offsets.map((offset) => HEAP + offset),
    settings,
  ).toBuffer();

/** Each load is `[time, name, offset in the heap, size]`. */
function dumpOf(loads, settings) {
  const dump = new JitDumpWriter(PID, settings);
  for (const [time, name, offset, size] of loads)
    dump.load({ time, name, address: HEAP + offset, code: nops(size) });
  return dump;
}

const withDump = (dump) => ({ symbols: [folderOf({ [NAME]: dump.toBuffer?.() ?? dump })] });
const countsOf = async (capture) => countsByFunction(await capture.summary());
const jitFindings = async (capture) => (await findingIds(capture)).filter((id) => id.includes("jit"));

const REUSE = [
  [before(0), "first", 0, 0x80],
  [before(0), "$stays", 0x100, 0x40],
  [before(2), "second", 0x40, 0x80],
];
const REUSE_SAMPLES = [0x10, 0x50, 0x50, 0x50, 0x90, 0x100];
const REUSE_COUNTS = mapOf({ first: 2, second: 3, $stays: 1 });

describe("with `-k mono`", () => {
  test("a sample gets the code that was there at its time", async () => {
    const capture = await open(samplesAt(REUSE_SAMPLES), withDump(dumpOf(REUSE)));
    expect(await countsOf(capture)).toEqual(REUSE_COUNTS);
    expect(await jitFindings(capture)).toEqual([]);
  });

  test("code has no name before its load, and keeps its name when it moves", async () => {
    const dump = dumpOf([[before(1), "moves", 0, 0x40]]).move(before(3), 0, HEAP + 0x200);
    const capture = await open(samplesAt([0, 0, 0x200, 0x200]), withDump(dump));
    expect(await countsOf(capture)).toEqual(mapOf({ "[//anon]": 2, moves: 2 }));
  });

  test("later anonymous mappings leave the code alone, and a later library replaces it", async () => {
    const map = (file, origin) =>
      mapJit(file, origin)
        .mmap({ ...origin, time: before(1) }, { path: "//anon", start: HEAP, length: 0x1000 })
        .mmap({ ...origin, time: before(2) }, { path: "/lib/late.so", start: HEAP, length: 0x1000 });
    const capture = await open(samplesAt([0, 0, 0], { clockId: true }, map), withDump(dumpOf([REUSE[0]])));
    expect(await countsOf(capture)).toEqual(mapOf({ first: 2, "[late.so]": 1 }));
  });

  test("each of many replacements is told apart", async () => {
    const loads = Array.from({ length: 4000 }, (_, n) => [before(n), `f${n % 4}`, 16 * (n % 999), 16]);
    const capture = await open(samplesAt(loads.map(([, , offset]) => offset)), withDump(dumpOf(loads)));
    expect(await countsOf(capture)).toEqual(mapOf({ f0: 1000, f1: 1000, f2: 1000, f3: 1000 }));
  });
});

describe("without a common clock", () => {
  const UNCERTAIN = mapOf({ first: 1, [REUSED]: 3, second: 1, $stays: 1 });

  test("only an address that had one function is named, and a finding says how to record", async () => {
    const capture = await open(samplesAt(REUSE_SAMPLES, {}), withDump(dumpOf(REUSE)));
    expect(await countsOf(capture)).toEqual(UNCERTAIN);
    expect(capture.health().findings).toContainEqual(
      expect.objectContaining({ id: "jit-addresses-reused", command: expect.stringContaining("-k mono") }),
    );
  });

  test("nor are times trusted that lie long before the dump was opened", async () => {
    const early = REUSE.map(([time, ...rest]) => [time - START_NS, ...rest]);
    expect(await countsOf(await open(samplesAt(REUSE_SAMPLES), withDump(dumpOf(early))))).toEqual(UNCERTAIN);
  });

  test("code that is logged twice is one function", async () => {
    const capture = await open(samplesAt([0], {}), withDump(dumpOf([REUSE[0], REUSE[0]])));
    expect(await countsOf(capture)).toEqual(mapOf({ first: 1 }));
  });

  test("times in counter ticks are converted by TIME_CONV", async () => {
    const map = (file, origin) => mapJit(file.timeConv(/* nsPerTick */ 1, START_NS), origin);
    const ticks = REUSE.map(([time, ...rest]) => [time - START_NS, ...rest]);
    const capture = await open(samplesAt(REUSE_SAMPLES, {}, map), withDump(dumpOf(ticks, { flags: 1 })));
    expect(await countsOf(capture)).toEqual(REUSE_COUNTS);
  });
});

describe("a dump", () => {
  test("can be added later, and until then is asked for", async () => {
    const capture = await open(samplesAt(REUSE_SAMPLES));
    expect(await jitFindings(capture)).toEqual(["missing-jit-dump"]);
    await capture.programFiles.addBinaries([
      fileOrFolderAt(save(dumpOf(REUSE).toBuffer(), join(scratch(), NAME))),
    ]);
    expect(await countsOf(capture)).toEqual(REUSE_COUNTS);
    expect(await jitFindings(capture)).toEqual([]);
  });

  test.each([
    ["simulated", REUSE_COUNTS],
    ["another-machine", mapOf({ "[//anon]": 6 })],
  ])("is read from its recorded path only on the machine that recorded (%#)", async (host, counts) => {
    const path = save(dumpOf(REUSE).toBuffer(), join(scratch(), NAME));
    const map = (file, origin) => mapJit(file, origin, path);
    const { capture } = await reopen(samplesAt(REUSE_SAMPLES, { clockId: true }, map), {
      ...platform,
      name: host,
    });
    expect(await countsOf(capture)).toEqual(counts);
  });

  test.each([
    [REUSE_SAMPLES, { clockId: true }, REUSE_COUNTS],
    [[0x50], {}, mapOf({ [REUSED]: 1 })],
  ])("goes into a bundle (%#)", async (offsets, settings, counts) => {
    const capture = await open(samplesAt(offsets, settings), withDump(dumpOf(REUSE)));
    const bundle = await bundleOf(capture, { maxCached: 0 });
    expect(await countsOf((await reopen(bundle.bytes)).capture)).toEqual(counts);
  });

  const whole = dumpOf(REUSE.slice(0, 2)).toBuffer();
  test.each([
    ["is cut short", whole.subarray(0, -1), { first: 1, "[//anon]": 1 }],
    ["is damaged", Buffer.concat([whole, Buffer.alloc(64)]), { first: 1, $stays: 1 }],
    ["has 1 damaged record", dumpOf([]).record(0, 0, Buffer.alloc(8)).toBuffer(), { "[//anon]": 2 }],
    ["ends within its header", whole.subarray(0, 20), { "[//anon]": 2 }],
    ["is for another architecture", dumpOf(REUSE, { machine: 62 }).toBuffer(), { "[//anon]": 2 }],
  ])("that %s gives what it can, and a finding", async (cause, bytes, counts) => {
    const capture = await open(samplesAt([0, 0x100]), withDump(bytes));
    expect(await countsOf(capture)).toEqual(mapOf(counts));
    expect(capture.health().findings).toContainEqual(
      expect.objectContaining({ id: "bad-jit-dump", message: expect.stringContaining(cause) }),
    );
  });
});

describe("SPE", () => {
  /** Each of `buffers` lists the offsets of its samples. Buffer n is written in millisecond n. */
  function speAt(buffers, settings) {
    const session = new SpeSession([Midr.NEOVERSE_N1], settings);
    mapJit(session.file.exec({ pid: PID, time: START_NS }, "node"), { pid: PID, time: START_NS + 1 });
    for (const [n, offsets] of buffers.entries()) {
      const samples = offsets.map((offset) => ({ pc: BigInt(HEAP + offset), op: "other", latency: 8 }));
      session.play({ pid: PID, time: FIRST_SAMPLE_NS + n * 1e6 }, samples);
    }
    return speCapture(session).bytes;
  }

  test("with `-k mono` is in doubt only in the buffer that was open when the code was replaced", async () => {
    const dump = dumpOf([
      [START_NS + 2, "first", 0, 0x80],
      [FIRST_SAMPLE_NS + 1e6 + 1500, "second", 0, 0x80],
    ]);
    const capture = await open(speAt([[0], [0, 0], [0, 0, 0, 0]], { clockId: true }), withDump(dump));
    expect(await countsOf(capture)).toEqual(mapOf({ first: 1, [REUSED]: 2, second: 4 }));
  });

  const GARBLED = Buffer.from("\xfb\xc1\0\0\0\x8e5m\xdc", "latin1");
  test.each([
    ["as specified", 0, "/app/a.js", Buffer.of(0xff)],
    ["shifted by an ELF header", 0x40, "/app/a.js", "/app/a.js"],
    ["with the garbled file names of Node 20", 0x40, GARBLED, GARBLED],
  ])("gets instructions, callees, and source lines %s", (_, shift, file, nextFile) => {
    const branchAndLink = (bytes) => 0x94000000 + bytes / 4;
    const dump = dumpOf([[0, "callee", 0x1000, 0x40]]).load({
      time: 0,
      name: "JS:*caller /app/a.js:6:1",
      address: HEAP,
      code: u32(NOP, branchAndLink(0x1000 - 4), branchAndLink(0x40 - 8)),
      lines: [
        [shift, 7, file],
        [shift + 8, 300, nextFile],
      ],
    });
    const args = [
      save(speAt([[0, 4, 4, 8, 8, 8, 8]])),
      "--symbols",
      ...withDump(dump).symbols,
      "--format",
      "tsv",
    ];
    const report = (key) => parseTsv(sightline(["report", ...args, "--by", key]).stdout);
    expect(report("source")).toMatchObject([
      { source: "/app/a.js:300", samples: "4" },
      { source: "/app/a.js:7", samples: "3" },
    ]);
    expect(report("instruction").map(({ asm }) => asm)).toEqual([
      "bl 0xffff8a000040",
      expect.stringMatching(/^bl 0x\w+ <callee>$/),
      "nop",
    ]);
  });
});

test("trace is followed through a dump's code as through the same code in a binary", async () => {
  const traceOf = (writeMappings) => {
    const session = new EtmSession();
    writeMappings(session.file.exec({ pid: ORDERS_PID, time: START_NS }, "orders"), {
      pid: ORDERS_PID,
      time: START_NS + 1,
    });
    session.runThreads([{ pid: ORDERS_PID, cpu: 0, chunks: loadChunks("orders") }], START_NS + EXEC_NS);
    return etmCapture(session).bytes;
  };
  const { path, bias } = loadProgram("orders");
  const { code, symbols } = loadElf(path);
  const dump = new JitDumpWriter(PID);
  for (const { name, address, size } of symbols.filter(({ isFunction }) => isFunction).toReversed()) {
    const offset = Number(address - code.address);
    dump.load({
      time: 0,
      name,
      address: BigInt(bias) + address,
      code: code.bytes.subarray(offset, offset + size),
    });
  }

  const ofBinary = await open(traceOf((file, origin) => file.mapBinary(origin, path, bias)));
  const ofDump = await open(traceOf(mapJit), withDump(dump));
  expect((await countsOf(ofBinary)).size).toBeGreaterThan(3);
  expect(await countsOf(ofDump)).toEqual(await countsOf(ofBinary));
  expect(digestRanges(await rangeRows(ofDump))).toEqual(digestRanges(await rangeRows(ofBinary)));
});
