// Tests the analyses of the data addresses in SPE samples (cache lines and their sharing, pages, variables,
// NUMA nodes and the heat map), the counts of operations and events, and the filters on samples.

import { describe, expect, test } from "vitest";
import { concat, u32, u64 } from "../../../tools/simulator/bytes.ts";
import { buildSpeCase, loadProgram, sharedLines } from "../../../tools/simulator/cases.ts";
import { Feature, sizedString, START_NS } from "../../../tools/simulator/perf/records.ts";
import { buildSpeDemo } from "../../../tools/simulator/spe/demo.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { allSamples, open } from "../support/engine.ts";
import {
  counters,
  countersCapture,
  load,
  otherOp,
  peerLoad,
  PID,
  repeated,
  store,
  storeThatMisses,
} from "../support/spe-samples.ts";

const HEAP = 0x7000_0000;
const demo = buildSpeDemo();
const accesses = demo.truth
  .filter((row) => row.data_va)
  .map((row) => ({ ...row, address: parseInt(row.data_va, 16) }));
const linesOf = async (bytes, options = {}) =>
  (await (await open(bytes)).query(QUERIES.cacheLines, {}, options)).lines;

function countBy(rows, keyOf) {
  const counts = new Map();
  for (const row of rows) counts.set(keyOf(row), (counts.get(keyOf(row)) ?? 0) + 1);
  return counts;
}

