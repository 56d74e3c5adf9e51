// Checks that Sightline copes with workers that crash, with files that change while they are open, and with
// names in a capture that a terminal, a spreadsheet or a shell could take for commands.

import { execFileSync } from "node:child_process";
import { rmSync, truncateSync, utimesSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { buildEtmCase, buildSpeCase, totalInstructions, SYMFS } from "../../tools/simulator/cases.ts";
import { AuxFlag } from "../../tools/simulator/perf/records.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { shellQuote } from "../../web/base/shell.ts";
import { Capture } from "../../web/engine/capture.ts";
import { sightline } from "../web/support/cli.ts";
import { callsOf, platform, open, fileOrFolderAt } from "../web/support/engine.ts";
import { save } from "../web/support/files.ts";
import { captureWithTrace, ORIGIN } from "../web/support/flawed-traces.ts";

/** A WebAssembly module with one function: `(func (export "trap") unreachable)`. */
const TRAP = Buffer.from("0061736d0100000001040160000003020100070801047472617000000a05010300000b", "hex");

const BREAKDOWNS = {
  "a trap": ({ job }) => {
    const { trap } = new WebAssembly.Instance(new WebAssembly.Module(TRAP)).exports;
    Object.defineProperty(job, "request", { get: trap });
  },
  "a C++ exception": ({ job }) => {
    // The core cannot hold so many spans.
    job.spans = { ...job.spans, skip: { length: 2 ** 30 - 1 } };
  },
  "the death of its thread": ({ die }) => {
    die(new Error("out of memory"));
    return new Promise(() => {});
  },
};

/**
 * Opens a capture whose workers call `breakDown` on the piece of trace that holds `offset`, at most `times`
 * times.
 */
async function openFragile(bytes, offset, breakDown, times = Infinity) {
  const counts = { started: 0, stopped: 0, bytes: 0 };
  function startWorker(createHere, isOnlyOne) {
    const { worker } = platform.startWorker(createHere, isOnlyOne);
    let die;
    const failure = new Promise((_, reject) => {
      die = reject;
    });
    const decode = worker.decode.bind(worker);
    worker.decode = async (given, images) => {
      const job = { ...given };
      const { offset: starts, size } = job.spans;
      if (starts.some((start, n) => start <= offset && offset < start + size[n]) && times-- > 0) {
        counts.bytes = size.reduce((a, b) => a + b);
        await breakDown({ job, die });
      }
      return decode(job, images);
    };
    counts.started++;
    return { worker, failure, stop: () => counts.stopped++ };
  }
  const capture = await Capture.open({ ...platform, startWorker }, fileOrFolderAt(save(bytes)), {
    pieceBytes: 16384,
    jobs: 2,
  });
  onTestFinished(() => capture.close());
  await capture.programFiles.addBinaries([fileOrFolderAt(SYMFS)]);
  return { capture, counts };
}

describe.each(Object.entries(BREAKDOWNS))("after %s", (_, breakDown) => {
  test("a worker is replaced, its piece is a gap, and the rest goes on", async () => {
    const { bytes, truth } = buildSpeCase("spe-n1");
    const { capture, counts } = await openFragile(bytes, bytes.length / 2, breakDown);
    const { count } = await capture.summary();
    expect(count).toBe(truth.length - counts.bytes / 64);
    const { findings, account } = await capture.query(QUERIES.healthReport, {}, {});
    expect(findings).toMatchObject([{ id: "decoder-failed", extent: { count: counts.bytes } }]);
    expect(account.lost).toBe(counts.bytes);
    const list = await capture.query(QUERIES.sampleList, {}, {});
    expect(await list.rows(0, count)).toHaveLength(count);
    expect(counts).toMatchObject({ started: 4, stopped: 2 });
  });

  test("calls are still followed", async () => {
    const { bytes, threadSlices } = buildEtmCase("ete-percpu");
    const { capture } = await openFragile(bytes, bytes.length / 2, breakDown);
    const { count, tree } = await capture.summary({}, { stacks: true });
    expect([
      count > totalInstructions(threadSlices) / 2,
      count < totalInstructions(threadSlices),
      tree.total[0],
    ]).toEqual([true, true, count]);
    expect((await callsOf(capture, "handle_request")).length).toBeGreaterThan(10);
  });

  test("nothing is lost if the next worker succeeds", async () => {
    const { bytes, threadSlices } = buildEtmCase("ete-percpu");
    const { capture } = await openFragile(bytes, bytes.length / 2, breakDown, 1);
    expect([(await capture.summary()).count, capture.health().findings]).toEqual([
      totalInstructions(threadSlices),
      [],
    ]);
  });
});

test.each([
  ["has been moved or deleted", (path) => rmSync(path)],
  ["has shrunk", (path) => truncateSync(path, 100)],
  ["has changed", (path) => utimesSync(path, 1, 1)],
])("a file that %s while it is open gets a message", async (how, change) => {
  const capture = await open(buildEtmCase("ete-orders").bytes);
  change(capture.file.location.path);
  await expect(capture.summary()).rejects.toMatchObject({
    message: expect.stringContaining(how),
    fix: expect.stringContaining("open it again"),
  });
});

describe("names stay text", () => {
  const NAME = '=1+1;"\x1b[2J\n\t\u202e$(id)`id`';

  function hostile() {
    const write = ({ session, trace, buffer }) => {
      session.file
        .comm(ORIGIN, NAME)
        .mmap({ ...ORIGIN, time: 1 }, { path: `/${NAME}`, start: 0x1000, length: 4096 });
      buffer(trace, AuxFlag.TRUNCATED);
    };
    return save(captureWithTrace(write, {}, { options: `-- ${NAME}` }).bytes);
  }

  test.each([["info"], ["dump"], ["binaries"], ["report", "--by", "thread"]])(
    "in the terminal, from %s",
    (...args) => {
      const { stdout, stderr } = sightline([...args, hostile(), "--symbols", SYMFS]);
      expect(stdout).toContain("\\x1b[2J");
      expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    },
  );

  test.each([
    ["tsv", "'=1+1;\"\\x1b[2J\\x0a\\x09\\u202e$(id)`id`\t"],
    ["csv", '"\'=1+1;""\\x1b[2J\\x0a\\x09\\u202e$(id)`id`",'],
  ])("in %s", (format, cell) => {
    const { stdout } = sightline([
      "report",
      "--by",
      "thread",
      hostile(),
      "--symbols",
      SYMFS,
      "--format",
      format,
    ]);
    expect(stdout.split("\n")[1].slice(0, cell.length)).toBe(cell);
  });

  test("in a command, as bash reads it", () => {
    const words = [
      NAME,
      "",
      "~",
      "a=b",
      "{a,b}",
      "-m",
      "'\\\x07",
      ...fc.sample(fc.string({ unit: "binary" }), { seed: 1, numRuns: 100 }),
      ...fc.sample(fc.string({ unit: "binary-ascii" }), { seed: 1, numRuns: 300 }),
    ].map((word) => word.replaceAll("\0", ""));
    const command = `printf '%s\\0' ${words.map(shellQuote).join(" ")}`;
    expect(command).not.toMatch(/\p{Cc}/u);
    expect(execFileSync("bash", ["-c", command], { encoding: "utf8" }).split("\0").slice(0, -1)).toEqual(
      words,
    );
  });
});
