// Tests the annotation of a function: the counts and latencies of each instruction, its disassembly and its
// source line, also when sources, DWARF or the binary are missing.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  buildEtmCase,
  functionCounts,
  loadProgram,
  PROGRAMS,
  SYMFS,
} from "../../../tools/simulator/cases.ts";
import { buildSpeDemo } from "../../../tools/simulator/spe/demo.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { Machine } from "../../../web/symbols/elf-format.ts";
import { cycleCountedCapture } from "../support/cycle-counts.ts";
import { open, fileOrFolderAt } from "../support/engine.ts";
import { readBinary, save, scratch } from "../support/files.ts";
import { perfSampleFile } from "../support/perf-samples.ts";
import { counters, countersCapture, otherOp } from "../support/spe-samples.ts";

const demo = buildSpeDemo();
const GRAPH = readFileSync(join(PROGRAMS, "recommend/graph.c"), "utf8");
const annotate = async (capture, name, filter = {}) =>
  (await capture.query(QUERIES.annotate, filter, { name }))[0];

describe("trace", () => {
  const { bytes, truth, threadSlices } = buildEtmCase("ete-orders");
  const program = loadProgram("orders");
  const path = truth.flatMap(({ start, end }) =>
    Array.from({ length: (end - start) / 4 }, (_, n) => start + 4 * n),
  );
  const countEach = (keys) =>
    keys.reduce((counts, key) => counts.set(key, (counts.get(key) ?? 0) + 1), new Map());
  const runs = countEach(path);
  const runtimeAddress = ({ address }) => program.bias + Number(address);

  test.each([{}, { pieceBytes: 512 }, { decoder: "opencsd" }])(
    "has the emulator's count for each instruction, branch and target, with %o",
    async (options) => {
      const capture = await open(bytes, options);
      const { instructions, lines } = await capture.query(QUERIES.hotCode, {}, {});
      expect(new Map(instructions.map((row) => [runtimeAddress(row), row.count]))).toEqual(runs);
      expect(lines.reduce((sum, { count }) => sum + count, 0)).toBe(path.length);

      const { branches, targets } = await capture.query(QUERIES.branches, {}, {});
      const taken = countEach(
        path.filter((pc, n) => program.flowAt(pc) === "conditional" && path[n + 1] !== pc + 4),
      );
      expect(
        new Map(
          branches
            .filter((row) => row.kind === "conditional" && row.taken)
            .map((row) => [runtimeAddress(row), row.taken]),
        ),
      ).toEqual(taken);
      const indirect = countEach(
        path.flatMap((pc, n) => (program.flowAt(pc).startsWith("indirect") ? [`${pc} ${path[n + 1]}`] : [])),
      );
      expect(indirect.size).toBeGreaterThan(0);
      expect(
        new Map(targets.map((row) => [`${runtimeAddress(row)} ${runtimeAddress(row.to)}`, row.count])),
      ).toEqual(indirect);
    },
  );

  test("annotates a whole function, also what never ran, and names its calls", async () => {
    const { instructions } = await annotate(await open(bytes), "handle_request");
    const { start, end } = program.symbol("handle_request");
    expect(instructions.map((row) => [runtimeAddress(row), row.count])).toEqual(
      Array.from({ length: (end - start) / 4 }, (_, n) => [start + 4 * n, runs.get(start + 4 * n) ?? 0]),
    );
    const calls = instructions.filter(({ branchKind }) => branchKind === "call");
    expect(calls.length).toBeGreaterThan(0);
    for (const { asm, target } of calls) {
      expect(asm).toBe(
        `bl 0x${target.toString(16)} <${program.functionAt(runtimeAddress({ address: target }))}>`,
      );
    }
  });

  test("is filtered by function, and refuses the filters of samples", async () => {
    const capture = await open(bytes);
    const { count, tree } = await capture.summary({ functions: ["handle_request"] }, { stacks: true });
    expect([count, tree.total[0]]).toEqual(Array(2).fill(functionCounts(threadSlices).get("handle_request")));
    expect((await capture.summary({ els: [1] })).count).toBe(0);
    await expect(capture.summary({ ops: ["load"] })).rejects.toThrow(/needs SPE/);
  });
});

test("trace with cycle counts has cycles and IPC for each block", async () => {
  const { start, end } = counters.symbol("count_hit");
  const { instructions } = await annotate(await open(cycleCountedCapture()), "count_hit");
  // The first count reaches back before the trace, and is not used.
  expect(instructions[0]).toMatchObject({
    count: 5,
    block: { cycles: expect.closeTo(48), ipc: expect.closeTo((end - start) / 4 / 12) },
  });
});

