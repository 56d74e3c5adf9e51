// In a browser each read of a file is slow, so Sightline reads ahead, gathers reads and streams Blobs. These
// tests check that each of those gives the file's bytes, in few reads.

import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { speCapture } from "../../../tools/simulator/cases.ts";
import { upTo } from "../../../tools/simulator/lists.ts";
import { SAMPLED_PID, serverSession } from "../../../tools/simulator/spe/cases.ts";
import { Midr } from "../../../tools/simulator/spe/models.ts";
import { FIRST_SAMPLE_NS } from "../../../tools/simulator/spe/session.ts";
import { readBlob } from "../../../web/io/browser/blobs.ts";
import { sourceOfBytes } from "../../../web/io/byte-source.ts";
import { withReadAhead } from "../../../web/io/read-ahead.ts";
import { readRecording } from "../../../web/perf/recording.ts";

const file = Buffer.from(Uint32Array.from({ length: 2_500_003 }, (_, n) => n).buffer);
const bytesOf = (bytes, extents) =>
  Buffer.concat(extents.map(({ offset, size }) => bytes.subarray(offset, offset + size)));

test("scattered reads give the file's bytes, and those that follow them need no more", async () => {
  let reads = 0;
  const gather = withReadAhead(file.length, async (extents, target) => {
    reads++;
    target.set(bytesOf(file, extents));
  });
  async function isRight(extents) {
    const target = Buffer.alloc(bytesOf(file, extents).length);
    await gather(extents, target);
    return target.equals(bytesOf(file, extents));
  }
  for (const step of upTo(5)) {
    expect(await isRight(upTo(38).map((n) => ({ offset: n * 2 ** 18 + 1000 * step, size: 1000 })))).toBe(
      true,
    );
  }
  expect(reads).toBe(1);
  const extent = fc
    .tuple(fc.nat(file.length - 1), fc.integer({ min: 1, max: 50_000 }))
    .map(([offset, size]) => ({ offset, size: Math.min(size, file.length - offset) }));
  await fc.assert(fc.asyncProperty(fc.array(extent, { minLength: 20, maxLength: 60 }), isRight), {
    numRuns: 50,
    seed: 1,
  });
});

describe("a Blob is read whole", () => {
  /**
   * Returns a stand-in for a Blob whose stream gives `streamed` bytes, and then calls `atEnd`.
   * Its `unstreamedBytes` counts what is read through `arrayBuffer` instead.
   */
  function blobOf(streamed, atEnd) {
    const blob = new Blob([file]);
    let at = 0;
    function pull(controller) {
      if (at === streamed) return atEnd(controller);
      const end = Math.min(streamed, at + 700_001);
      const chunk = new Uint8Array(file.subarray(at, end));
      at = end;
      controller.enqueue(chunk);
    }
    const slice = (from) => ({
      arrayBuffer() {
        standIn.unstreamedBytes += file.length - from;
        return blob.slice(from).arrayBuffer();
      },
    });
    const standIn = {
      ...slice(0),
      unstreamedBytes: 0,
      slice,
      stream: () => new ReadableStream({ type: "bytes", pull }),
    };
    return standIn;
  }
  async function unstreamedBytesOf(blob) {
    const target = Buffer.alloc(file.length);
    await readBlob(blob, target);
    expect(target.equals(file)).toBe(true);
    return blob.unstreamedBytes;
  }
  const stall = () => new Promise(() => {});

  test("from a stream that never says that it has ended", async () => {
    expect(await unstreamedBytesOf(blobOf(file.length, stall))).toBe(0);
  });

  test("where its stream stalls", async () => {
    vi.useFakeTimers({ toFake: ["setInterval", "clearInterval"] });
    onTestFinished(() => vi.useRealTimers());
    const blob = blobOf(3_000_000, () => {
      setTimeout(() => vi.advanceTimersByTime(2000));
      return stall();
    });
    expect([await unstreamedBytesOf(blob), vi.getTimerCount()]).toEqual([file.length - 3_000_000, 0]);
  });

  test("where its stream fails", async () => {
    const blob = blobOf(3_000_000, (controller) => controller.error(new Error("gone")));
    expect(await unstreamedBytesOf(blob)).toBe(file.length - 3_000_000);
  });

  test("where streams cannot fill a buffer", async () => {
    expect(await unstreamedBytesOf(Object.assign(blobOf(0), { stream: () => new ReadableStream() }))).toBe(
      file.length,
    );
  });

  test("or not at all, if it has shrunk", async () => {
    await expect(readBlob(new Blob([file]), new Uint8Array(file.length + 1))).rejects.toThrow("shrunk");
  });
});

describe("where every read is slow, the index", () => {
  const BUFFERS = 150;

  function captureOf(bufferBytes) {
    const session = serverSession([Midr.NEOVERSE_N1]);
    for (const n of upTo(BUFFERS)) {
      session.buffer(
        { pid: SAMPLED_PID, tid: SAMPLED_PID, cpu: 0, time: FIRST_SAMPLE_NS + 1000 * n },
        Buffer.alloc(bufferBytes),
      );
    }
    return Buffer.from(speCapture(session).bytes);
  }

  async function index(bytes) {
    const source = sourceOfBytes(bytes);
    let reads = 0;
    const slowSource = {
      size: bytes.length,
      readInto: (offset, target) => {
        reads++;
        return source.readInto(offset, target);
      },
      readExtentsInto: async (extents, target) => {
        reads++;
        target.set(bytesOf(bytes, extents));
      },
    };
    const recording = await readRecording(slowSource, {});
    expect(recording).toEqual(await readRecording(source, {}));
    return { reads, segments: recording.auxSegments.length, lost: recording.losses.featureSections };
  }

  test.each([128 << 10, 300 << 10])("of buffers of %d bytes takes few", async (bufferBytes) => {
    const { reads, segments } = await index(captureOf(bufferBytes));
    expect([segments, reads < BUFFERS / 3]).toEqual([BUFFERS, true]);
  });

  test("is the same whatever perf's list of the buffers says", async () => {
    const bytes = captureOf(300 << 10);
    const { auxSegments } = await readRecording(sourceOfBytes(bytes), {});
    const entry = (n) => Buffer.from(BigUint64Array.of(BigInt(auxSegments[n].offset - 48)).buffer);
    const list = bytes.lastIndexOf(entry(0));
    expect(bytes.lastIndexOf(entry(1))).toBe(list + 16);
    const offsets = upTo(BUFFERS).map((n) => bytes.readBigUInt64LE(list + 16 * n));
    const shift = fc.oneof(fc.bigInt(-200n, 200n), fc.bigInt(-20_000n, 20_000n), fc.bigInt(0n, 2n ** 64n));
    await fc.assert(
      fc.asyncProperty(fc.array(shift, { minLength: BUFFERS, maxLength: BUFFERS }), async (shifts) => {
        shifts.forEach((by, n) => bytes.writeBigUInt64LE(BigInt.asUintN(64, offsets[n] + by), list + 16 * n));
        expect(await index(bytes)).toMatchObject({ segments: BUFFERS, lost: 0 });
      }),
      { numRuns: 20, seed: 1 },
    );
  });
});
