// Tests bundles, the zip files that hold a capture with its binaries, sources and cached results: what goes
// in, and which damage is refused.

import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildEtmCase, functionCounts, PROGRAMS, speCapture, SYMFS } from "../../../tools/simulator/cases.ts";
import { loadElf } from "../../../tools/simulator/elf.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { SpeSession } from "../../../tools/simulator/spe/session.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { InputError } from "../../../web/base/input-error.ts";
import { writeZip } from "../../../web/io/archives/zip.ts";
import { sourceOfBytes } from "../../../web/io/byte-source.ts";
import { writeStandalone } from "../../../web/share/standalone.ts";
import { bundleOf, membersOf, reopen } from "../support/bundles.ts";
import { sightline } from "../support/cli.ts";
import { countsByFunction, findingIds, platform, open, fileOrFolderAt } from "../support/engine.ts";
import { save, scratch } from "../support/files.ts";

const orders = buildEtmCase("ete-orders");

async function repacked(bytes, change) {
  const parts = [];
  const members = [...(await membersOf(bytes))].flatMap(
    ([name, body]) => change(name, body) ?? [[name, body]],
  );
  const write = async (part) => {
    parts.push(Buffer.from(part));
  };
  await writeZip(
    members.map(([name, body]) => [name, sourceOfBytes(Buffer.from(body))]),
    write,
    () => {},
  );
  return Buffer.concat(parts);
}

test("a bundle holds only the files that the capture needs, and is as large as it said", async () => {
  const capture = await open(orders.bytes);
  await capture.programFiles.addSources([fileOrFolderAt(PROGRAMS)]);
  const { bytes, contents } = await bundleOf(capture, {
    withSources: true,
    note: "a note",
    view: "v=1&tab=flame",
  });
  expect(
    [...(await membersOf(bytes)).keys()].map((name) => name.replace(/^cache.*/, "cache")).sort(),
  ).toEqual([
    "binaries/0/orders",
    "cache",
    "capture/perf.data",
    "sightline-bundle.json",
    "sources/src/orders.c",
    "sources/src/runtime/jump.S",
    "sources/src/runtime/runtime.c",
    "sources/src/runtime/runtime.h",
  ]);
  expect(Math.abs(contents.size - bytes.length)).toBeLessThan(200);
  expect(bytes.includes(SYMFS)).toBe(false);
  expect((await reopen(bytes)).bundle).toEqual({ note: "a note", view: "v=1&tab=flame" });
  expect((await bundleOf(capture)).bytes.includes("sources/")).toBe(false);
});

test("a separate debug file goes along", async () => {
  const library = loadElf("/lib/libshapes.so");
  const stripped = readFileSync(join(SYMFS, "stripped/libshapes.so"));
  const hidden = library.symbols.find(({ name, isFunction }) => isFunction && !stripped.includes(name));
  const session = new SpeSession([Midr.NEOVERSE_V2]);
  session.file.mapBinary({ pid: 7, time: 1 }, "/lib/libshapes.so", 0x7000_0000);
  session.play({ pid: 7, time: 2e12 }, [
    { pc: 0x7000_0000n + hidden.address, el: 0, op: "other", latency: 1 },
  ]);
  const capture = await open(speCapture(session).bytes, {
    symbols: [join(SYMFS, "stripped"), join(SYMFS, "debug")],
  });
  const [expected] = (await capture.query(QUERIES.hotCode, {}, {})).instructions;
  expect(expected.frames).not.toEqual([]);
  const again = (await reopen((await bundleOf(capture)).bytes)).capture;
  expect((await again.query(QUERIES.hotCode, {}, {})).instructions).toEqual([expected]);
});

test("a refused binary stays behind, its finding does not, and the right one can still be added", async () => {
  const wrong = save(readFileSync(join(SYMFS, "usr/bin/shopd")), join(scratch(), "orders"));
  const { bytes, contents } = await bundleOf(await open(orders.bytes, { symbols: [wrong] }));
  expect(contents.binaries.count).toBe(0);
  const { capture } = await reopen(bytes);
  expect(await findingIds(capture)).toEqual(["build-id-mismatch"]);
  await capture.programFiles.addBinaries([fileOrFolderAt(SYMFS)]);
  expect(countsByFunction(await capture.summary({}, { stacks: true }))).toEqual(
    functionCounts(orders.threadSlices),
  );
  expect(await findingIds(capture)).toEqual([]);
});

