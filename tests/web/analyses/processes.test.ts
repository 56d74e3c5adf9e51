// `report --by process` has one row for each PID, with the name of its command.

import { describe, expect, test } from "vitest";
import { buildEtmCase, totalInstructions, SYMFS } from "../../../tools/simulator/cases.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import { save } from "../support/files.ts";
import { countersCapture, otherOp, PID, repeated } from "../support/spe-samples.ts";

const LIBRARY = new URL("../../../dist/node/library.js", import.meta.url).href;
const OTHER_PID = 8100;

/** Two threads of one process have 3 and 4 samples of 8 cycles, and another process has 5 of 20 cycles. */
const twoProcesses = () =>
  save(
    countersCapture([repeated(3, otherOp()), repeated(4, otherOp()), repeated(5, otherOp({ latency: 20 }))], {
      pids: [undefined, undefined, OTHER_PID],
    }),
  );

function reportByProcess(path, ...options) {
  const { stdout } = sightline([
    "report",
    path,
    "--by",
    "process",
    "--symbols",
    SYMFS,
    "--format",
    "tsv",
    ...options,
  ]);
  return parseTsv(stdout);
}

describe("the report by process", () => {
  test("adds up the threads of each process, and ranks by latency", () => {
    expect(reportByProcess(twoProcesses())).toMatchObject([
      { process: "counters", pid: String(OTHER_PID), samples: "5", latency: "100" },
      { process: "counters", pid: String(PID), samples: "7", latency: "56" },
    ]);
  });

  test("names a process whose main thread is not selected", () => {
    expect(reportByProcess(twoProcesses(), "--tid", String(PID + 1))).toMatchObject([
      { process: "counters", pid: String(PID), samples: "4", percent: "100" },
    ]);
  });

  test("counts the instructions of a trace", () => {
    const { bytes, threadSlices } = buildEtmCase("ete-percpu");
    const rows = reportByProcess(save(bytes));
    const pids = [...new Set(threadSlices.map(({ pid }) => pid))];
    expect(pids.length).toBeGreaterThan(1);
    expect(Object.fromEntries(rows.map(({ pid, instructions }) => [pid, Number(instructions)]))).toEqual(
      Object.fromEntries(
        pids.map((pid) => [pid, totalInstructions(threadSlices.filter((slice) => slice.pid === pid))]),
      ),
    );
  });

  test("is in the library", async () => {
    const { open } = await import(LIBRARY);
    const capture = await open(twoProcesses(), { symbols: [SYMFS] });
    const rows = await capture.report("process");
    capture.close();
    expect(rows).toMatchObject([
      { process: "counters", pid: OTHER_PID, samples: 5 },
      { process: "counters", pid: PID, samples: 7 },
    ]);
  });
});
