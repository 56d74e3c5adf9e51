// Checks on whole captures that the packet list shows every byte of the file once, and that the links between
// packets and instructions or samples lead both ways.

import { describe, expect, test } from "vitest";
import { ORDERS_PID } from "../../tools/simulator/cases.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { allPackets, allSamples, open } from "../web/support/engine.ts";
import { buildCase, hexBytes, openWithoutBinaries } from "../web/support/packets.ts";

describe.each([
  "ete-percpu",
  "ete-pipe",
  "ete-zstd",
  "ete-snapshot",
  "etm4-legacy-v0",
  "spe-lossy",
  "spe-every-packet",
])("%s", (name) => {
  test("has every byte of the file in one row, and every record", async () => {
    const { bytes } = buildCase(name);
    const capture = await openWithoutBinaries(bytes);
    const rows = await allPackets(capture);
    let at = 0;
    const faults = [];
    for (const row of rows.filter(
      ({ traceId, meaning }) => traceId === undefined && !meaning.endsWith("(unpacked)"),
    )) {
      if (row.offset !== at || row.bytes !== hexBytes(bytes.subarray(at, at + Math.min(row.size, 24)))) {
        faults.push(row);
      }
      at = row.offset + row.size;
    }
    expect([faults.slice(0, 3), at]).toEqual([[], bytes.length]);
    const counts = {};
    for (const { meaning } of rows.filter(({ kind }) => kind === "record")) {
      counts[/^\w+/.exec(meaning)] = (counts[/^\w+/.exec(meaning)] ?? 0) + 1;
    }
    expect(counts).toEqual(capture.info.records);
  });

  test("shows the same rows from any offset", async () => {
    const { bytes } = buildCase(name);
    const capture = await openWithoutBinaries(bytes);
    const rows = await allPackets(capture);
    for (const share of [0, 0.003, 0.2, 0.41, 0.66, 0.9, 0.999, 1]) {
      const offset = Math.floor(share * bytes.length);
      const window = await capture.query(QUERIES.packets, {}, { offset, before: 50, after: 50 });
      const first = rows.filter((row) => row.offset < offset).length - window.index;
      expect(window.rows.length).toBeGreaterThanOrEqual(50);
      expect(window.rows).toEqual(rows.slice(first, first + window.rows.length));
    }
  });
});

describe.each([{}, { pieceBytes: 1024 }, { decoder: "opencsd" }])("links, with %o", (options) => {
  test.each(["ete-percpu", "etm4-per-thread-overlap"])(
    "lead from an instruction of %s to its packet and back",
    async (name) => {
      const capture = await open(buildCase(name).bytes, options);
      const rows = await allPackets(capture);
      const tid = ORDERS_PID;
      const { thread } = await capture.query(QUERIES.listing, {}, { tid, before: 0, after: 1 });
      for (const share of [0, 0.1, 0.37, 0.5, 0.81, 0.999]) {
        const position = Math.floor(share * thread.instructions);
        const offset = await capture.query(QUERIES.packetOfStep, {}, { tid, position });
        const packet = rows.findLast((row) => row.offset === offset);
        expect(["atoms", "exception"]).toContain(packet.kind);
        const next = rows.find(
          (row) => row.offset > offset && row.cpu === packet.cpu && row.kind === "atoms",
        );
        const [{ step }, after] = await Promise.all(
          [packet, next].map((row) => capture.query(QUERIES.decodedAt, {}, row)),
        );
        expect([step.tid, step.position <= position, after.step.position > position]).toEqual([
          tid,
          true,
          true,
        ]);
      }
    },
  );

  test("lead from an address packet to the instruction at that address", async () => {
    const capture = await open(buildCase("etm4-legacy-v0").bytes, options);
    const addresses = await allPackets(capture, { kinds: ["address"], cpus: [2] });
    for (const packet of addresses.filter((_, n) => n % (options.decoder ? 4001 : 401) === 7)) {
      const { step } = await capture.query(QUERIES.decodedAt, {}, packet);
      const { rows } = await capture.query(QUERIES.listing, {}, { ...step, before: 0, after: 1 });
      expect([step.tid, rows[0].pc]).toEqual([5002, packet.address]);
    }
  });

  test("lead from a sample to its packets and back", async () => {
    const capture = await open(buildCase("spe-n1").bytes, options);
    for (const sample of (await allSamples(capture)).filter((_, n) => n % 2999 === 5)) {
      const { rows } = await capture.query(
        QUERIES.packets,
        {},
        { offset: sample.offset, before: 0, after: 4 },
      );
      expect(rows[0]).toMatchObject({ kind: "pc", address: sample.pc, cpu: sample.cpu });
      expect(await capture.query(QUERIES.decodedAt, {}, rows[3])).toEqual({ sample });
    }
  });
});