describe("the cache", () => {
  async function overviewOf(bytes) {
    let workers = 0;
    const { capture } = await reopen(bytes, {
      ...platform,
      startWorker: (createHere) => {
        workers++;
        return platform.startWorker(createHere, true);
      },
    });
    const counts = countsByFunction(await capture.summary({}, { stacks: true }));
    const insights = (await capture.query(QUERIES.callInsights, {}, {})).map(({ text }) => text);
    expect(counts).toEqual(functionCounts(orders.threadSlices));
    expect(insights[0]).toContain("handle_request");
    return workers;
  }
  const isCache = (name) => name.startsWith("cache/");

  test("serves the Overview without decoding", async () => {
    expect(await overviewOf((await bundleOf(await open(orders.bytes))).bytes)).toBe(0);
  });

  test.each([
    ["of another version", (name, body) => (isCache(name) ? [["cache/other", body]] : undefined)],
    ["that is damaged", (name, body) => (isCache(name) ? [[name, body.fill(1, 100, 110)]] : undefined)],
  ])("is computed again if it is one %s", async (_, change) => {
    expect(await overviewOf(await repacked((await bundleOf(await open(orders.bytes))).bytes, change))).toBe(
      1,
    );
  });

  test("selects as the original does", async () => {
    const original = await open(buildEtmCase("ete-percpu").bytes);
    const { capture } = await reopen((await bundleOf(original)).bytes);
    const { span } = await original.summary();
    const filter = { cpus: [1, 2], times: [{ from: span.from, until: (span.from + span.until) / 2n }] };
    const expected = countsByFunction(await original.summary(filter, { stacks: true }));
    expect(expected.size).toBeGreaterThan(3);
    expect(countsByFunction(await capture.summary(filter, { stacks: true }))).toEqual(expected);
  });
});

test("a cache fits its bundle, in whichever order the binaries came", async () => {
  const capture = await open(orders.bytes);
  await capture.summary();
  await capture.programFiles.addBinaries([
    fileOrFolderAt(save(readFileSync(join(SYMFS, "usr/bin/orders")), join(scratch(), "usr/bin/orders"))),
  ]);
  const timesOf = async (opened) => {
    const { functions } = await opened.summary({}, { stacks: true });
    const times = await opened.query(QUERIES.functionTimes, {}, {});
    return functions.map(({ id, name }) => [name, times.functions.get(id)?.work]);
  };
  const expected = await timesOf(await open(orders.bytes));
  expect(await timesOf((await reopen((await bundleOf(capture)).bytes)).capture)).toEqual(expected);
});

describe("a bundle is refused if it", () => {
  const withManifest = (change) => (bytes) =>
    repacked(bytes, (name, body) => (name.endsWith(".json") ? [[name, change(body.toString())]] : undefined));
  const flipped = (text) => (bytes) => bytes.fill(0x55, bytes.indexOf(text) + 900, bytes.indexOf(text) + 901);
  test.each([
    [
      "is newer",
      withManifest((text) => text.replace('"version": 1', '"version": 2')),
      /A newer Sightline made .*version 2/,
    ],
    ["is cut short", (bytes) => bytes.subarray(0, -100), /damaged: it is cut short/],
    ["has no list of contents", withManifest(() => "{"), /list of contents/],
    ["has an oversized list", withManifest((text) => text.padEnd(17 << 20)), /larger than it can be/],
    [
      "lacks a member",
      (bytes) => repacked(bytes, (name) => (name.startsWith("bin") ? [] : undefined)),
      /lacks binaries/,
    ],
    ["has a changed capture", flipped("PERFILE2"), /capture.perf.data does not match/],
    ["has a changed binary", flipped("\x7fELF"), /orders does not match/],
  ])("%s", async (_, damage, message) => {
    const bytes = await damage((await bundleOf(await open(orders.bytes))).bytes);
    const error = await reopen(bytes)
      .then(({ capture }) => capture.summary())
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toMatch(message);
  });

  test("is too large for one HTML file", async () => {
    await expect(writeStandalone("", { contents: { size: 101e6 } })).rejects.toThrow(/at most 100 MB/);
  });
});

test("`bundle` leaves no file when it fails, and does not overwrite its input", () => {
  const folder = scratch();
  const path = save(orders.bytes, join(folder, "perf.data"));
  expect(sightline(["bundle", path, "-o", path]).status).toBe(1);
  expect(sightline(["bundle", path, "--note", "a".repeat(10_001), "-o", join(folder, "a.html")]).status).toBe(
    1,
  );
  expect(readdirSync(folder)).toEqual(["perf.data"]);
});
