// Tests `diff --fail-above`, which must pass only if the captures show that there is no regression. Its exit
// status is 3 for a regression, and 4 if the captures cannot tell.

import { describe, expect, test } from "vitest";
import { u64 } from "../../../tools/simulator/bytes.ts";
import { loadProgram, SYMFS } from "../../../tools/simulator/cases.ts";
import { buildEtmDemo } from "../../../tools/simulator/etm/demo.ts";
import { RecordType, START_NS } from "../../../tools/simulator/perf/records.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import { folderOf, readBinary, save } from "../support/files.ts";
import { PID, perfSampleFile } from "../support/perf-samples.ts";
import { repeated } from "../support/spe-samples.ts";

const [earlier, later] = [false, true].map((isRerun) => buildEtmDemo({ isRerun }).bytes);
const cut = (bytes) => bytes.subarray(0, bytes.length >> 1);
const diff = (captures, ...options) =>
  sightline(["diff", ...captures.map((bytes) => save(bytes)), ...options]);
const gate = (captures, limit, ...options) =>
  diff(captures, "--symbols", SYMFS, "--fail-above", `${limit}`, ...options);

describe("a gate on a function", () => {
  test("of a trace includes its callees", () => {
    const options = ["--function", "handle_request", "--format", "tsv"];
    const { status, stdout } = gate([earlier, later], 2, ...options);
    const rows = parseTsv(stdout);
    expect([status, rows[0].function]).toEqual([3, "insertion_sort"]);
    const inclusive = parseTsv(
      sightline(["report", save(later), "--symbols", SYMFS, "--inclusive", "--format", "tsv"]).stdout,
    );
    expect(rows.reduce((sum, { after }) => sum + Number(after), 0)).toBe(
      Number(inclusive.find((row) => row.function === "handle_request").total),
    );
  });

  test("without its binary is undecided", () => {
    const { status, stderr } = diff(
      [earlier, later],
      "--symbols-a",
      SYMFS,
      "--fail-above",
      "2",
      "--function",
      "handle_request",
    );
    expect([status, stderr]).toEqual([4, expect.stringMatching(/cannot tell[^]*shopd.* was not found/)]);
  });

  test("that never ran is a wrong input", () => {
    expect(gate([earlier, later], 2, "--function", "no_such_function").status).toBe(1);
  });
});

describe("a capture that is cut short", () => {
  test.each([
    ["can hide a regression if it is the later", [earlier, cut(later)], 4],
    ["can feign one if it is the earlier", [cut(earlier), earlier], 4],
  ])("%s", (_, captures, status) => {
    expect(gate(captures, 2).status).toBe(status);
  });

  test("is named as the reason", () => {
    expect(gate([earlier, cut(later)], 2).stderr).toMatch(
      /cannot tell whether there is a regression above 2%[^]*cut short/,
    );
  });

  test("does not put in doubt a regression that is seen in spite of it", () => {
    expect(gate([earlier, later.subarray(0, later.length - 2000)], 2).status).toBe(3);
  });
});

test("a binary that only the later run lacks can hide a regression", () => {
  const some = folderOf({ "usr/bin/orders": readBinary("usr/bin/orders") });
  expect(diff([earlier, later], "--symbols-a", SYMFS, "--symbols-b", some, "--fail-above", "2").status).toBe(
    4,
  );
});

test.each(["--symbols-a", "--symbols-b"])("two ranges of one capture share the binaries of %s", (option) => {
  const ranges = ["--time-a", "0%-50%", "--time-b", "50%-100%"];
  const { stdout } = diff([later], ...ranges, option, SYMFS, "--format", "tsv");
  expect(parseTsv(stdout).map((row) => row.function)).toContain("insertion_sort");
});

describe("ordinary samples", () => {
  const shopd = loadProgram("shopd");
  const at = (name) => shopd.symbol(name).start + 4;
  function profile(calleeSamples, lost = 0) {
    const chains = [
      ...repeated(1000, [at("handle_request"), at("main")]),
      ...repeated(calleeSamples, [at("hash_round"), at("handle_request"), at("main")]),
    ];
    const file = perfSampleFile((perfData, origin) => perfData.mapBinary(origin, shopd.path), chains);
    if (lost) file.record({ pid: PID, time: START_NS + 1e9 }, RecordType.LOST_SAMPLES, u64(lost));
    return file.toBuffer();
  }

  test("have callees too", () => {
    expect(gate([profile(1000), profile(2000)], 20, "--function", "handle_request").status).toBe(3);
  });

  test.each([
    ["too few to matter", [0, 100], 0],
    ["enough to hide a regression", [0, 900], 4],
    ["only before, where they can hide none", [900, 0], 0],
  ])("that were lost can be %s", (_, lost, status) => {
    expect(
      gate(
        lost.map((count) => profile(1000, count)),
        20,
      ).status,
    ).toBe(status);
  });
});
