// Linux perf reads the same simulated captures. SIGHTLINE_PERF names one that is built with OpenCSD.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { buildEtmCase, buildSpeCase, SYMFS } from "../simulate/cases.ts";
import { sightline } from "../web/support/cli.ts";
import { allSamples, digest, open, rangeRows } from "../web/support/engine.ts";
import { save, scratch } from "../web/support/files.ts";

const PERF = process.env.SIGHTLINE_PERF;

function perfScript(bytes, ...options) {
  const args = ["--buildid-dir", scratch(), "script", "-i", save(bytes), "--symfs", SYMFS, ...options];
  const text = execFileSync(PERF, args, {
    encoding: "utf8",
    maxBuffer: 1 << 30,
    stdio: ["ignore", "pipe", "ignore"],
  });
  return text
    .trim()
    .split("\n")
    .map((line) => line.trim().split(/\s+/));
}

describe.skipIf(!PERF)("perf", () => {
  // By address, because perf gives some of shopd's code the names of its variables.
  test.each(["ete-orders", "ete-snapshot", "etm4-per-thread"])(
    "finds the same instructions in %s",
    async (name) => {
      const { bytes } = buildEtmCase(name);
      const theirs = perfScript(bytes, "--itrace=i1i", "-F", "ip").map(([pc]) => ({
        start: parseInt(pc, 16),
        end: parseInt(pc, 16) + 4,
      }));
      const ours = (await rangeRows(await open(bytes))).map(({ start, end }) => ({ start, end }));
      expect(digest(ours)).toEqual(digest(theirs));
    },
  );

  test("reads the capture in an anonymous bundle", () => {
    const { bytes } = buildEtmCase("ete-orders");
    const bundle = join(scratch(), "a.sightline");
    sightline(["bundle", save(bytes), "--anonymous", "-o", bundle]);
    const unpacked = execFileSync("unzip", ["-p", bundle, "capture/*"]);
    const read = (...options) => [bytes, unpacked].map((own) => perfScript(own, ...options).join(" "));
    expect(read("--header-only").map((text) => /simulated|record,-e/.test(text))).toEqual([true, false]);

    const [before, after] = read("--itrace=i1000i", "-F", "ip");
    expect(after).toBe(before);
  });

  test.each(["spe-n1", "spe-mixed-cpus", "spe-switches", "spe-lossy"])(
    "finds the same threads, times and addresses in %s",
    async (name) => {
      const { bytes } = buildSpeCase(name);
      const theirs = perfScript(bytes, "--itrace=i1i", "--ns", "-F", "tid,time,ip").map(
        ([tid, time, pc]) => `${tid} ${time.replace(/\D/g, "")} ${pc}`,
      );
      const ours = (await allSamples(await open(bytes))).map(
        ({ tid, time, pc }) => `${tid} ${time} ${pc.toString(16)}`,
      );
      expect(ours.sort()).toEqual(theirs.sort());
    },
  );
});
