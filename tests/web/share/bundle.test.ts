// Tests bundles, the zip files that hold a capture with its binaries, sources and cached results: what goes
// in, what private data stays out, and which damage is refused. It also tests `publish`, which puts bundles
// on a static site.

import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { describe, expect, onTestFinished, test } from "vitest";
import { u32, u64 } from "../../../tools/simulator/bytes.ts";
import {
  buildEtmCase,
  functionCounts,
  loadProgram,
  PROGRAMS,
  speCapture,
  SYMFS,
} from "../../../tools/simulator/cases.ts";
import { loadElf } from "../../../tools/simulator/elf.ts";
import { PerfData } from "../../../tools/simulator/perf/perf-data.ts";
import { Feature, RecordType, sizedString } from "../../../tools/simulator/perf/records.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { SpeSession } from "../../../tools/simulator/spe/session.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { InputError } from "../../../web/base/input-error.ts";
import { listZip, findZipDataOffset, writeZip } from "../../../web/io/archives/zip.ts";
import { readRange, sourceOfBytes } from "../../../web/io/byte-source.ts";
import { openCaptureOrBundle } from "../../../web/share/bundle/read.ts";
import { Redaction } from "../../../web/share/bundle/redaction.ts";
import { planBundle } from "../../../web/share/bundle/write.ts";
import { writeStandalone } from "../../../web/share/standalone.ts";
import { sightline } from "../support/cli.ts";
import { countsByFunction, findingIds, platform, open, fileOrFolderAt } from "../support/engine.ts";
import { save, scratch } from "../support/files.ts";
import { perfSampleFile } from "../support/perf-samples.ts";

const orders = buildEtmCase("ete-orders");

async function bundleOf(capture, options = {}) {
  const plan = await planBundle(platform, capture, options);
  const parts = [];
  const changed = await plan.write(async (bytes) => {
    parts.push(Buffer.from(bytes));
  });
  return { bytes: Buffer.concat(parts), contents: plan.contents, changed };
}

async function reopen(bytes, enginePlatform = platform) {
  const opened = await openCaptureOrBundle(
    enginePlatform,
    fileOrFolderAt(save(bytes, join(scratch(), "x.sightline"))),
  );
  onTestFinished(() => opened.capture.close());
  return opened;
}

async function membersOf(bytes) {
  const source = sourceOfBytes(bytes);
  const members = new Map();
  for (const [name, entry] of await listZip(source)) {
    members.set(
      name,
      Buffer.from(await readRange(source, await findZipDataOffset(source, entry), entry.uncompressedSize)),
    );
  }
  return members;
}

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

