// What makes large captures fast changes no result. tests/bench times it.
import { statSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { readingAhead } from "../../web/engine/decode/blocks.ts";
import { Capture } from "../../web/engine/capture.ts";
import { Pool } from "../../web/engine/decode/pool.ts";
import { fingerprintOf } from "../../web/perf/fingerprint.ts";
import { sourceOfBytes } from "../../web/perf/source.ts";
import { buildEtmCase, SHOPD_PID, SYMFS } from "../simulate/cases.ts";
import { writeCrowd, writeOneBuffer, writeTinyRecords } from "../simulate/etm/shapes.ts";
import { upTo } from "../simulate/lists.ts";
import { writeManySymbols, writeScattered } from "../simulate/spe/shapes.ts";
import { host, open, placeAt } from "./support/engine.ts";
import { scratch } from "./support/files.ts";

test.each([
  ["tiny records", (path) => writeTinyRecords(5000, path)],
  ["a crowd", (path) => writeCrowd(300, path)],
  ["one buffer", (path) => writeOneBuffer(3, path)],
  ["scattered addresses", (path) => writeScattered(20_000, path)],
  ["many symbols", (path, folder) => writeManySymbols(20_000, path, folder)],
])("all of %s is counted, and can be shared among workers", async (_, write) => {
  const folder = scratch();
  const path = join(folder, "perf.data");
  const { count } = write(path, folder);
  const pieceBytes = Math.ceil(statSync(path).size / 8);
  const capture = await Capture.open(host, placeAt(path), { pieceBytes });
  onTestFinished(() => capture.close());
  await capture.addBinaries([SYMFS, folder].map(placeAt));
  let pieces = 0;
  const { functions, threads, cpus } = await capture.summary(
    {},
    { stacks: true, onProgress: () => pieces++ },
  );
  const totals = [functions, threads, cpus].map((rows) => rows.reduce((sum, row) => sum + row.count, 0));
  expect([totals, pieces > 2, capture.health().gaps]).toEqual([[count, count, count], true, []]);
});

test("a selection has a count before its stacks are joined, which never goes back", async () => {
  const capture = await open(buildEtmCase("ete-percpu").bytes, { pieceBytes: 4096 });
  const partials = [];
  const whole = await capture.summary(
    { tids: [SHOPD_PID] },
    { stacks: true, onPartial: (partial) => partials.push(partial) },
  );
  const counts = [...partials, whole].map(({ count }) => count);
  expect([counts[0] > 0, partials[0].tree, whole.tree.total[0], counts]).toEqual([
    true,
    undefined,
    whole.count,
    counts.toSorted((a, b) => a - b),
  ]);
});

test("an urgent job goes before those that wait", async () => {
  const order = [];
  const worker = {
    start: async () => {},
    assign: async () => {},
    decode: async (job) => (order.push(job), { result: {} }),
  };
  const pool = new Pool({ startWorker: () => ({ worker, failure: new Promise(() => {}) }) }, 1);
  pool.assign({}, undefined);
  const { signal } = new AbortController();
  await Promise.all(
    ["first", "second", "urgent", "urgent too"].map((job) => pool.run(job, signal, job.startsWith("urgent"))),
  );
  expect(order).toEqual(["first", "urgent", "urgent too", "second"]);
});

test("scattered reads give the file's bytes, and those that follow them need no more", async () => {
  const file = Buffer.from(Uint32Array.from({ length: 2_500_003 }, (_, n) => n).buffer);
  const bytesOf = (extents) =>
    Buffer.concat(extents.map(({ offset, size }) => file.subarray(offset, offset + size)));
  let reads = 0;
  const gather = readingAhead(
    file.length,
    async (extents, target) => (reads++, target.set(bytesOf(extents))),
  );
  async function isRight(extents) {
    const target = Buffer.alloc(bytesOf(extents).length);
    await gather(extents, target);
    return target.equals(bytesOf(extents));
  }
  for (const step of upTo(5))
    expect(await isRight(upTo(38).map((n) => ({ offset: n * 2 ** 18 + 1000 * step, size: 1000 })))).toBe(
      true,
    );
  expect(reads).toBe(1);
  const extent = fc
    .tuple(fc.nat(file.length - 1), fc.integer({ min: 1, max: 50_000 }))
    .map(([offset, size]) => ({ offset, size: Math.min(size, file.length - offset) }));
  await fc.assert(fc.asyncProperty(fc.array(extent, { minLength: 20, maxLength: 60 }), isRight), {
    numRuns: 50,
    seed: 1,
  });
});

test("the fingerprint is FNV-1a, by its definition", async () => {
  const bytes = Uint8Array.from({ length: 5000 }, (_, n) => (n * n) % 256);
  let hash = 0xcbf29ce484222325n;
  for (const byte of Buffer.concat([Buffer.from("5000"), bytes, bytes.subarray(2500), bytes]))
    hash = BigInt.asUintN(64, (hash ^ BigInt(byte)) * 0x100000001b3n);
  expect(await fingerprintOf(sourceOfBytes(bytes))).toBe(hash.toString(16).padStart(16, "0"));
});
