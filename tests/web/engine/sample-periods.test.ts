// Checks that ordinary perf samples are weighted by their periods, and that findings (the reported problems
// of a capture) say what a profile of them lacks.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";
import { Profile } from "pprof-format";
import { describe, expect, test } from "vitest";
import { u64 } from "../../../tools/simulator/bytes.ts";
import { loadProgram, SYMFS } from "../../../tools/simulator/cases.ts";
import { RecordType, START_NS } from "../../../tools/simulator/perf/records.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import { findingIds, open } from "../support/engine.ts";
import { save, scratch } from "../support/files.ts";
import { PID, perfSampleFile } from "../support/perf-samples.ts";
import { repeated } from "../support/spe-samples.ts";

const shopd = loadProgram("shopd");
const at = (name) => shopd.symbol(name).start + 4;
const mapShopd = (file, origin) => file.mapBinary(origin, shopd.path);
const run = (command, ...args) => sightline([command, ...args, "--symbols", SYMFS]);

/**
 * At a fixed frequency, a burst of events has few samples with long periods, and a trickle has many with
 * short ones.
 */
function burstAndTrickle(burstPeriod) {
  const chains = [
    ...repeated(300, [at("hash_round"), at("main")]),
    ...repeated(2000, [at("handle_request"), at("main")]),
  ];
  const details = (n) => ({ period: n < 300 ? burstPeriod : 1 });
  return save(perfSampleFile(mapShopd, chains, { frequency: 4000, samplePeriods: true, details }).toBuffer());
}

describe("samples of different periods", () => {
  test("are ranked and shared out by period", () => {
    expect(
      parseTsv(run("report", burstAndTrickle(100), "--inclusive", "--format", "tsv").stdout),
    ).toMatchObject([
      { function: "hash_round", samples: "300", period: "30000", percent: "93.75" },
      { function: "handle_request", samples: "2000", period: "2000", percent: "6.25" },
      { function: "main", samples: "0", total: "2300", total_period: "32000" },
    ]);
    expect(
      parseTsv(run("report", burstAndTrickle(100), "--by", "thread", "--format", "tsv").stdout),
    ).toMatchObject([{ samples: "2300", period: "32000", percent: "100" }]);
  });

  test("are exported by period", () => {
    const path = burstAndTrickle(100);
    expect(run("export", path, "--format", "folded").stdout).toBe(
      "main;handle_request 2000\nmain;hash_round 30000\n",
    );
    const output = join(scratch(), "out.pb.gz");
    run("export", path, "--format", "pprof", "-o", output);
    const { sample } = Profile.decode(gunzipSync(readFileSync(output)));
    expect(sample.map(({ value }) => value.map(Number))).toEqual([
      [2000, 2000],
      [300, 30_000],
    ]);
  });

  test("are compared by period, though their numbers are the same", () => {
    const { status, stdout } = run(
      "diff",
      burstAndTrickle(100),
      burstAndTrickle(200),
      "--fail-above",
      "50",
      "--format",
      "tsv",
    );
    expect([status, parseTsv(stdout)[0]]).toMatchObject([
      3,
      { function: "hash_round", before: "30000", after: "60000" },
    ]);
  });
});

describe("a finding says", () => {
  const chains = repeated(90, at("main"));
  const origin = { pid: PID, time: START_NS + 1e6 };
  async function finding(file, id) {
    const capture = await open(file.toBuffer());
    await capture.summary({}, { stacks: true });
    return capture.health().findings.find((each) => each.id === id);
  }

  test.each([
    ["by the hardware", (file) => file.record(origin, RecordType.LOST_SAMPLES, u64(10))],
    ["from a full buffer", (file) => file.lost(origin, 10)],
    ["and counted twice", (file) => file.lost(origin, 10).record(origin, RecordType.LOST_SAMPLES, u64(10))],
  ])("that samples were lost %s", async (_, lose) => {
    expect(await finding(lose(perfSampleFile(mapShopd, chains)), "lost-samples")).toMatchObject({
      severity: "warning",
      message: expect.stringContaining("10 of 100 samples (10.0%)"),
    });
  });

  test("that stacks could not be unwound", async () => {
    const file = perfSampleFile(mapShopd, chains, { stackCopies: true, options: "--call-graph dwarf" });
    expect((await finding(file, "cannot-unwind")).message).toContain("90 samples (100.0%)");
  });

  test("nothing of stacks that the recorder has unwound, as simpleperf does", async () => {
    const file = perfSampleFile(mapShopd, [[at("hash_round"), at("main")]], { stackCopies: true });
    expect(await finding(file, "cannot-unwind")).toBeUndefined();
  });

  test("that most samples have no name", async () => {
    const withUnmapped = (count) => perfSampleFile(mapShopd, [...chains, ...repeated(count, 0x7000_0000)]);
    expect((await finding(withUnmapped(110), "mostly-unnamed")).message).toMatch(/^55\.0% .* in \[unknown\]/);
    expect(await findingIds(await open(withUnmapped(80).toBuffer()))).toEqual(["no-trace"]);
  });
});
