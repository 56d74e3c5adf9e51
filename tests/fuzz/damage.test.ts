// Overwrites random bytes of captures, binaries and bundles. Sightline must show what it can still read, or
// refuse the file with an InputError. SIGHTLINE_DAMAGE_ROUNDS sets the number of damaged copies of each file.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { buildEtmCase, buildSpeCase, functionCounts, SYMFS } from "../../tools/simulator/cases.ts";
import { Random } from "../../tools/simulator/random.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { InputError } from "../../web/base/input-error.ts";
import { openCaptureOrBundle } from "../../web/share/bundle/read.ts";
import { sightline } from "../web/support/cli.ts";
import { countsByFunction, platform, open, fileOrFolderAt } from "../web/support/engine.ts";
import { save, scratch } from "../web/support/files.ts";

const ROUNDS = Number(process.env.SIGHTLINE_DAMAGE_ROUNDS ?? 21);
/** The header and the first records, and the last sections, are where a byte does the most harm. */
const EDGE_BYTES = 2500;

function damaged(whole, seed) {
  const random = new Random(seed);
  const bytes = Buffer.from(whole);
  const edge = Math.min(EDGE_BYTES, bytes.length);
  const randomOffset = () =>
    random.pick([
      random.between(8, edge),
      random.between(8, bytes.length),
      bytes.length - random.between(1, edge),
    ]);
  if (seed % 5 === 0) return bytes.subarray(0, randomOffset());
  for (let count = random.between(1, 12); count > 0; count--) {
    const at = randomOffset();
    bytes.fill(
      random.pick([0, 0xff, random.between(0, 256)]),
      at,
      Math.min(bytes.length, at + random.pick([1, 1, 4, 8])),
    );
  }
  return bytes;
}

async function followCalls(capture, { functions }) {
  const { slowest } = await capture.query(QUERIES.durationHistogram, {}, { name: functions[0].name });
  const call = slowest.find(({ instructions }) => instructions);
  if (call) await capture.query(QUERIES.explain, {}, { call });
  await capture.query(QUERIES.listing, {}, { position: -1, before: 500, after: 1 });
}

/**
 * Runs many queries on a damaged capture. Returns the instructions or samples that it has, or 0 if it is
 * refused.
 */
async function survive(bytes, options, seed) {
  try {
    const capture = await open(bytes, options);
    const summary = await capture.summary({}, { stacks: true });
    expect(
      summary.threads.reduce((sum, { count }) => sum + count, 0),
      `seed ${seed}`,
    ).toBe(summary.count);
    expect(summary.tree?.total[0] ?? summary.count, `seed ${seed}`).toBe(summary.count);
    const { account } = await capture.query(QUERIES.healthReport, {}, {});
    expect(Math.min(...Object.values(account)), `seed ${seed}`).toBeGreaterThanOrEqual(0);
    await capture.query(QUERIES.packets, {}, { offset: (seed * 7919) % bytes.length, before: 50, after: 50 });
    if (!summary.count) expect(capture.health().findings, `seed ${seed}`).not.toEqual([]);
    if (summary.count && seed % 3 === 0) {
      const queries =
        summary.unit === "samples"
          ? [
              QUERIES.hotCode,
              QUERIES.branches,
              QUERIES.memory,
              QUERIES.heatMap,
              QUERIES.sharing,
              QUERIES.diagnose,
            ]
          : [
              QUERIES.hotCode,
              QUERIES.branches,
              QUERIES.coverage,
              QUERIES.callInsights,
              QUERIES.chartPlan,
              QUERIES.functionTimes,
            ];
      for (const query of queries) await capture.query(query, {}, {});
      await capture.query(QUERIES.annotate, {}, { name: summary.functions[0].name });
      if (summary.unit === "instructions") await followCalls(capture, summary);
    }
    capture.close();
    return summary.count;
  } catch (error) {
    if (error instanceof InputError) return 0;
    throw new Error(`seed ${seed}`, { cause: error });
  }
}

test.each([
  "ete-orders",
  "ete-zstd",
  "ete-pipe",
  "ete-snapshot",
  "etm4-legacy-v0",
  "etm4-per-thread-overlap",
  "etm4-zero-timestamps",
  "ete-killed",
  "spe-every-packet",
  "spe-lossy",
  "spe-switches",
  "spe-zstd",
])("damage to %s", async (name) => {
  const { bytes } = (name.startsWith("spe") ? buildSpeCase : buildEtmCase)(name);
  let decoded = 0;
  for (let seed = 1; seed <= ROUNDS; seed++) {
    const options = { pieceBytes: seed % 2 ? 8192 : undefined, decoder: seed % 7 ? "auto" : "opencsd" };
    if (await survive(damaged(bytes, seed), options, seed)) decoded++;
  }
  expect(decoded).toBeGreaterThan(ROUNDS / 4);
});

test("damage to a binary", async () => {
  const { bytes } = buildEtmCase("ete-orders");
  const binary = readFileSync(join(SYMFS, "usr/bin/orders"));
  let decoded = 0;
  for (let seed = 1; seed <= ROUNDS; seed++) {
    if (await survive(bytes, { symbols: [save(damaged(binary, seed), join(scratch(), "orders"))] }, seed)) {
      decoded++;
    }
  }
  expect(decoded).toBeGreaterThan(ROUNDS / 4);
});

test("a damaged bundle is refused, or gives the right result", async () => {
  const { bytes, threadSlices } = buildEtmCase("ete-orders");
  const path = join(scratch(), "whole.sightline");
  sightline(["bundle", save(bytes), "--symbols", SYMFS, "-o", path]);
  const outcomes = new Set();
  for (let seed = 0; seed < 4 * ROUNDS; seed++) {
    let capture;
    try {
      ({ capture } = await openCaptureOrBundle(
        platform,
        fileOrFolderAt(save(damaged(readFileSync(path), seed), `${path}.damaged`)),
      ));
      for (const stacks of [true, false]) {
        expect(countsByFunction(await capture.summary({}, { stacks })), `seed ${seed}`).toEqual(
          functionCounts(threadSlices),
        );
      }
      outcomes.add("right");
    } catch (error) {
      if (!(error instanceof InputError)) throw error;
      outcomes.add("refused");
    } finally {
      capture?.close();
    }
  }
  expect(outcomes.size).toBe(2);
});