describe("a cache line", () => {
  test("has its variable, its sharing and its samples", async () => {
    const { bytes, truth } = buildSpeCase("spe-sharing");
    const lines = (await linesOf(bytes)).map(({ line, symbol, sharing, count }) => ({
      line: Number(line),
      symbol,
      sharing,
      samples: count,
    }));
    expect(lines).toEqual(sharedLines(truth));
  });

  test.each([
    ["one thread", [[peerLoad(HEAP), store(HEAP + 8)]], "none"],
    ["only reads", [[peerLoad(HEAP)], [peerLoad(HEAP)]], "none"],
    ["different bytes", [[store(HEAP)], [peerLoad(HEAP + 8)]], "false"],
    ["the same bytes", [[store(HEAP)], [peerLoad(HEAP)]], "true"],
    ["bytes that overlap by the opcode's width", [[store(HEAP)], [peerLoad(HEAP + 7)]], "true"],
    ["common reads beside a private write", [[load(HEAP), store(HEAP + 32)], [peerLoad(HEAP)]], "false"],
    ["an atomic that counts as a load", [[load(HEAP, { subclass: 0x06 })], [peerLoad(HEAP)]], "true"],
    ["tagged pointers", [[store(HEAP, { tag: 3 })], [peerLoad(HEAP, { tag: 9 })]], "true"],
    ["loads that all hit L1", [repeated(50, store(HEAP)), repeated(50, load(HEAP + 8))], "none"],
    ["loads that all come from DRAM", [[store(HEAP)], repeated(50, load(HEAP + 8, { source: 14 }))], "none"],
    [
      "a load whose data was snooped",
      [[store(HEAP)], [load(HEAP + 8, { source: undefined, events: 0x80_0002 })]],
      "false",
    ],
    [
      "stores that keep fetching it",
      [repeated(3, storeThatMisses(HEAP)), repeated(3, storeThatMisses(HEAP + 8))],
      "false",
    ],
    ["stores that fetch it once each", [[storeThatMisses(HEAP)], [storeThatMisses(HEAP + 8)]], "none"],
  ])("with %s is classified", async (_, threads, sharing) => {
    expect(await linesOf(countersCapture(threads))).toMatchObject([{ line: BigInt(HEAP), sharing }]);
  });

  test.each([
    ["Neoverse's other socket", Midr.NEOVERSE_V2, 13],
    ["AmpereOne's other chip", Midr.AMPERE_ONE, 5],
    ["HIP12's modified line in L3", Midr.HISILICON_HIP12, 3],
    ["HIP12's modified line in L2", Midr.HISILICON_HIP12, 17],
  ])("that comes from %s comes from a peer", async (_, midr, source) => {
    const bytes = countersCapture([[store(HEAP)], repeated(4, load(HEAP, { source }))], { midr });
    expect(await linesOf(bytes)).toMatchObject([{ sharing: "true", peerLoads: 4 }]);
  });

  test("can have 128 bytes", async () => {
    const bytes = countersCapture([[store(HEAP + 56)], [store(HEAP + 64)], [peerLoad(HEAP + 120)]]);
    expect((await linesOf(bytes)).map(({ sharing }) => sharing).sort()).toEqual(["false", "none"]);
    expect(await linesOf(bytes, { lineSize: 128 })).toMatchObject([
      { sharing: "false", threads: 3, count: 3 },
    ]);
  });

  test.each([
    ["no physical address", [undefined, undefined], [0, 0], ["none", "none"]],
    ["different pages", [0x9000, 0xa000], [0, 0], ["none", "none"]],
    ["one page", [0x9000, 0x9000], [0, 0], ["true"]],
    ["one page at two addresses", [0x9000, 0x9008], [0, 0x10008], ["false"]],
  ])("of two processes with %s", async (_, physical, offsets, expected) => {
    const bytes = countersCapture(
      [0, 1].map((n) => repeated(3, storeThatMisses(HEAP + offsets[n], { dataPa: physical[n] }))),
      { pids: [PID, 8000] },
    );
    expect((await linesOf(bytes)).map(({ sharing }) => sharing)).toEqual(expected);
  });

  test("of the kernel is one for all processes", async () => {
    const kernel = { dataVa: 0xffff_0000_1234_0000n, el: 2 };
    expect(
      await linesOf(countersCapture([[store(0, kernel)], [peerLoad(0, kernel)]], { pids: [PID, 8000] })),
    ).toMatchObject([{ sharing: "true", mapping: "[kernel]" }]);
  });

  test("that is contended shows its fields, bytes and code", async () => {
    const { bytes, truth } = buildSpeCase("spe-sharing");
    const { lines, contendedCount } = await (
      await open(bytes, { pieceBytes: 20_000 })
    ).query(QUERIES.sharing, {}, {});
    const misses = truth.filter((row) => parseInt(row.data_va, 16) === counters.symbol("stats").start + 8);
    expect(contendedCount).toBe(2);
    expect(lines[0].fields).toEqual([
      { name: "stats.hits", offset: 0, size: 8 },
      { name: "stats.misses", offset: 8, size: 8 },
    ]);
    const stores = misses.filter(({ op }) => op === "store").length;
    expect(lines[0].bytes[1].writes.slice(7, 17)).toEqual([0, ...Array(8).fill(stores), 0]);
    expect(lines[0].accesses.find(({ tid, writes }) => tid === PID + 1 && !writes)).toMatchObject({
      function: "count_miss",
      fields: ["stats.misses"],
      count: misses.length - stores,
    });
  });

  test("that is contended can list only its costliest accesses, and says how many it omits", async () => {
    const capture = await open(buildSpeCase("spe-sharing").bytes);
    const [all] = (await capture.query(QUERIES.sharing, {}, {})).lines;
    const [few] = (await capture.query(QUERIES.sharing, {}, { maxAccesses: 1 })).lines;
    expect(all.omitted).toBe(0);
    expect(all.accesses.length).toBeGreaterThan(1);
    expect(few).toEqual({ ...all, accesses: all.accesses.slice(0, 1), omitted: all.accesses.length - 1 });
  });
});

