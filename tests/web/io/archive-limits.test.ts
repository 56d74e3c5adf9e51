// Checks the limits of docs/limits.md on tar and zip archives: their unpacked size, nesting, links and
// headers.

import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { concat, u16, u32 } from "../../../tools/simulator/bytes.ts";
import { loadProgram } from "../../../tools/simulator/cases.ts";
import { upTo } from "../../../tools/simulator/lists.ts";
import { loadWasmCore } from "../../../web/core/module.ts";
import { Capture } from "../../../web/engine/capture.ts";
import { findCapture } from "../../../web/importers/find-capture.ts";
import { Unpacking } from "../../../web/io/archives/archives.ts";
import { findingIds, platform, open, fileOrFolderAt } from "../support/engine.ts";
import { folderOf, readBinary, save, scratch } from "../support/files.ts";
import { extendWithHole, MIB, tarMember, tarNumber, tarOf } from "../support/large-inputs.ts";
import { perfSampleFile } from "../support/perf-samples.ts";

const orders = loadProgram("orders");
const ORDERS = readBinary(orders.path);
const CAPTURE = perfSampleFile(
  (file, origin) => file.mapBinary(origin, orders.path, orders.bias),
  [orders.symbol("main").start],
).toBuffer();

const saveArchive = (bytes) => save(bytes, join(scratch(), "given.tar"));

async function findingsWith(path) {
  const ids = await findingIds(await open(CAPTURE, { symbols: [path] }));
  return ids.filter((id) => id !== "no-trace").sort();
}

/** GNU's header for a file that is one hole. */
const holeOf = (size) => tarMember("hole", "", { type: "S", fields: { 483: tarNumber(size) } });

describe("what an archive unpacks to", () => {
  // tests/oracles/packing.test.ts has a real archive beyond the first of these.
  test.each([
    [1000, 1e9],
    [5e6, 5e9],
    [1e9, 200e9],
  ])("is limited for one of %i bytes to %i", async (size, limit) => {
    const chunk = new Uint8Array(1e8);
    async function* zeros() {
      for (let done = 0; done < limit; done += chunk.length) yield chunk;
      yield new Uint8Array(1);
    }
    let unpacked = 0;
    async function unpack() {
      for await (const { length } of new Unpacking({ name: "a.tar", size }).withinLimit(zeros())) {
        unpacked += length;
      }
    }
    await expect(unpack()).rejects.toThrow("a.tar unpacks to more than");
    expect(unpacked).toBe(limit);
  });

  test("includes what the archives inside it unpack to", async () => {
    async function writeAsHole(name, chunks) {
      let size = 0;
      for await (const chunk of chunks) size += chunk.length;
      return { ...fileOrFolderAt(extendWithHole(save(""), size)), name };
    }
    const capture = await Capture.open(
      { ...platform, writeTemporaryFile: writeAsHole },
      fileOrFolderAt(save(CAPTURE)),
      {},
    );
    onTestFinished(() => capture.close());
    const inner = tarOf(holeOf(0.6e9));
    await capture.programFiles.addBinaries([
      fileOrFolderAt(saveArchive(tarOf(tarMember("a.tar", inner), tarMember("b.tar", inner)))),
    ]);
    await capture.summary();
    expect(capture.health().findings.filter(({ id }) => id === "bad-archive")).toMatchObject([
      { message: expect.stringMatching(/given.tar unpacks to more than 1\S* GB/) },
    ]);
  });
});

describe("archives inside each other", () => {
  function nested(depth, name, bytes) {
    if (depth === 1) return tarOf(tarMember(name, bytes));
    return tarOf(tarMember(`level-${depth}.tar`, nested(depth - 1, name, bytes)));
  }
  const DEPTHS = [
    [3, []],
    [4, ["missing-binary"]],
  ];

  test.each(DEPTHS)("%i deep around a binary give the findings %j", async (depth, ids) => {
    expect(await findingsWith(saveArchive(nested(depth, "orders", ORDERS)))).toEqual(ids);
  });

  test.each(DEPTHS)("%i deep in a folder give the findings %j", async (depth, ids) => {
    expect(await findingsWith(folderOf({ "a.tar": nested(depth, "orders", ORDERS) }))).toEqual(ids);
  });

  test.each([
    [3, "perf.data"],
    [4, undefined],
  ])("%i deep around a capture give %s", async (depth, name) => {
    const archive = fileOrFolderAt(saveArchive(nested(depth, "perf.data", CAPTURE)));
    const found = await findCapture(platform, await loadWasmCore(platform.module), archive);
    expect(found?.capture.name).toBe(name);
  });
});

