// Compares Sightline with real perf on the demo that perf recorded on arm64 Linux. The expected values are what
// that perf printed right after it had recorded (tools/recorded-demo/record.sh).

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { gunzipSync } from "node:zlib";
import { expect, test } from "vitest";
import { RECORDED_DEMO } from "../../../tools/simulator/paths.ts";
import { parseTsv, sightline } from "../support/cli.ts";

/** The demo as the build has written it for the page. */
const DEMO = fileURLToPath(new URL("../../../public/demos/samples", import.meta.url));

const readRecording = (name: string): Buffer => readFileSync(join(RECORDED_DEMO, "recording", name));

function runOnDemo(command: string, ...options: string[]): string {
  const { status, stdout, stderr } = sightline([
    command,
    join(DEMO, "perf.data"),
    "--symbols",
    DEMO,
    ...options,
  ]);
  expect(status, stderr).toBe(0);
  return stdout;
}

function sumByKey(pairs: [string, number][]): Map<string, number> {
  const sums = new Map<string, number>();
  for (const [key, value] of pairs) sums.set(key, (sums.get(key) ?? 0) + value);
  return sums;
}

/** Reads the periods of `cycles` from a `perf report`, which has one table for each event. */
function cyclesInPerfReport(name: string): Map<string, number> {
  const tables = readRecording(name).toString().split("# Samples:");
  const table = tables.find((text) => text.includes("of event 'cycles:u'"))!;
  const rows = [...table.matchAll(/^ *(\d+) *;(?:\[.\] )?(\S+)/gm)];
  return sumByKey(rows.map(([, period, key]) => [key, Number(period)]));
}

/**
 * Adds up the nanoseconds from each switch out to the thread's next switch in, in the listing of `perf script`.
 * They belong to the stack of the thread's last `sched:sched_switch` sample.
 */
function offCpuTimeInPerfScript(): Map<string, number> {
  const listing = gunzipSync(readRecording("perf-script.txt.gz")).toString();
  const records = listing.matchAll(/^ *(\d+) +(\d+)\.(\d{9}): +(.*)\n((?:\t.*\n)*)/gm);
  const lastStacks = new Map<string, string>();
  const switchOutTimes = new Map<string, number>();
  const waits: [string, number][] = [];
  for (const [, tid, seconds, nanoseconds, event, frames] of records) {
    const time = Number(seconds + nanoseconds);
    if (event.startsWith("sched:sched_switch")) {
      // perf prints the null return address that ends a stack as one more frame.
      const names = [...frames.matchAll(/^\s+(\w+) (\S+)$/gm)]
        .filter(([, address]) => address !== "0")
        .map(([, , name]) => name);
      lastStacks.set(tid, names.reverse().join(";"));
    } else if (event.startsWith("PERF_RECORD_SWITCH OUT")) {
      switchOutTimes.set(tid, time);
    } else if (event.startsWith("PERF_RECORD_SWITCH IN") && switchOutTimes.has(tid)) {
      waits.push([lastStacks.get(tid)!, time - switchOutTimes.get(tid)!]);
    }
  }
  return sumByKey(waits);
}

test("each function has the period that perf report gives", () => {
  const rows = parseTsv(runOnDemo("report", "--format", "tsv")).filter((row) => Number(row.period) > 0);
  const expected = cyclesInPerfReport("perf-functions.txt");
  expect([...expected.keys()]).toEqual(expect.arrayContaining(["is_stored", "fingerprint_chunk"]));
  expect(sumByKey(rows.map((row) => [row.function, Number(row.period)]))).toEqual(expected);
});

test("each source line has the period that perf report gives", () => {
  const rows = parseTsv(runOnDemo("report", "--by", "source", "--format", "tsv"));
  const lines = rows.filter(({ binary }) => binary === "dedup");
  const expected = cyclesInPerfReport("perf-lines.txt");
  expect([...expected.keys()][0]).toBe("dedup.c:54");
  expect(sumByKey(lines.map((row) => [row.source.replace("/src/", ""), Number(row.period)]))).toEqual(
    expected,
  );
});

test("each stack has the off-CPU time that the context switches in perf script add up to", () => {
  const folded = runOnDemo("export", "--format", "folded", "--event", "off-cpu");
  const stacks = [...folded.matchAll(/^(.*) (\d+)$/gm)];
  const expected = offCpuTimeInPerfScript();
  expect([...expected.keys()]).toContainEqual(
    expect.stringContaining("store_batch;lock_acquire;sleep_while_equal;el0t_64_sync;"),
  );
  expect(sumByKey(stacks.map(([, stack, time]) => [stack, Number(time)]))).toEqual(expected);
});
