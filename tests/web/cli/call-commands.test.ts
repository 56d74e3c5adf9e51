// Tests the commands about calls in an instruction trace: `calls`, `why`, `instructions`, and the reports of
// callers and coverage. The expected values come from QEMU's record of every instruction that the traced
// program ran.

import { describe, expect, test } from "vitest";
import { buildEtmCase, outermostCalls, loadRun, ORDERS_PID, SYMFS } from "../../../tools/simulator/cases.ts";
import { executedInstructions } from "../../../tools/simulator/etm/truth.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import { save } from "../support/files.ts";

const tid = ORDERS_PID;
const executed = executedInstructions(loadRun("orders"));
const percpu = buildEtmCase("ete-percpu");

describe("the command line", () => {
  const tsvOf = (command, ...args) =>
    parseTsv(
      sightline([
        command,
        save(percpu.bytes),
        "--symbols",
        SYMFS,
        "--tid",
        String(tid),
        "--format",
        "tsv",
        ...args,
      ]).stdout,
    );

  test("lists the slowest calls and explains one", () => {
    const slow = String(outermostCalls(percpu.threadSlices, tid)[23].instructions);
    expect(tsvOf("calls", "--function", "handle_request", "--slowest", "2")).toMatchObject([
      { instructions: slow },
      {},
    ]);
    expect(tsvOf("why").filter(({ blamed }) => blamed === "1")).toMatchObject([
      { function: "rebuild_prices" },
    ]);
    const { stdout } = sightline([
      "why",
      save(percpu.bytes),
      "--symbols",
      SYMFS,
      "--function",
      "handle_request",
    ]);
    expect(stdout).toMatch(
      /of the difference is `rebuild_prices`[^]*They first part at.* in lookup orders.c:36/,
    );
  });

  test("lists how a thread ended, or any part of it", () => {
    const pcsOf = (rows) => rows.map(({ pc }) => Number(pc));
    expect(pcsOf(tsvOf("instructions"))).toEqual(pcsOf(executed.slice(-40)));
    expect(pcsOf(tsvOf("instructions", "--from", "60000", "--count", "9000"))).toEqual(
      pcsOf(executed.slice(60_000, 69_000)),
    );
    expect(
      sightline(["instructions", save(percpu.bytes), "--symbols", SYMFS, "--from", "999999999"]),
    ).toMatchObject({ status: 1, stderr: expect.stringContaining("ran only") });
  });

  test("reports inclusive counts, callers and coverage", () => {
    const total = String(executed.filter(({ stack }) => stack.includes("discount")).length);
    expect(tsvOf("report", "--inclusive").find((row) => row.function === "discount")).toMatchObject({
      total,
    });
    expect(
      tsvOf("report", "--by", "caller").find((row) => row.caller === "quote" && row.callee === "discount"),
    ).toMatchObject({ instructions: total, calls: "37" });
    expect(tsvOf("report", "--by", "coverage").find((row) => row.function === "lookup")).toMatchObject({
      directions: "2",
      directions_run: "2",
    });
    expect(tsvOf("report", "--by", "file-coverage").map(({ file }) => file)).toContain("/src/orders.c");
  });
});