describe("a capture with stack copies", () => {
  const SECRET = "PASSWORD=hunter2";
  const shopd = loadProgram("shopd");
  const chains = Array(50).fill([shopd.symbol("hash_round").start, shopd.symbol("main").start + 4]);
  const file = perfSampleFile((perfData, origin) => perfData.mapBinary(origin, shopd.path), chains, {
    stackCopies: true,
    samplePeriods: true,
    details: (n) => ({ period: n + 1, stack: Buffer.from(SECRET) }),
  });
  async function profileOf(capture) {
    const { functions } = await capture.summary({}, { stacks: true });
    return functions.map(({ name, count, totalPeriod }) => [name, count, totalPeriod]);
  }

  test.each([{}, { form: "pipe" }, { compression: "COMPRESSED2" }])(
    "is shared without them (%j)",
    async (layout) => {
      const original = await open(file.toBuffer(layout));
      const { bytes } = await bundleOf(original);
      const { capture } = await reopen(bytes);
      expect([bytes.includes(SECRET), capture.info.records.COMPRESSED2]).toEqual([false, undefined]);
      expect(await profileOf(capture)).toEqual([
        ["hash_round", 50, 1275],
        ["main", 0, 1275],
      ]);
      expect([capture.info.machine, await findingIds(capture)]).toEqual([
        original.info.machine,
        await findingIds(original),
      ]);
    },
  );

  test.each([
    ["cut", (bytes, at) => bytes.subarray(0, at + SECRET.length), "file-truncated"],
    [
      "damaged",
      (bytes, at) => bytes.fill(0, bytes.lastIndexOf(u32(RecordType.SAMPLE), at), at - 100),
      "file-damaged",
    ],
  ])("that is %s leaks none from there, and still says so", async (_, spoil, id) => {
    const whole = file.toBuffer();
    const { bytes } = await bundleOf(await open(spoil(whole, whole.indexOf(SECRET, whole.length >> 1))));
    expect(bytes.includes(SECRET)).toBe(false);
    expect(await findingIds((await reopen(bytes)).capture)).toContain(id);
  });

  test("stays whole in a copy for this machine", async () => {
    const { bytes } = await bundleOf(await open(file.toBuffer()), { isPrivate: true });
    expect((await membersOf(bytes)).get("capture/perf.data")).toEqual(file.toBuffer());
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

describe("an anonymous bundle", () => {
  const HOST = "build-07.corp.example";
  function recorded(path, hostName = HOST) {
    const file = new PerfData({ pmu: "cycles", options: "-- ./job --password=hunter2" });
    file.features.set(Feature.HOSTNAME, sizedString(hostName));
    return file.mmap({ pid: 1, time: 1 }, { path, start: 0x1000, length: 0x1000 });
  }

  test.each([{ form: "file" }, { form: "pipe" }, { compression: "COMPRESSED2" }])(
    "of a capture like %o has neither the host name nor the command line",
    async (layout) => {
      const original = await open(recorded("/bin/job").toBuffer(layout));
      expect(original.info.machine).toMatchObject({
        host: HOST,
        command: expect.arrayContaining(["--password=hunter2"]),
      });
      const { bytes, changed } = await bundleOf(original, { anonymous: true, note: "From build-07." });
      for (const secret of ["build-07", "corp", "hunter2"]) expect(bytes.includes(secret)).toBe(false);
      const { capture, bundle } = await reopen(bytes);
      const machine = { ...original.info.machine, host: undefined, command: [] };
      const { fingerprint, records } = original.info;
      expect(capture.info).toMatchObject({
        name: "perf.data",
        machine,
        fingerprint,
        records: { MMAP2: records.MMAP2 },
      });
      expect((await open((await membersOf(bytes)).get("capture/perf.data"))).info.machine).toEqual(machine);
      expect([bundle.note, changed]).toEqual(["From xxxxxxxx.", []]);
    },
  );

  test.each([{}, { compression: "COMPRESSED2" }, { compression: "COMPRESSED", form: "pipe" }])(
    "loses the name in paths too, and says so (%j)",
    async (layout) => {
      const capture = await open(recorded("/mnt/build-07/job").toBuffer(layout));
      const { bytes, changed } = await bundleOf(capture, { anonymous: true });
      expect([bytes.includes("build-07"), changed]).toEqual([false, ["capture/perf.data"]]);
      expect((await reopen(bytes)).capture.recording.images.at(-1).path).toBe("/mnt/xxxxxxxx/job");
    },
  );

  test("loses a short name in text, and is refused where it is in the records", async () => {
    const { bytes } = await bundleOf(await open(recorded("/bin/job", "db1").toBuffer()), {
      anonymous: true,
      note: "On db1.",
    });
    expect([bytes.includes("db1"), (await reopen(bytes)).bundle.note]).toEqual([false, "On xxx."]);
    await expect(
      bundleOf(await open(recorded("/home/db1/job", "db1").toBuffer()), { anonymous: true }),
    ).rejects.toThrow("cannot be removed from the capture's paths");
  });

  describe("with a binary that has the name", () => {
    /** Puts `content` in place of a section of `orders` that nothing here reads, and sets its flags. */
    async function withSection(hostName, content, flags) {
      const old = readFileSync(join(SYMFS, "usr/bin/orders"));
      const binary = Buffer.concat([old, content]);
      const headers = Number(old.readBigUInt64LE(40));
      const names = Number(old.readBigUInt64LE(headers + 64 * old.readUInt16LE(62) + 24));
      let at = headers;
      while (names + old.readUInt32LE(at) !== old.indexOf(".comment\0", names)) at += 64;
      binary.set(u64(flags), at + 8);
      binary.set(u64(old.length, content.length), at + 24);
      const capture = await open(orders.bytes, { symbols: [save(binary, join(scratch(), "orders"))] });
      capture.recording.machine.host = hostName;
      return bundleOf(capture, { anonymous: true });
    }
    const SHF_COMPRESSED = 0x800;
    const compressed = (text) => Buffer.concat([u64(1, text.length, 1), deflateSync(text)]);

    test("in a compressed section is refused", async () => {
      await expect(withSection(HOST, compressed("/mnt/build-07/src"), SHF_COMPRESSED)).rejects.toThrow(
        /compressed debug data of .*orders/,
      );
      expect((await withSection(HOST, compressed("/mnt/elsewhere/src"), SHF_COMPRESSED)).changed).toEqual([]);
    });

    test("is refused if that is too short to overwrite", async () => {
      await expect(withSection("db1", Buffer.from("built by ci@db1.corp"), 0)).rejects.toThrow(
        /removed from .*orders\./,
      );
    });
  });

  test("has whole words overwritten, however a file is read", async () => {
    const redaction = new Redaction((await open(recorded("/job").toBuffer())).recording);
    const text = `build-07 rebuild-07 build-071 me@${HOST})\0build-07`;
    const source = redaction.redactBinaryFile("a", sourceOfBytes(Buffer.from(text)));
    for (const size of [1, 3, 7, 100]) {
      const parts = [];
      for (let at = 0; at < source.size; at += size) parts.push(await readRange(source, at, size));
      expect(Buffer.concat(parts).toString()).toBe(
        `xxxxxxxx rebuild-07 build-071 me@${"x".repeat(HOST.length)})\0xxxxxxxx`,
      );
    }
  });

  test("decodes to what the emulator ran", async () => {
    const { bytes } = await bundleOf(await open(orders.bytes), { anonymous: true });
    expect(bytes.includes("simulated")).toBe(false);
    expect(countsByFunction(await (await reopen(bytes)).capture.summary())).toEqual(
      functionCounts(orders.threadSlices),
    );
  });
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

describe("`publish`", () => {
  const listed = (site) => JSON.parse(readFileSync(join(site, "bundles/index.json"), "utf8")).bundles;

  test("writes the page alone, and adds each capture once", () => {
    const site = join(scratch(), "a/site");
    const [monday, friday] = [
      ["monday", orders],
      ["friday", buildEtmCase("ete-percpu")],
    ].map(([day, { bytes }]) => save(bytes, join(scratch(), day, "perf.data")));
    expect(sightline(["publish", "-o", site]).status).toBe(0);
    expect([existsSync(join(site, "index.html")), listed(site)]).toEqual([true, []]);
    sightline(["publish", monday, "--symbols", SYMFS, "-o", site]);
    sightline(["publish", friday, "--symbols", SYMFS, "-o", site]);
    sightline(["publish", friday, "--symbols", SYMFS, "-o", site]);
    expect(listed(site).map(({ title }) => title)).toEqual(["monday/perf.data", "friday/perf.data"]);
    for (const { file, size } of listed(site)) expect(statSync(join(site, "bundles", file)).size).toBe(size);
  });

  test("harms no other site, and needs its folder", () => {
    const index = save("mine", join(scratch(), "index.html"));
    expect(sightline(["publish", "-o", join(index, "..")])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining("would be lost"),
    });
    expect(readFileSync(index, "utf8")).toBe("mine");
    expect(sightline(["publish", "-o", index]).stderr).toMatch(/^sightline: Cannot write/);
    expect(sightline(["publish"]).status).toBe(2);
  });
});
