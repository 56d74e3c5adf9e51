// Checks the limits of docs/limits.md that take seconds to reach. The tests of the others are in tests/web.

import { linkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { concat, u16, u32, u64 } from "../../tools/simulator/bytes.ts";
import { loadProgram } from "../../tools/simulator/cases.ts";
import { PacketWriter } from "../../tools/simulator/etm/packets.ts";
import { Capture } from "../../web/engine/capture.ts";
import { folderAt } from "../../web/io/node/files.ts";
import { encodeCache } from "../../web/share/bundle/cache.ts";
import { allPackets, countsByFunction, platform, open, fileOrFolderAt } from "../web/support/engine.ts";
import { folderOf, save, scratch } from "../web/support/files.ts";
import { captureWithTrace, traceStartingAt } from "../web/support/flawed-traces.ts";
import { extendWithHole, GIB, MIB } from "../web/support/large-inputs.ts";
import { perfSampleFile } from "../web/support/perf-samples.ts";

const TEXT = 0xffffb1c240000000n;

test("a folder lists 100,000 files, and the rest are found by path", async () => {
  const root = scratch();
  // Links are quicker to make than files, and a file system allows only so many to one file.
  for (let n = 0; n <= 100_000; n++) {
    const path = join(root, String(n));
    if (n % 1000 === 0) save("", path);
    else linkSync(join(root, String(n - 1)), path);
  }
  const folder = folderAt(root);
  const listed = new Set((await folder.list()).map((file) => folder.pathOf(file)));
  expect(listed.size).toBe(100_000);
  let unlisted = 0;
  while (listed.has(String(unlisted))) unlisted++;
  expect(await folder.find(`/${unlisted}`)).toMatchObject({ name: join(root, String(unlisted)) });
});

test("a list of symbols of 256 MiB names samples", async () => {
  const folder = folderOf({ kallsyms: `${TEXT.toString(16)} T _text\n` });
  extendWithHole(join(folder, "kallsyms"), 256 * MIB);
  const bytes = perfSampleFile((file) => file.mapKernel({ start: TEXT, length: 0x2000 }), [TEXT]).toBuffer();
  const capture = await open(bytes, { symbols: [folder] });
  expect(countsByFunction(await capture.summary())).toEqual(new Map([["_text", 1]]));
});

test("only the first GiB of the kernel's text is taken from kcore", async () => {
  const PAGE_BYTES = 4096;
  const header = concat(
    Buffer.from("\x7fELF\x02\x01\x01"),
    Buffer.alloc(9),
    u16(4, 183),
    u32(1),
    u64(0, 64, 0),
    u32(0),
    u16(64, 56, 1, 0, 0, 0),
  );
  const segment = concat(u32(1, 7), u64(PAGE_BYTES, TEXT, 0, 2 * GIB, 2 * GIB, PAGE_BYTES));
  const folder = folderOf({ kcore: concat(header, segment), kallsyms: `${TEXT.toString(16)} T _text\n` });
  extendWithHole(join(folder, "kcore"), PAGE_BYTES + 2 * GIB);

  // The first chunk has the tables of the file that is made. The code after it is zeros, so a hole can stand
  // for it.
  const codeSizes = [];
  async function writeWithHole(name, chunks) {
    let tables;
    let codeSize = 0;
    for await (const chunk of chunks) {
      if (tables) codeSize += chunk.length;
      else tables = chunk;
    }
    codeSizes.push(codeSize);
    return { ...fileOrFolderAt(extendWithHole(save(tables), tables.length + codeSize)), name };
  }
  const bytes = perfSampleFile((file) => file.mapKernel({ start: TEXT, length: 2 * GIB }), [TEXT]).toBuffer();
  const capture = await Capture.open(
    { ...platform, writeTemporaryFile: writeWithHole },
    fileOrFolderAt(save(bytes)),
    {},
  );
  onTestFinished(() => capture.close());
  await capture.programFiles.addBinaries([fileOrFolderAt(folder)]);
  await capture.summary();
  expect(codeSizes).toEqual([GIB]);
});

test.each([
  [16 * MIB - 4096, "timestamp"],
  [16 * MIB + 4096, "unsynced"],
])("the packet list shows bytes that lie %i after a sync as %s", async (distance, kind) => {
  const timestamp = new PacketWriter().timestamp(2 ** 52).view();
  const length = timestamp.length * Math.ceil((distance + 1024) / timestamp.length);
  const start = traceStartingAt(loadProgram("orders").symbol("main").start).view();
  const { bytes } = captureWithTrace(({ buffer }) => buffer(concat(start, Buffer.alloc(length, timestamp))));
  const from = bytes.indexOf(start) + distance;
  const packets = await allPackets(await open(bytes), { from, until: from + 100 });
  expect(new Set(packets.map((packet) => packet.kind))).toEqual(new Set([kind]));
});

test.each([
  [127 * MIB, "string"],
  [128 * MIB, "undefined"],
])("a cache with a name of %i characters is encoded as %s", (length, type) => {
  const recording = { auxSegments: [], sampleSegments: [], waits: { record: [] }, mappings: [] };
  const summary = { functions: [{ name: "n".repeat(length) }], threads: [] };
  expect(typeof encodeCache({ recording, summary })).toBe(type);
});
