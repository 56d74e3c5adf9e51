// Checks the health report's account of every trace byte (decoded, lost, padding and so on) against what the
// simulator wrote, for every simulated case and several ways to decode it.

import { describe, expect, test } from "vitest";
import { u8 } from "../../tools/simulator/bytes.ts";
import { ETM_CASES, functionCounts, SPE_CASES } from "../../tools/simulator/cases.ts";
import { AuxFlag } from "../../tools/simulator/perf/records.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { countsByFunction, open } from "../web/support/engine.ts";
import { captureInterruptedBy, captureWithTrace, RESERVED_PACKET } from "../web/support/flawed-traces.ts";
import { accountedBytes, FRAMED_SYSTEM, healthReport, smallSpeCapture } from "../web/support/health.ts";

const DECODE_OPTIONS = [{}, { pieceBytes: 512 }, { pieceBytes: 4096, decoder: "opencsd" }];

describe("every byte is accounted for", () => {
  test.each([...ETM_CASES, ...SPE_CASES])("in $name, however it is cut", async ({ build }) => {
    const { bytes } = build();
    const [first, ...others] = await Promise.all(
      DECODE_OPTIONS.map(async (options) => (await healthReport(bytes, options)).account),
    );
    expect(others).toEqual([first, first]);
    expect(Math.min(...Object.values(first))).toBeGreaterThanOrEqual(0);
    expect(first.decoded).toBeGreaterThan(accountedBytes(first) / 2);
  });

  describe.each([{}, FRAMED_SYSTEM])("with %o", (system) => {
    test.each(DECODE_OPTIONS)("a start between two syncs, %o", async (options) => {
      const { bytes, trace, syncs } = captureWithTrace(
        ({ trace, buffer }) => buffer(trace.subarray(100)),
        system,
      );
      const { account } = await healthReport(bytes, options);
      const { offset } = syncs[1];
      expect(account).toMatchObject({ beforeSync: offset - 100, decoded: trace.length - offset, lost: 0 });
    });

    test.each(DECODE_OPTIONS)(
      "damage costs the trace up to the next sync, and nothing else, %o",
      async (options) => {
        const { bytes, trace, syncs, threadSlice } = captureInterruptedBy(RESERVED_PACKET, system);
        const capture = await open(bytes, options);
        const { account, gapLocations } = await capture.query(QUERIES.healthReport, {}, {});
        const lost = syncs[2].offset - syncs[1].offset;
        expect(account).toMatchObject({
          lost: lost - 12 + RESERVED_PACKET.length,
          decoded: trace.length - lost,
          beforeSync: 0,
        });
        // A frame keeps the lowest bit of some bytes elsewhere.
        expect(gapLocations.map(({ kind, offset }) => [kind, bytes[offset] | 1])).toEqual([
          ["corrupt", RESERVED_PACKET[0]],
        ]);
        const chunks = threadSlice.chunks.toSpliced(
          syncs[1].chunkIndex,
          syncs[2].chunkIndex - syncs[1].chunkIndex,
        );
        expect(countsByFunction(await capture.summary())).toEqual(
          functionCounts([{ ...threadSlice, chunks }]),
        );
      },
    );
  });

  test("an SPE record that is cut short is lost, and what lies between records is padding", async () => {
    const { account } = await healthReport(
      smallSpeCapture({ flags: AuxFlag.PARTIAL, tail: u8(0, 0, 0, 0xb0, 1, 2, 3, 4) }),
    );
    expect(account).toMatchObject({ lost: 5, beforeSync: 0, unknownSource: 0 });
    expect(account.decoded + account.padding).toBe(50 * 64 + 3);
  });
});