test("a sampled instruction has its latencies in parts, its levels and its walks", async () => {
  const { instructions } = await annotate(await open(demo.bytes, { pieceBytes: 200_000 }), "follow_links");
  const chase = instructions.find(({ asm }) => asm === "ldr x2, [x2]");
  const rows = demo.truth.filter(({ pc }) => pc === chase.address.toString(16));
  const parts = {
    total: (row) => +row.latency,
    issue: (row) => +row.issue_latency,
    translation: (row) => +row.translation_latency,
    execution: (row) => row.latency - row.issue_latency,
    rest: (row) => row.latency - row.issue_latency - row.translation_latency,
  };
  for (const [part, cyclesOf] of Object.entries(parts)) {
    const exact = rows.map(cyclesOf).sort((a, b) => a - b)[Math.ceil(0.9 * rows.length) - 1];
    expect(Math.abs(chase.percentiles[part].p90 / exact - 1)).toBeLessThanOrEqual(0.016);
  }
  expect(chase).toMatchObject({
    count: rows.length,
    sums: { tlbWalks: rows.filter(({ events }) => parseInt(events, 16) & 0x20).length },
  });
  expect(chase.sums.levels[5]).toBe(rows.filter(({ level }) => level === "dram").length);
});

test("a function without samples can be annotated too", async () => {
  const { count, instructions } = await annotate(await open(countersCapture([[otherOp()]])), "add_total");
  expect([count, instructions[0].address]).toEqual([0, BigInt(counters.symbol("add_total").start)]);
});

test("sampled branches have their rates and targets", async () => {
  const at = (name) => counters.symbol(name).start;
  const branch = (pc, subclass, events, target) => otherOp({ pc, op: "branch", subclass, events, target });
  const samples = [0x02, 0x42, 0xc2, 0x02]
    .map((events) => branch(at("count_hit"), 1, events))
    .concat(
      ["add_total", "add_total", "read_limit"].map((name) => branch(at("count_miss"), 2, 0x02, at(name))),
    );
  const { branches, targets } = await (
    await open(countersCapture([samples]))
  ).query(QUERIES.branches, {}, {});
  expect(branches).toMatchObject([
    { kind: "conditional", count: 4, taken: 2, mispredicts: 1 },
    { kind: "indirect", count: 3, taken: 3, targets: 2 },
  ]);
  expect(targets.map(({ to, count }) => [to.function, count])).toEqual([
    ["add_total", 2],
    ["read_limit", 1],
  ]);
});

describe("sources", () => {
  async function slowLoad(...paths) {
    const capture = await open(demo.bytes);
    await capture.programFiles.addSources(paths.map(fileOrFolderAt));
    return (await annotate(capture, "follow_links")).instructions.find(({ asm }) => asm === "ldr x2, [x2]");
  }
  const LINE = GRAPH.split("\n")[19];

  test("are not needed for file and line", async () => {
    expect(await slowLoad()).toMatchObject({
      frames: [{ file: "/src/recommend/graph.c", line: 20 }],
      source: undefined,
    });
  });

  test("are matched by the longest end of the path", async () => {
    const root = scratch();
    save("wrong\n".repeat(40), join(root, "graph.c"));
    save("wrong\n".repeat(40), join(root, "a/other/graph.c"));
    save(GRAPH, join(root, "z/checkout/recommend/graph.c"));
    expect((await slowLoad(root)).source).toBe(LINE);
  });

  test.each([
    ["recommend/graph.c", true],
    ["home/src/recommend/graph.c", true],
    ["Recommend/GRAPH.C", true],
    ["graph.c", true],
    ["payments/graph.c", false],
    ["vendor/recommend/graph.c", false],
  ])("at %s are taken for /src/recommend/graph.c: %s", async (path, isTaken) => {
    const root = scratch();
    save(GRAPH, join(root, path));
    expect((await slowLoad(root)).source).toBe(isTaken ? LINE : undefined);
  });

  test.each([
    ["CRLF", GRAPH.replaceAll("\n", "\r\n")],
    ["a byte-order mark", `\ufeff${GRAPH}`],
    ["UTF-16", Buffer.from(`\ufeff${GRAPH}`, "utf16le")],
    ["Latin-1", Buffer.from(GRAPH.replace("prefetcher", "préfetcher"), "latin1")],
  ])("keep their lines with %s", async (_, bytes) => {
    expect((await slowLoad(save(bytes, join(scratch(), "graph.c")))).source).toBe(LINE);
  });

  test("show inlined code at its own line and at its call", async () => {
    const { instructions, sources } = await annotate(await open(demo.bytes), "note_visit");
    const inlined = instructions.filter(({ frames }) => frames[0].inlined === "mix");
    expect(inlined[0].frames).toMatchObject([
      { file: expect.stringMatching(/runtime\.h$/) },
      { file: "/src/recommend/graph.c", line: 24 },
    ]);
    expect(sources[1].lines.reduce((sum, { count }) => sum + count, 0)).toBe(
      inlined.reduce((sum, { count }) => sum + count, 0),
    );
  });
});