describe("the demo's memory", () => {
  test("has percentiles within 1.6% for each level", async () => {
    const { levels } = await (await open(demo.bytes)).query(QUERIES.memory, {}, {});
    expect(levels.map(({ level }) => level)).toEqual(["l1", "l2", "l3", "peer", "dram"]);
    for (const row of levels) {
      const latencies = demo.truth
        .filter(({ level }) => level === row.level)
        .map(({ latency }) => Number(latency))
        .sort((a, b) => a - b);
      expect(row.count).toBe(latencies.length);
      for (const percent of [50, 90, 99]) {
        const exact = latencies[Math.ceil((percent * latencies.length) / 100) - 1];
        expect(Math.abs(row.percentiles.total[`p${percent}`] - exact)).toBeLessThanOrEqual(
          exact < 64 ? 0 : 0.016 * exact,
        );
      }
    }
  });

  test("adds up by page, variable and mapping, however it is cut", async () => {
    const [memory, cut] = await Promise.all(
      [{}, { pieceBytes: 30_000 }].map(async (options) =>
        (await open(demo.bytes, options)).query(QUERIES.memory, {}, {}),
      ),
    );
    expect(cut).toEqual(memory);
    expect(new Map(memory.pages.map(({ page, count }) => [Number(page), count]))).toEqual(
      countBy(accesses, ({ address }) => address - (address % 4096)),
    );
    const walks = countBy(
      accesses.filter(({ events }) => parseInt(events, 16) & 0x20),
      ({ address }) => address - (address % 4096),
    );
    expect(new Map(memory.walkedPages.map(({ page, sums }) => [Number(page), sums.tlbWalks]))).toEqual(walks);
    for (const name of ["graph_nodes", "workers", "stats", "model"]) {
      const { start, end } = loadProgram("recommend").symbol(name);
      expect(memory.variables.find(({ symbol }) => symbol === name).count).toBe(
        accesses.filter(({ address }) => address >= start && address < end).length,
      );
    }
    expect(memory.mappings.map(({ kind }) => kind)).toEqual(["binary", "anonymous", "stack"]);
    expect(memory.mappings.reduce((sum, { count }) => sum + count, 0)).toBe(accesses.length);
  });

  test("has a heat map whose every cell is the filter of its ranges", async () => {
    const capture = await open(demo.bytes, { pieceBytes: 500_000 });
    const { rows, columns, counts } = await capture.query(QUERIES.heatMap, {}, {});
    const inside = ({ from, until }, value) => value >= from && value < until;
    const expected = countBy(
      accesses,
      ({ address, time }) =>
        rows.findIndex((row) => inside(row, address)) * columns.length +
        columns.findIndex((column) => inside(column, BigInt(time))),
    );
    expect(new Map([...counts.entries()].filter(([, count]) => count))).toEqual(expected);
    const at = counts.indexOf(Math.max(...counts));
    expect(
      (
        await capture.summary({
          addresses: [rows[Math.floor(at / columns.length)]],
          times: [columns[at % columns.length]],
        })
      ).count,
    ).toBe(counts[at]);
  });
});

test("recorded mappings name the heap and files", async () => {
  const prepare = (file) =>
    ["[heap]", "/var/lib/index.db"].forEach((path, n) =>
      file.mmap(
        { pid: PID, time: START_NS + 5 },
        { path, start: HEAP + 4096 * n, length: 4096, executable: false },
      ),
    );
  const { mappings } = await (
    await open(countersCapture([[load(HEAP), load(HEAP + 4096), load(HEAP + 8192)]], { prepare }))
  ).query(QUERIES.memory, {}, {});
  expect(mappings.map(({ mapping, kind }) => `${mapping} ${kind}`).sort()).toEqual([
    "[heap] heap",
    "[unknown] unknown",
    "index.db file",
  ]);
});

test("loads are local or remote by NUMA node, or without a topology by their source", async () => {
  const BLOCK = 2 ** 30;
  const threads = [
    [load(HEAP, { dataPa: 5, source: 14 }), load(HEAP, { dataPa: 65 * BLOCK, source: 13, latency: 500 })],
    [load(HEAP, { dataPa: 65 * BLOCK, latency: 9 })],
  ];
  const prepare = ({ features }) => {
    features.set(
      Feature.NUMA_TOPOLOGY,
      concat(u32(2), ...[0, 1].flatMap((node) => [u32(node), u64(0, 0), sizedString(node ? "1-3" : "0")])),
    );
    features.set(Feature.MEM_TOPOLOGY, u64(1, BLOCK, 2, 0, 1, 1, 1, 1, 66, 66, 0, 2));
  };
  const nodesOf = async (options) =>
    (await (await open(countersCapture(threads, options))).query(QUERIES.memory, {}, {})).nodes.map(
      ({ cpuNode, memoryNode, locality, count }) => [cpuNode, memoryNode, locality, count],
    );
  expect(await nodesOf({ prepare })).toEqual([
    [0, 1, "remote", 1],
    [1, 1, "local", 1],
    [0, 0, "local", 1],
  ]);
  expect(await nodesOf({})).toEqual([
    [undefined, undefined, "remote", 1],
    [undefined, undefined, "local", 2],
  ]);
});