test.each([
  [19, []],
  [20, ["missing-binary"]],
])("a folder with %i archives less deep than the binary's gives the findings %j", async (count, ids) => {
  const others = upTo(count).map((n) => [`other-${n}.tar`, tarOf(tarMember("notes", "text"))]);
  const folder = folderOf({
    "below/a.tar": tarOf(tarMember("orders", ORDERS)),
    ...Object.fromEntries(others),
  });
  expect(await findingsWith(folder)).toEqual(ids);
});

test.each([
  [32, []],
  [33, ["missing-binary"]],
])("%i symbolic links in a row in an archive give the findings %j", async (count, ids) => {
  // Under another name and without a build ID in the capture, only the links lead to the binary.
  const mapCode = (file, origin) =>
    file.mmap(origin, { path: "/link-0", start: orders.bias, length: 0x10000 });
  const bytes = perfSampleFile(mapCode, [orders.symbol("main").start]).toBuffer();
  const links = upTo(count).map((n) =>
    tarMember(`link-${n}`, "", { type: "2", fields: { 157: `link-${n + 1}` } }),
  );
  const symbols = [saveArchive(tarOf(...links, tarMember(`link-${count}`, ORDERS)))];
  const found = await findingIds(await open(bytes, { symbols }));
  expect(found.filter((id) => id === "missing-binary")).toEqual(ids);
});

describe("a tar header", () => {
  /** A record of a POSIX extended header begins with its own length, which has a fixed width here. */
  const record = (text) => `${String(text.length + 9).padStart(7, "0")} ${text}\n`;

  /** Each makes an empty file whose header takes so many bytes. */
  const HEADERS = {
    "a long name": (size) =>
      concat(tarMember("@LongLink", "n".repeat(size), { type: "L" }), tarMember("n", "")),
    "an extended header": (size) =>
      concat(
        tarMember("PaxHeader", record("comment=".padEnd(size - 9, "c")), { type: "x" }),
        tarMember("n", ""),
      ),
    "GNU's sparse map": (size) => {
      const FIRST_CONTINUES_AT = 482;
      const CONTINUES_AT = 504;
      const blocks = Buffer.alloc(size);
      for (let block = 0; block + 512 < size; block += 512) blocks[block + CONTINUES_AT] = 1;
      const fields = { [FIRST_CONTINUES_AT]: "\x01", 483: tarNumber(0) };
      return concat(tarMember("n", "", { type: "S", fields }), blocks);
    },
    "a POSIX sparse map": (size) => {
      const keys = record("GNU.sparse.major=1") + record("GNU.sparse.realsize=0");
      const entry = `${"0".repeat(255)}\n`.repeat(2);
      const count = size / entry.length - 1;
      const map = `${String(count).padStart(entry.length - 1, "0")}\n${entry.repeat(count)}`;
      return concat(tarMember("PaxHeader", keys, { type: "x" }), tarMember("n", map));
    },
  };

  describe.each(Object.entries(HEADERS))("that is %s", (_, memberOf) => {
    test("of 1 MiB is read", async () => {
      expect(await findingsWith(saveArchive(tarOf(memberOf(MIB), tarMember("orders", ORDERS))))).toEqual([]);
    });

    test("of more is damage, and the files before it are kept", async () => {
      const archive = tarOf(tarMember("orders", ORDERS), memberOf(MIB + 512));
      expect(await findingsWith(saveArchive(archive))).toEqual(["bad-archive"]);
    });
  });
});

test.each([
  [64 * MIB, []],
  [64 * MIB + 1, ["bad-archive", "missing-binary"]],
])("a zip with a directory of %i bytes gives the findings %j", async (size, ids) => {
  const name = Buffer.from("orders");
  const shared = concat(u16(20, 0, 0, 0, 0), u32(0, ORDERS.length, ORDERS.length), u16(name.length, 0));
  const member = concat(Buffer.from("PK\x03\x04"), shared, name, ORDERS);
  const entry = concat(Buffer.from("PK\x01\x02"), u16(20), shared, u16(0, 0, 0), u32(0, 0), name);
  const end = concat(Buffer.from("PK\x05\x06"), u16(0, 0, 1, 1), u32(size, member.length), u16(0));
  const path = extendWithHole(save(concat(member, entry), join(scratch(), "a.zip")), member.length + size);
  appendFileSync(path, end);
  expect(await findingsWith(path)).toEqual(ids);
});
