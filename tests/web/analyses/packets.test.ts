// The bytes in the file, and the simulator's truth, are what the list must agree with.
import { describe, expect, test } from "vitest";
import { loadProgram } from "../../../tools/simulator/cases.ts";
import { traceIdForCpu } from "../../../tools/simulator/etm/system.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import { allPackets } from "../support/engine.ts";
import { save } from "../support/files.ts";
import { interruptedBy, OVERFLOW, written } from "../support/flawed.ts";
import { bare, build, spelled } from "../support/packets.ts";

test("the packets in frames are those that the source wrote", async () => {
  const { bytes, trace } = written(({ trace, buffer }) => buffer(trace), { tracer: "etm4" });
  const own = (await allPackets(await bare(bytes))).filter(({ traceId }) => traceId !== undefined);
  expect(own.map((row) => row.bytes).join(" ") === spelled(trace)).toBe(true);
  expect(own[0]).toMatchObject({
    kind: "sync",
    queue: 0,
    cpu: 0,
    sink: 0,
    traceId: traceIdForCpu({ hwIdVersion: "none" }, 0),
  });
  expect(own.filter(({ offset, bytes: text }) => (bytes[offset] | 1) !== (parseInt(text, 16) | 1))).toEqual(
    [],
  );
  expect(own.find(({ kind }) => kind === "address").address).toBe(
    BigInt(loadProgram("orders").symbol("_start").start),
  );
});

test("a search goes by kind or address, in both directions", async () => {
  const { bytes } = interruptedBy(OVERFLOW);
  const capture = await bare(bytes);
  const find = (offset, backwards, what) =>
    capture.query(QUERIES.findPacket, {}, { offset, backwards, ...what });
  const overflow = await find(0, false, { kinds: ["overflow"] });
  expect(overflow.bytes).toBe(spelled(OVERFLOW));
  expect(await find(bytes.length, true, { kinds: ["overflow"] })).toEqual(overflow);
  expect(await find(overflow.offset, false, { kinds: ["overflow"] })).toBeUndefined();
  expect((await find(overflow.offset, true, { kinds: ["MMAP2"] })).meaning).toContain("/usr/bin/orders");

  const from = BigInt(loadProgram("orders").symbol("_start").start);
  const what = { addresses: [{ from, until: from + 1n }] };
  const mapping = await find(0, false, what);
  expect([mapping.kind, (await find(mapping.offset, false, what)).address]).toEqual(["record", from]);
});

describe("dump", () => {
  test("lines the addresses up, and folds padding", () => {
    const lines = sightline(["dump", save(build("spe-n1").bytes), "--count", "3000"]).stdout.split("\n");
    expect(lines).toHaveLength(3002);
    const pcs = lines.filter((line) => / PC /.test(line));
    expect(new Set(pcs.map((line) => / el\d/.exec(line)[0])).size).toBe(2);
    expect(new Set(pcs.map((line) => line.search(/ el\d/))).size).toBe(1);
    expect(lines.some((line) => /( 00){5,16} +PAD$/.test(line))).toBe(true);
  });

  test("lines up the addresses of instruction trace too", () => {
    const lines = sightline(["dump", save(build("ete-orders").bytes), "--kind", "address"])
      .stdout.split("\n")
      .slice(1, -1);
    expect(new Set(lines.map((line) => line.search(/Addr=0x[\dA-F]{16}\b/)))).toEqual(
      new Set([lines[0].indexOf("Addr=")]),
    );
  });

  test("selects by kind, CPU and offset, and refuses what it cannot", () => {
    const { bytes, truth } = build("spe-n1");
    const dump = (...args) => sightline(["dump", save(bytes), "--format", "tsv", ...args]);
    const pcs = parseTsv(dump("--kind", "pc", "--cpu", "2").stdout);
    expect(pcs.map(({ address }) => address.slice(2))).toEqual(
      truth.filter(({ cpu }) => cpu === "2").map(({ pc }) => pc),
    );
    expect(parseTsv(dump("--from", pcs[9].offset, "--until", pcs[11].offset, "--kind", "pc").stdout)).toEqual(
      pcs.slice(9, 11),
    );
    expect(parseTsv(dump("--kind", "mmap2").stdout)).toMatchObject([
      { meaning: expect.stringContaining("shopd") },
    ]);
    expect([dump("--kind", "pcs").status, dump("--from", "x").status, dump("--op", "load").status]).toEqual([
      2, 2, 1,
    ]);
  });
});
