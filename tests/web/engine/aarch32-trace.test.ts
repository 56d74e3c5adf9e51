// Tests the decoding of 32-bit trace. One path through the Arm and Thumb code of
// tools/simulator/programs/fixtures/shapes32.c is encoded by hand in ETMv3, PTM and ETMv4.

import { expect, test } from "vitest";
import { concat, u32, u8 } from "../../../tools/simulator/bytes.ts";
import { formatFrames } from "../../../tools/simulator/etm/frames.ts";
import { PacketWriter } from "../../../tools/simulator/etm/packets.ts";
import { TRACERS } from "../../../tools/simulator/etm/system.ts";
import { PerfData } from "../../../tools/simulator/perf/perf-data.ts";
import { AuxtraceType, START_NS } from "../../../tools/simulator/perf/records.ts";
import { QUERIES } from "../../../web/analyses/index.ts";
import { allPackets, callsOf, countsByFunction, findingIds, open, rangeRows } from "../support/engine.ts";
import { PID } from "../support/perf-samples.ts";
import { mapOf } from "../support/reports.ts";

const BASE = 0x10000;
/**
 * Each run of code has its address, with bit 0 set for Thumb, and its numbers of instructions and branches up
 * to the next indirect branch.
 */
const RUNS = [
  [0x25c, 14, 4],
  [0x234, 2, 1],
  [0x251, 9, 3],
  [0x245, 2, 1],
  [0x259, 2, 1],
  [0x270, 2, 1],
].map(([offset, instructions, branches]) => ({ address: BASE + offset, instructions, branches }));
const TRUTH = mapOf({
  _start: 7,
  thumb_sum: 8,
  arm_square: 5,
  thumb_square: 5,
  "shapes_area@plt": 3,
  "shapes_perimeter@plt": 3,
});

const SYNC = u8(0, 0, 0, 0, 0, 0x80, 0x08);
/** 32-bit Linux puts the PID above the number of the address space. */
const CONTEXT_ID = u32((PID << 8) | 0x5a);
const TRACE_ON = u8(0x21);
const FOUR_BYTE_CONTEXT = 0xc000;

function branchTo(address) {
  const thumb = address & 1;
  const value = address >> (thumb ? 1 : 2);
  return u8(
    0x81 | (value << 1),
    ...[6, 13, 20].map((shift) => 0x80 | (value >> shift)),
    (thumb ? 0x10 : 0x08) | (value >> 27),
  );
}

const etm3 = concat(
  SYNC,
  CONTEXT_ID,
  TRACE_ON,
  u32(RUNS[0].address),
  ...RUNS.flatMap(({ address, instructions }, n) => [
    ...(n ? [branchTo(address)] : []),
    u8(0x80 | (instructions << 2)),
  ]),
);
/** A branch address stands for its atom too. */
const ptm = concat(
  SYNC,
  u32(RUNS[0].address),
  TRACE_ON,
  CONTEXT_ID,
  ...RUNS.flatMap(({ branches }, n) => [
    Buffer.alloc(branches - 1, 0x84),
    RUNS[n + 1] ? branchTo(RUNS[n + 1].address) : u8(0x84),
  ]),
);
const etm4 = new PacketWriter().sync().traceOn();
RUNS.forEach(({ address, branches }, n) => {
  const low =
    address & 1 ? [(address >> 1) & 0x7f, address >> 8] : [(address >> 2) & 0x7f, (address >> 9) & 0x7f];
  etm4.bytes(u8((n ? 0x9a : 0x82) + (address & 1), ...low, address >> 16, 0));
  if (!n) etm4.bytes(concat(u8(0xa0), u32(PID)));
  etm4.atoms("E".repeat(branches));
});

function captureOf(data, [magic, ...registers]) {
  const frames = formatFrames([{ traceId: 0x10, data }]);
  const file = new PerfData().auxtraceInfo(AuxtraceType.CS_ETM, [
    1,
    1,
    0,
    magic,
    0,
    registers.length,
    ...registers,
  ]);
  file
    .exec({ pid: PID, time: START_NS }, "shapes32")
    .mmap({ pid: PID, time: START_NS }, { path: "/usr/bin/shapes32", start: BASE, length: 0x1000 });
  // The buffer is another thread's, so only the context ID leads to the code.
  const origin = { pid: 1, time: START_NS + 9000 };
  return file.aux(origin, 0, frames.length).auxtrace(origin.time, file.queueOf(origin), 0, frames).toBuffer();
}

const legacy = (etmcr, etmidr) => [0x3030303030303030n, etmcr, 0x10, 0, etmidr];

test.each([
  ["ETMv3.5", etm3, legacy(FOUR_BYTE_CONTEXT, 0x410cf250)],
  ["PTM 1.1", ptm, legacy(FOUR_BYTE_CONTEXT, 0x411cf312)],
  ["ETMv4.2", etm4.view(), [TRACERS.etm4.magic, 0x40, 0x10, ...TRACERS.etm4.registers]],
])("%s is followed through Arm and Thumb code", async (name, data, metadata) => {
  const capture = await open(captureOf(data, metadata), { pieceBytes: 16 });
  const summary = await capture.summary({}, { stacks: true });
  expect([capture.info.traceName, countsByFunction(summary)]).toEqual([name, TRUTH]);
  expect(new Set((await rangeRows(capture)).map(({ tid }) => tid))).toEqual(new Set([PID]));
  expect(await callsOf(capture, "thumb_square")).toHaveLength(1);
  expect(await findingIds(capture)).toEqual(["no-timestamps"]);

  const addresses = await allPackets(capture, { kinds: ["address"] });
  expect(addresses.map(({ address }) => Number(address))).toEqual(RUNS.map(({ address }) => address & ~1));
  expect(capture.health().account).toMatchObject({ decoded: data.length, beforeSync: 0, lost: 0 });
});

test("data trace is named as such", async () => {
  const capture = await open(captureOf(etm3, legacy(0xc, 0x410cf250)));
  expect(capture.info.findings).toMatchObject([
    { id: "unsupported-trace", message: expect.stringContaining("data trace") },
  ]);
});

test("a PTM's return stack is in its set-up", async () => {
  const capture = await open(captureOf(ptm, legacy(FOUR_BYTE_CONTEXT | (1 << 29), 0x411cf312)));
  expect((await capture.query(QUERIES.healthReport, {}, {})).topology.setups[0].text).toContain(
    "On: return stack.",
  );
});