test("operations and events are told apart", async () => {
  const samples = [
    load(HEAP, { subclass: 0x16 }),
    store(HEAP, { subclass: 0x04, events: 0x802 }),
    load(HEAP, { subclass: 0xac, events: 0x20002 }),
    otherOp({ subclass: 0x2e, events: 0x60002 }),
    otherOp({ subclass: 0x04 }),
    otherOp({ op: "branch", subclass: 0x0a, events: 0x82 }),
  ];
  const { operations, events } = await (
    await open(countersCapture([samples]))
  ).query(QUERIES.operations, {}, {});
  expect(Object.fromEntries(operations.map(({ name, count }) => [name, count]))).toEqual({
    other: 2,
    load: 2,
    store: 1,
    branch: 1,
    atomic: 1,
    "acquire-release": 1,
    simd: 2,
    float: 1,
    sve: 2,
    predicated: 2,
    gather: 1,
    indirect: 1,
    call: 1,
  });
  expect(events.map(({ name, count, possible }) => `${name} ${count}/${possible}`)).toEqual([
    "retired 6/6",
    "mispredict 1/1",
    "misaligned 1/3",
    "partial-predicate 2/2",
    "empty-predicate 1/2",
  ]);
});

describe("filters on samples", () => {
  const { bytes, truth } = buildSpeCase("spe-n1");
  const hot = loadProgram("shopd").symbol("hash_round");
  const pcOf = (row) => parseInt(row.pc, 16);
  const middle = BigInt(`0x${truth.find((row) => row.el === "0" && row.data_va).data_va}`);
  test.each([
    [{ ops: ["load", "branch"] }, ({ op }) => op === "load" || op === "branch"],
    [{ levels: ["dram", "l2"] }, ({ level }) => level === "dram" || level === "l2"],
    [{ events: ["l1-miss", "tlb-walk"] }, ({ events }) => (parseInt(events, 16) & 0x28) === 0x28],
    [{ minLatency: 100, ops: ["load"] }, ({ latency, op }) => latency >= 100 && op === "load"],
    [{ els: [2] }, ({ el }) => el === "2"],
    [{ binaries: ["shopd"] }, ({ el }) => el === "0"],
    [
      { code: [{ from: BigInt(hot.start), until: BigInt(hot.start + 8) }] },
      (row) => pcOf(row) >= hot.start && pcOf(row) < hot.start + 8,
    ],
    [
      { addresses: [{ from: middle, until: middle + 4096n }] },
      (row) =>
        row.data_va && BigInt(`0x${row.data_va}`) >= middle && BigInt(`0x${row.data_va}`) < middle + 4096n,
    ],
  ])("%o", async (filter, passes) => {
    const capture = await open(bytes, { pieceBytes: 100_000 });
    const expected = truth.filter(passes).length;
    await capture.summary();
    expect(expected).toBeGreaterThan(0);
    expect([
      (await capture.summary(filter)).count,
      (await allSamples(capture, filter)).length,
      (await capture.query(QUERIES.operations, filter, {})).count,
    ]).toEqual([expected, expected, expected]);
  });

  test("by variable and mapping, whose names must be known", async () => {
    const capture = await open(demo.bytes);
    const { start, end } = loadProgram("recommend").symbol("stats");
    expect((await capture.summary({ data: ["stats"] })).count).toBe(
      accesses.filter(({ address }) => address >= start && address < end).length,
    );
    expect((await capture.summary({ data: ["stats"], mappings: ["[stack]"] })).count).toBe(0);
    await expect(capture.summary({ data: ["stat"] })).rejects.toMatchObject({
      fix: expect.stringContaining("stats"),
    });
    await expect(capture.summary({ binaries: ["libc"] })).rejects.toMatchObject({ fix: "It has recommend." });
  });
});
