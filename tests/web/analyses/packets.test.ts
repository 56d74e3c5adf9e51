// Tests the packet list, its search and the `dump` command against the bytes that the simulator wrote.

import { describe, expect, test } from "vitest";
import { loadProgram } from "../../../tools/simulator/cases.ts";
import { traceIdForCpu } from "../../../tools/simulator/etm/system.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { parseTsv, sightline } from "../support/cli.ts";
import { allPackets } from "../support/engine.ts";
import { save } from "../support/files.ts";
import { captureInterruptedBy, captureWithTrace, OVERFLOW_PACKET } from "../support/flawed-traces.ts";
import { buildCase, hexBytes, openWithoutBinaries } from "../support/packets.ts";

test("the packets in frames are those that the source wrote", async () => {
  const { bytes, trace } = captureWithTrace(({ trace, buffer }) => buffer(trace), { tracer: "etm4" });
  const tracePackets = (await allPackets(await openWithoutBinaries(bytes))).filter(
    ({ traceId }) => traceId !== undefined,
  );
  expect(tracePackets.map((row) => row.bytes).join(" ") === hexBytes(trace)).toBe(true);
  expect(tracePackets[0]).toMatchObject({
    kind: "sync",
    queue: 0,
    cpu: 0,
    sink: 0,
    traceId: traceIdForCpu({ hwIdVersion: "none" }, 0),
  });
  expect(
    tracePackets.filter(({ offset, bytes: text }) => (bytes[offset] | 1) !== (parseInt(text, 16) | 1)),
  ).toEqual([]);
  expect(tracePackets.find(({ kind }) => kind === "address").address).toBe(
    BigInt(loadProgram("orders").symbol("_start").start),
  );
});

test("a search goes by kind or address, in both directions", async () => {
  const { bytes } = captureInterruptedBy(OVERFLOW_PACKET);
  const capture = await openWithoutBinaries(bytes);
  const find = (offset, backwards, what) =>
    capture.query(QUERIES.findPacket, {}, { offset, backwards, ...what });
  const overflow = await find(0, false, { kinds: ["overflow"] });
  expect(overflow.bytes).toBe(hexBytes(OVERFLOW_PACKET));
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
    const lines = sightline(["dump", save(buildCase("spe-n1").bytes), "--count", "3000"]).stdout.split("\n");
    expect(lines).toHaveLength(3002);
    const pcs = lines.filter((line) => / PC /.test(line));
    expect(new Set(pcs.map((line) => / el\d/.exec(line)[0])).size).toBe(2);
    expect(new Set(pcs.map((line) => line.search(/ el\d/))).size).toBe(1);
    expect(lines.some((line) => /( 00){5,16} +PAD$/.test(line))).toBe(true);
  });

  test("lines up the addresses of instruction trace too", () => {
    const lines = sightline(["dump", save(buildCase("ete-orders").bytes), "--kind", "address"])
      .stdout.split("\n")
      .slice(1, -1);
    expect(new Set(lines.map((line) => line.search(/Addr=0x[\dA-F]{16}\b/)))).toEqual(
      new Set([lines[0].indexOf("Addr=")]),
    );
  });

  test("selects by kind, CPU and offset, and refuses what it cannot", () => {
    const { bytes, truth } = buildCase("spe-n1");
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
