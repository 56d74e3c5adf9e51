// Checks that one flipped bit in the header of a perf.data record loses only the data near that record, and
// not the rest of the file.

import { expect, test } from "vitest";
import { upTo } from "../../../tools/simulator/lists.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { FIRST_SAMPLE_NS, SpeSession } from "../../../tools/simulator/spe/session.ts";
import { createInflater } from "../../../web/core/inflater.ts";
import { loadWasmCore } from "../../../web/core/module.ts";
import { sourceOfBytes } from "../../../web/io/byte-source.ts";
import { readRecording } from "../../../web/perf/recording.ts";
import { allPackets, platform, open } from "../support/engine.ts";
import { perfSampleFile } from "../support/perf-samples.ts";
import { counters, load, otherOp, PID, repeated } from "../support/spe-samples.ts";

const BUFFERS = 40;
const SAMPLES_IN_BUFFER = 500;
const core = await loadWasmCore(platform.module);
const index = (bytes) => readRecording(sourceOfBytes(bytes), { zstd: () => createInflater(core, "zstd") });

function speBytes(layout) {
  const session = new SpeSession([Midr.NEOVERSE_V2]);
  session.start(PID, "counters");
  let time = FIRST_SAMPLE_NS;
  for (let n = 0; n < BUFFERS; n++) {
    time = session.play(
      { pid: PID, time },
      upTo(SAMPLES_IN_BUFFER).map((k) => (k % 2 ? otherOp() : load(0x7000_0000 + 8 * k))),
    );
  }
  return session.file.toBuffer(layout);
}

/** Returns the file offset of the first record of that type after a tenth of the file. */
async function offsetOf(bytes, kind) {
  const packets = await allPackets(await open(bytes), { from: Math.floor(bytes.length / 10), kinds: [kind] });
  return packets[0].offset;
}

function flipped(bytes, offset, bit) {
  const copy = Buffer.from(bytes);
  copy[offset + (bit >> 3)] ^= 1 << (bit & 7);
  return copy;
}

test.each([
  ["AUX", {}],
  ["AUXTRACE", {}],
  ["AUX", { form: "pipe" }],
  ["AUXTRACE", { form: "pipe" }],
])("any bit of an %s record costs at most the buffers that it overlaps (%j)", async (kind, layout) => {
  const bytes = speBytes(layout);
  const offset = await offsetOf(bytes, kind);
  const whole = await index(bytes);
  for (const bit of upTo(64)) {
    const { traceBytes, losses, trace } = await index(flipped(bytes, offset, bit));
    expect([losses.break, trace.kind], `bit ${bit}`).toEqual([undefined, "spe"]);
    expect(traceBytes, `bit ${bit}`).toBeGreaterThanOrEqual((whole.traceBytes * (BUFFERS - 2)) / BUFFERS);
  }
});

test("any bit of a sample's header costs at most the samples that it overlaps", async () => {
  const map = (file, origin) => file.mapBinary(origin, counters.path);
  const bytes = perfSampleFile(map, repeated(10_000, counters.symbol("count_hit").start)).toBuffer();
  const offset = await offsetOf(bytes, "SAMPLE");
  const mostOverlapped = Math.ceil(2 ** 15 / bytes.readUInt16LE(offset + 6)) + 2;
  for (const bit of upTo(64)) {
    const { recordCounts } = await index(flipped(bytes, offset, bit));
    expect(recordCounts.SAMPLE, `bit ${bit}`).toBeGreaterThanOrEqual(10_000 - mostOverlapped);
  }
});

test("what was skipped is a finding and a row of the packet list, and the rest is decoded", async () => {
  const bytes = speBytes();
  const offset = await offsetOf(bytes, "AUXTRACE");
  const capture = await open(flipped(bytes, offset, 20));
  expect((await capture.summary()).count).toBe((BUFFERS - 1) * SAMPLES_IN_BUFFER);
  const skipped = { offset, size: 48 + 64 * SAMPLES_IN_BUFFER };
  expect(capture.health().findings[0]).toMatchObject({
    id: "file-damaged",
    offset,
    extent: { count: skipped.size },
  });
  expect(await allPackets(capture, { kinds: ["invalid"] })).toMatchObject([skipped]);
});
