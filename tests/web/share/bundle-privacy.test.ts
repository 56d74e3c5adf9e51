// Tests that private data stays out of a bundle, the zip file in which a capture is shared: the copies of
// stack memory always, and the host name and the command line if the bundle is anonymous.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { deflateSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { u32, u64 } from "../../../tools/simulator/bytes.ts";
import { buildEtmCase, functionCounts, loadProgram, SYMFS } from "../../../tools/simulator/cases.ts";
import { PerfData } from "../../../tools/simulator/perf/perf-data.ts";
import { Feature, RecordType, sizedString } from "../../../tools/simulator/perf/records.ts";
import { readRange, sourceOfBytes } from "../../../web/io/byte-source.ts";
import { Redaction } from "../../../web/share/bundle/redaction.ts";
import { bundleOf, membersOf, reopen } from "../support/bundles.ts";
import { countsByFunction, findingIds, open } from "../support/engine.ts";
import { save, scratch } from "../support/files.ts";
import { perfSampleFile } from "../support/perf-samples.ts";

const orders = buildEtmCase("ete-orders");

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
