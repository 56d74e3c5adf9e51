// Checks which SPE samples count as the program's work and which are blamed for its latency. An operation
// that only waits for another, or that never retires, must not be blamed.

import { describe, expect, test } from "vitest";
import { SYMFS } from "../../../tools/simulator/cases.ts";
import { upTo } from "../../../tools/simulator/lists.ts";
import { unretired, waitingFor } from "../../../tools/simulator/spe/costs.ts";
import { SpeEvent } from "../../../tools/simulator/spe/sample.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import { allSamples, findingIds, open } from "../support/engine.ts";
import { save } from "../support/files.ts";
import { counters, countersCapture, load, otherOp, repeated } from "../support/spe-samples.ts";

const HEAP = 0x7000_0000;
const run = (command, bytes, ...options) =>
  sightline([command, save(bytes), "--symbols", SYMFS, ...options]).stdout;
const table = (command, bytes, ...options) => parseTsv(run(command, bytes, "--format", "tsv", ...options));
const miss = load(HEAP, { source: 14, latency: 302, issueLatency: 2 });

describe("operations that wait for a slow load", () => {
  const dependent = waitingFor(otherOp({ latency: 2, issueLatency: 1 }), 300);
  const bytes = countersCapture([repeated(800, dependent), repeated(20, miss)]);

  test.each(["function", "source", "instruction", "thread", "cpu"])("rank behind it by %s", (by) => {
    const rows = table("report", bytes, "--by", by);
    expect(rows.map((row) => [row.samples, row.execution_latency, row.latency])).toEqual([
      ["20", String(20 * 300), String(20 * 302)],
      ["800", "800", String(800 * 302)],
    ]);
  });

  test("do not hide it from the insights", async () => {
    expect((await (await open(bytes)).query(QUERIES.diagnose, {}, {})).insights).toMatchObject([
      { kind: "dram", share: 6000 / 6800, evidence: { function: "count_hit" } },
    ]);
  });

  test("leave the older columns where they were", () => {
    expect(Object.keys(table("report", bytes)[0]).join(" ")).toBe(
      "function binary samples percent latency latency_percent mean_latency loads stores branches waits_for " +
        "execution_latency execution_percent mean_execution",
    );
  });
});

describe("operations that did not retire", () => {
  const bytes = countersCapture([[...repeated(300, otherOp()), ...repeated(110, unretired(miss))]]);

  test("are counted apart, and blamed for nothing", async () => {
    expect(table("report", bytes)).toMatchObject([
      { function: "count_miss", samples: "300", percent: "100", speculative: "0" },
      { function: "count_hit", samples: "0", execution_latency: "0", speculative: "110" },
    ]);
    const capture = await open(bytes);
    expect((await capture.query(QUERIES.diagnose, {}, {})).insights).toEqual([]);
    expect((await capture.query(QUERIES.memory, {}, {})).levels).toEqual([]);
    expect(await findingIds(capture)).toEqual(["spe-speculative"]);
  });

  test("can be selected, and are listed with the others", () => {
    expect(table("report", bytes, "--event", "speculative")).toMatchObject([
      { function: "count_hit", samples: "110" },
    ]);
    expect(table("samples", bytes)).toHaveLength(410);
    expect(JSON.parse(run("info", bytes, "--format", "json"))).toMatchObject({
      samples: 410,
      speculative_samples: 110,
    });
  });

  test.each([undefined, 100, 1000])("may lack their PC, with pieces of %s bytes", async (pieceBytes) => {
    const withoutPc = unretired(otherOp({ omitsPc: true }));
    const capture = await open(
      countersCapture([upTo(100).flatMap((n) => [...repeated(n % 3, withoutPc), otherOp()])]),
      {
        pieceBytes,
      },
    );
    expect(await capture.summary()).toMatchObject({ count: 100, speculative: 99 });
    expect((await allSamples(capture)).filter(({ pc }) => pc === undefined)).toHaveLength(99);
    expect(await findingIds(capture)).toEqual(["spe-speculative"]);
  });
});

test("a record that retired and has no PC is damage", async () => {
  const capture = await open(countersCapture([[otherOp(), otherOp({ omitsPc: true }), otherOp()]]));
  expect(await findingIds(capture)).toEqual(["corrupt-trace"]);
});

describe("a profile for BOLT", () => {
  const [from, to] = ["count_hit", "add_total"].map((name) => counters.symbol(name).start);
  const branch = (subclass, events) => otherOp({ op: "branch", pc: from, target: to, subclass, events });
  const edgesOf = (samples) => run("export", countersCapture([samples]), "--format", "bolt").match(/^B .*/gm);
  const { RETIRED, NOT_TAKEN } = SpeEvent;
  const edge = (count) => [`B ${from.toString(16)} ${to.toString(16)} ${count} 0`];

  test("lacks branches that did not retire", () => {
    expect(edgesOf([...repeated(3, branch(1, RETIRED)), ...repeated(40, branch(1, 0))])).toEqual(edge(3));
  });

  test("takes every unconditional branch, though the core flags some as not taken", () => {
    expect(
      edgesOf([...repeated(20, branch(0, RETIRED)), ...repeated(80, branch(0, RETIRED | NOT_TAKEN))]),
    ).toEqual(edge(100));
  });
});
