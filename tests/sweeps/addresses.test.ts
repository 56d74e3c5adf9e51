// Checks the memory analysis on more distinct data addresses than its tables can hold, where it keeps only
// the costliest.

import { expect, test } from "vitest";
import { upTo } from "../../tools/simulator/lists.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { open } from "../web/support/engine.ts";
import { countersCapture, load, store } from "../web/support/spe-samples.ts";

const HEAP = 0x7000_0000;

test("a costly cache line survives addresses that never repeat, in a table that says it is approximate", async () => {
  const samples = upTo(260_000).map((n) => (n % 100 ? load(HEAP + 4096 * n) : store(HEAP - 64)));
  const capture = await open(countersCapture([samples]), { pieceBytes: 1 << 20 });
  const { lines, maxMissingCycles } = await capture.query(QUERIES.cacheLines, {}, { limit: 1 });
  const { maxMissingPageCycles } = await capture.query(QUERIES.memory, {}, { parts: ["pages"], limit: 1 });
  expect(lines).toMatchObject([{ line: BigInt(HEAP - 64), count: 2600 }]);
  expect(Math.min(maxMissingCycles, maxMissingPageCycles)).toBeGreaterThan(0);
});
