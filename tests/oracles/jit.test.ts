// Records `node --perf-prof` with the perf that SIGHTLINE_PERF names. Sightline reads the capture and its
// jit-PID.dump as they are, and must count what `perf report` counts after `perf inject --jit`.

import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseTsv, sightline } from "../web/support/cli.ts";
import { scratch } from "../web/support/files.ts";

const PERF = process.env.SIGHTLINE_PERF;

/** Adds up the samples of functions that have the same name. */
function totals(rows) {
  const counts = new Map();
  for (const [name, count] of rows) counts.set(name, (counts.get(name) ?? 0) + Number(count));
  return counts;
}

test.skipIf(!PERF)(
  "JIT code has the samples that it has after `perf inject --jit`",
  { timeout: 300_000 },
  ({ skip }) => {
    const cwd = scratch();
    const env = { HOME: cwd, DEBUGINFOD_URLS: "" };
    const perf = (...args) =>
      spawnSync(PERF, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 1 << 28 });
    const node = [
      process.execPath,
      "--expose-gc",
      "--perf-prof",
      join(import.meta.dirname, "programs/recompiles.js"),
    ];
    const recording = perf("record", "-N", "-e", "cpu-clock:u", "-k", "mono", ...node);
    skip(
      recording.status !== 0 && /permi|not supported|perf_event_/i.test(recording.stderr),
      "perf may not record here",
    );

    expect(perf("inject", "--jit", "-i", "perf.data", "-o", "injected.data").status).toBe(0);
    const report = perf(
      "report",
      "-i",
      "injected.data",
      "--stdio",
      "-t",
      "\t",
      "-F",
      "sample,dso,sym",
    ).stdout;
    const perfRows = [...report.matchAll(/^ *(\d+) *\tjitted-\S+ *\t\[.\] (.*?) *$/gm)];
    const expected = totals(perfRows.map(([, count, name]) => [name, count]));
    expect([...expected.keys()].filter((name) => name.includes("sum")).length).toBeGreaterThan(30);

    const { stdout } = sightline(["report", join(cwd, "perf.data"), "--format", "tsv"], undefined, env);
    const rows = parseTsv(stdout).filter(({ binary }) => /^jit-\d+\.dump$/.test(binary));
    expect(totals(rows.map((row) => [row.function, row.samples]))).toEqual(expected);
  },
);