describe("the disassembly shows, with the reason, when", () => {
  const binary = readFileSync(join(SYMFS, "usr/bin/recommend"));
  function sectionOffset(name) {
    const headers = Number(binary.readBigUInt64LE(40));
    const offsetOf = (n) => Number(binary.readBigUInt64LE(headers + 64 * n + 24));
    const at =
      binary.indexOf(`${name}\0`, offsetOf(binary.readUInt16LE(62))) - offsetOf(binary.readUInt16LE(62));
    return offsetOf(
      [...Array(binary.readUInt16LE(60)).keys()].find((n) => binary.readUInt32LE(headers + 64 * n) === at),
    );
  }
  const overwritten = (at) => Buffer.from(binary).fill(0x7e, at, at + 600);

  test.each([
    [
      "DWARF is absent",
      Buffer.from(binary.toString("latin1").replaceAll(".debug_", ".other_"), "latin1"),
      /has no DWARF/,
    ],
    ["its units are damaged", overwritten(sectionOffset(".debug_info")), /DWARF of recommend is damaged/],
    [
      "its abbreviations are damaged",
      overwritten(sectionOffset(".debug_abbrev")),
      /DWARF of recommend is damaged/,
    ],
  ])("%s", async (_, bytes, reason) => {
    const { instructions, problem } = await annotate(
      await open(demo.bytes, { symbols: [save(bytes)] }),
      "follow_links",
    );
    expect([instructions.map(({ asm }) => asm).at(-1), problem]).toEqual([
      "ret",
      expect.stringMatching(reason),
    ]);
  });
});

test("without the binary, the sampled addresses show", async () => {
  const { count, instructions, problem } = await annotate(
    await open(demo.bytes, { symbols: [] }),
    "[recommend]",
  );
  expect([count, instructions.length, problem]).toEqual([
    demo.truth.length,
    new Set(demo.truth.map(({ pc }) => pc)).size,
    expect.stringMatching(/no file for recommend/),
  ]);
});

describe("code of an architecture that is not disassembled", () => {
  const E_MACHINE_OFFSET = 18;
  const program = loadProgram("recommend");
  const { bias } = program;
  const { start } = program.symbol("follow_links");
  const mapBinary = (file, origin) => file.mapBinary(origin, "/usr/bin/recommend", bias);
  const original = perfSampleFile(mapBinary, [start + 4, start + 4]).toBuffer();

  /** Opens the capture with both its header and its binary relabelled as x86-64. */
  function openRelabelled() {
    const binary = readBinary("usr/bin/recommend");
    binary.writeUInt16LE(Machine.X86_64, E_MACHINE_OFFSET);
    const bytes = Buffer.from(original);
    bytes.write("x86_64\0", bytes.indexOf("aarch64\0"));
    return open(bytes, { symbols: [save(binary)] });
  }

  test("has the addresses with counts, and all the lines of the function", async () => {
    const whole = await annotate(await open(original), "follow_links");
    const { instructions, sources, problem } = await annotate(await openRelabelled(), "follow_links");
    expect(instructions.map(({ address, asm, count }) => [address, asm, count])).toEqual([
      [BigInt(start + 4 - bias), undefined, 2],
    ]);
    expect(sources.flatMap(({ lines }) => lines).length).toBeGreaterThan(1);
    expect(sources).toEqual(whole.sources);
    expect(problem).toMatch(/^This is x86-64 code, .* Only the addresses that have counts are listed.$/);
  });

  test("has a note for its instructions, and none for its lines", async () => {
    const capture = await openRelabelled();
    const problemsOf = async (only) => (await capture.query(QUERIES.hotCode, {}, { only })).problems;
    expect(await problemsOf("instructions")).toEqual([expect.stringMatching(/x86-64 code/)]);
    expect(await problemsOf("lines")).toEqual([]);
  });
});
