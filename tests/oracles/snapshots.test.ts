// Decodes the trace snapshots in OpenCSD's source, which come from Arm's boards and models, and compares the
// executed ranges with those of OpenCSD's trc_pkt_lister. SIGHTLINE_OPENCSD names the source, and
// SIGHTLINE_LISTER that program.

import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { getOrAdd } from "../../web/base/collections.ts";
import { parseTsv, sightline } from "../web/support/cli.ts";
import { scratch } from "../web/support/files.ts";

const ROOT = join(process.env.SIGHTLINE_OPENCSD, "decoder/tests");
const SNAPSHOTS = ["snapshots", "snapshots-ete"].flatMap((top) =>
  readdirSync(join(ROOT, top)).map((name) => [name, join(ROOT, top, name)]),
);
/** These snapshots have no instructions, or lack the code of all of them. */
const EMPTY = ["a55-test-tpiu", "init-short-addr", "juno-uname-001", "event_test", "tme_tcancel"];
/** The two decoders differ slightly on these snapshots. docs/inputs.md has the reasons. */
const DIFFERENT = ["juno-ret-stck", "ete_ip"];

/** Returns for each trace source the start and end addresses of what it ran, with adjacent ranges joined. */
function pathsOf(ranges) {
  const paths = new Map();
  for (const [source, start, end] of ranges.filter(([, from, until]) => from !== until)) {
    const bounds = getOrAdd(paths, source, () => []);
    if (bounds.at(-1) === start) bounds[bounds.length - 1] = end;
    else bounds.push(start, end);
  }
  return [...paths.values()].sort((a, b) => a.length - b.length || a.join().localeCompare(b.join()));
}

function theirs(folder) {
  const traces = readFileSync(join(folder, "trace.ini"), "utf8");
  const ranges = [...traces.matchAll(/^name=(\S+)/gm)].flatMap(([, buffer]) => {
    const args = ["-ss_dir", folder, "-src_name", buffer, "-decode_only", "-src_addr_n", "-logstdout"];
    if (traces.includes("dstream")) args.push("-dstream_format");
    const { stdout } = spawnSync(process.env.SIGHTLINE_LISTER, args, {
      cwd: scratch(),
      encoding: "latin1",
      maxBuffer: 1 << 30,
    });
    expect(stdout).toContain("Trace Packet Lister");
    const found = stdout.matchAll(/ID:(\w+); OCSD_GEN_TRC_ELEM_INSTR_RANGE\(exec range=(\w+):\[(\w+)\]/g);
    return [...found].map(([, id, start, end]) => [`${buffer} ${id}`, start, end]);
  });
  return pathsOf(ranges);
}

function ours(...args) {
  const { status, stdout, stderr } = sightline(["ranges", ...args, "--format", "tsv"]);
  expect(status, stderr).toBe(0);
  return pathsOf(parseTsv(stdout).map(({ cpu, start, end }) => [cpu, start, end]));
}

const brief = (paths) => paths.map((bounds) => bounds.join());

test.each(SNAPSHOTS.filter(([name]) => !name.startsWith("stm") && !DIFFERENT.includes(name)))(
  "%s gives the same ranges",
  (name, folder) => {
    const expected = brief(theirs(folder));
    expect(expected.length === 0).toBe(EMPTY.includes(name));
    expect(brief(ours(folder)).map((path, n) => path === expected[n])).toEqual(expected.map(() => true));
  },
);

test.each(SNAPSHOTS.filter(([name]) => DIFFERENT.includes(name)))("%s gives nearly the same", (_, folder) => {
  const expected = theirs(folder);
  const actual = ours(folder);
  expect(actual).toHaveLength(expected.length);
  actual.forEach((bounds, n) => {
    const starts = bounds.filter((_bound, at) => at % 2 === 0);
    const found = expected[n].reduce(
      (count, bound, at) => count + Number(at % 2 === 0 && bound === starts[count]),
      0,
    );
    expect(found).toBe(starts.length);
    expect(bounds.length).toBeGreaterThan(0.97 * expected[n].length);
  });
});

test.each(SNAPSHOTS.filter(([name]) => name.startsWith("stm")))("%s is named as STM", (_, folder) => {
  expect(sightline(["info", folder])).toMatchObject({ status: 1, stderr: expect.stringContaining("(STM)") });
});

test("a Juno's buffer gives the same as a raw dump, with nothing told but where its kernel lay", () => {
  const folder = join(ROOT, "snapshots/juno_r1_1");
  const map = `0xffffffc000081000:${join(folder, "kernel_dump.bin")}`;
  expect(brief(ours(join(folder, "cstrace.bin"), "--raw", "etm4", "--map", map))).toEqual(
    brief(theirs(folder)),
  );
});
