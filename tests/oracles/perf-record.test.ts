// perf records this machine, and reports on that.
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sum } from "../../web/engine/collections.ts";
import { parseTsv, sightline } from "../web/support/cli.ts";
import { scratch } from "../web/support/files.ts";

const PERF = process.env.SIGHTLINE_PERF;

const add = (counts, key, count) => counts.set(key, (counts.get(key) ?? 0) + Number(count));
/** perf gives each address without a name a row of its own. */
const keyOf = (name, binary) =>
  `${/^(0x|\[|0{16})/.test(name) ? "?" : name.replace(/@@.*/, "")} in ${binary}`;

/** A stray sample can lie anywhere, such as in a BPF program or a stub, which the two spell differently. */
const usual = (counts) => new Map([...counts].filter(([, count]) => count >= 3));

test.skipIf(!PERF).for([[[]], [["--threads"]], [["-z"]]])(
  "each function has the samples of `perf report` after `perf record -g` %j",
  ([options], { skip }) => {
    const cwd = scratch();
    const env = { HOME: cwd, DEBUGINFOD_URLS: "" };
    const perf = (...args) =>
      spawnSync(PERF, args, { cwd, env: { ...process.env, ...env }, encoding: "utf8", maxBuffer: 1 << 28 });
    execFileSync(
      "c++",
      [
        "-O1",
        "-fno-omit-frame-pointer",
        "-pthread",
        join(import.meta.dirname, "programs/busy.cpp"),
        "-o",
        "busy",
      ],
      { cwd },
    );
    const recording = perf("record", "-e", "cpu-clock", "-g", ...options, "./busy");
    skip(
      recording.status !== 0 &&
        /perf_event_paranoid|permi|not supported|perf_event_open/i.test(recording.stderr),
      "perf may not record here",
    );

    const report = perf(
      "report",
      "--stdio",
      "--no-children",
      "-g",
      "none",
      "-t",
      "\t",
      "-F",
      "sample,dso,sym",
      "--sort",
      "dso,sym",
    );
    const theirs = new Map();
    for (const [, count, binary, name] of report.stdout.matchAll(/^ *(\d+) *\t(\S+) *\t\[.\] (.*?) *$/gm))
      add(theirs, keyOf(name, binary), count);
    expect(theirs.get("spin in busy")).toBeGreaterThan(20);

    const kallsyms = join(cwd, "kallsyms");
    execFileSync("cp", ["/proc/kallsyms", kallsyms]);
    const symbols = /^0{16}/.test(readFileSync(kallsyms, "utf8").trim().split("\n").at(-1))
      ? []
      : ["--symbols", kallsyms];
    const { stdout } = sightline(
      ["report", join(cwd, "perf.data"), ...symbols, "--format", "tsv"],
      undefined,
      env,
    );
    const ours = new Map();
    for (const row of parseTsv(stdout).filter(({ samples }) => samples > 0))
      add(ours, keyOf(row.function, row.binary), row.samples);
    expect(sum([...ours.values()])).toBe(sum([...theirs.values()]));
    expect(usual(ours)).toEqual(usual(theirs));
  },
);
