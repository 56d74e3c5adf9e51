import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  buildEtmCase,
  functionCounts,
  instructionsOf,
  loadProgram,
  ORDERS_PID,
  SHOPD_PID,
  speCapture,
  SYMFS,
} from "../simulate/cases.ts";
import { loadElf } from "../simulate/elf.ts";
import { START_NS } from "../simulate/perf/records.ts";
import { Midr } from "../simulate/spe/models.ts";
import { FIRST_SAMPLE_NS, SpeSession } from "../simulate/spe/session.ts";
import { allSamples, countsOf, findingIds, open, placeAt } from "./support/engine.ts";
import { save, scratch } from "./support/files.ts";

const binary = (path) => readFileSync(join(SYMFS, path));
const orders = buildEtmCase("ete-orders");
const buildId = loadProgram("orders").elf.buildId.toString("hex");

async function expectWhole(symbols) {
  const capture = await open(orders.bytes, { symbols });
  expect(countsOf(await capture.summary())).toEqual(functionCounts(orders.stays));
  expect(capture.health().findings).toEqual([]);
}

/** A build-ID cache, as perf lays it out. */
function cache() {
  const root = scratch();
  const entry = `usr/${"long/".repeat(20)}orders/${buildId}`;
  save(binary("usr/bin/orders"), join(root, entry, "elf"));
  const link = join(root, ".build-id", buildId.slice(0, 2), buildId.slice(2));
  mkdirSync(dirname(link), { recursive: true });
  symlinkSync(`../../${entry}`, link);
  return root;
}

function archive(...options) {
  const path = join(scratch(), "archive");
  execFileSync("tar", ["-cf", path, ...options, "-C", cache(), ".build-id", "usr"]);
  return path;
}

describe("a binary is found by its build ID", () => {
  test("under any name", () => expectWhole([save(binary("usr/bin/orders"), join(scratch(), "a.out"))]));
  test("anywhere in a folder", () =>
    expectWhole([join(save(binary("usr/bin/orders"), join(scratch(), "x/y/renamed")), "../../..")]));
  test("in a build-ID cache", () => expectWhole([cache()]));
  test.each([["--format=gnu"], ["--format=posix"], ["--gzip"], ["--bzip2"]])(
    "in a tarball made with %s",
    (option) => expectWhole([archive(option)]),
  );
  test("though another has its path", () =>
    expectWhole([
      join(save(binary("usr/bin/shopd"), join(scratch(), "usr/bin/orders")), "../../.."),
      cache(),
    ]));
});

test("another build is refused and named", async () => {
  const capture = await open(orders.bytes, {
    symbols: [save(binary("usr/bin/shopd"), join(scratch(), "orders"))],
  });
  expect((await capture.summary()).count).toBe(0);
  expect(capture.health().findings).toMatchObject([
    { id: "build-id-mismatch", message: expect.stringContaining(buildId) },
  ]);
});

test("a damaged tarball is a finding", async () => {
  const capture = await open(orders.bytes, {
    symbols: [save(readFileSync(archive("--bzip2")).subarray(0, 2000))],
  });
  expect(await findingIds(capture)).toEqual(["bad-archive", "missing-binary"]);
});

test("binaries that come later fill in what was missing", async () => {
  const { bytes, stays } = buildEtmCase("ete-percpu");
  const capture = await open(bytes, { symbols: [], pieceBytes: 8192 });
  expect(await findingIds(capture)).toEqual(["missing-binary", "missing-binary"]);
  await capture.addBinaries([placeAt(join(SYMFS, "usr/bin/shopd"))]);
  expect((await capture.summary()).count).toBe(instructionsOf(stays.filter(({ tid }) => tid === SHOPD_PID)));
  expect([...capture.health().binaries.values()].filter(({ status }) => status === "missing")).toMatchObject([
    { path: "/usr/bin/orders", buildId },
  ]);
  await capture.addBinaries([placeAt(join(SYMFS, "usr/bin/orders"))]);
  expect(countsOf(await capture.summary({}, { stacks: true }))).toEqual(functionCounts(stays));
  expect(capture.health().gaps).toEqual([]);
});

describe("samples are named", () => {
  async function namesOf(map, pcs, symbols) {
    const session = new SpeSession([Midr.NEOVERSE_V2]);
    map(session.file, { pid: ORDERS_PID, time: START_NS });
    session.play(
      { pid: ORDERS_PID, time: FIRST_SAMPLE_NS },
      pcs.map((pc) => ({ pc, el: pc >> 63n ? 2 : 0, op: "other", latency: 1 })),
    );
    return (await allSamples(await open(speCapture(session).bytes, { symbols }))).map(
      (sample) => `${sample.function} in ${sample.binary}`,
    );
  }

  test("in a kernel that was loaded at a random address", async () => {
    const kernel = loadElf("/boot/vmlinux");
    const start = 0xffffb1c240000000n;
    const pc = start + kernel.symbol("handle_irq").address - kernel.symbol("_text").address;
    const map = (file) => file.mapKernel({ start, length: 0x2000, buildId: kernel.buildId });
    expect(await namesOf(map, [pc, start + 0x5000n], [SYMFS])).toEqual([
      "handle_irq in [kernel.kallsyms]",
      "[kernel] in [kernel]",
    ]);
  });

  test("from a debug file beside a stripped library", async () => {
    const library = loadElf("/lib/libshapes.so");
    const hidden = library.symbols.find(
      ({ name, isFunction }) => isFunction && !binary("stripped/libshapes.so").includes(name),
    );
    const map = (file, origin) => file.mapBinary(origin, "/lib/libshapes.so", 0x7000_0000);
    const [stripped, debug] = [join(SYMFS, "stripped"), join(SYMFS, "debug")];
    const pcs = [0x7000_0000n + hidden.address];
    expect(await namesOf(map, pcs, [stripped])).toEqual([
      `[libshapes.so+0x${hidden.address.toString(16)}] in libshapes.so`,
    ]);
    expect(await namesOf(map, pcs, [stripped, debug])).toEqual(await namesOf(map, pcs, [join(SYMFS, "lib")]));
    expect(await namesOf(map, pcs, [stripped, debug])).toEqual([expect.stringMatching(/^[^[]/)]);
  });

  test("by the longest match of the path, without a build ID", async () => {
    const root = scratch();
    save(binary("usr/bin/orders"), join(root, "a/old/server"));
    save(binary("usr/bin/shopd"), join(root, "z/new/server"));
    const map = (file, origin) =>
      file
        .mmap(origin, { path: "/opt/new/server (deleted)", start: 0x400000, length: 0x10000 })
        .mmap(origin, { path: "//anon", start: 0x9000, length: 0x1000 });
    const pc = BigInt(loadProgram("shopd").symbol("hash_round").start);
    expect(await namesOf(map, [pc, 0x9000n, 0x100n], [root])).toEqual([
      "hash_round in server (deleted)",
      "[//anon] in //anon",
      "[unknown] in [unknown]",
    ]);
  });
});
