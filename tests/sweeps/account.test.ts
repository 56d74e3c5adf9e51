// Expected values are what the simulator was told to write.
import { describe, expect, test } from "vitest";
import { u8 } from "../../tools/simulator/bytes.ts";
import { ETM_CASES, functionCounts, SPE_CASES } from "../../tools/simulator/cases.ts";
import { AuxFlag } from "../../tools/simulator/perf/records.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { countsOf, open } from "../web/support/engine.ts";
import { interruptedBy, RESERVED, written } from "../web/support/flawed.ts";
import { FRAMED, healthReport, sampled, total } from "../web/support/health.ts";

const WAYS = [{}, { pieceBytes: 512 }, { pieceBytes: 4096, decoder: "opencsd" }];

describe("every byte is accounted for", () => {
  test.each([...ETM_CASES, ...SPE_CASES])("in $name, however it is cut", async ({ build }) => {
    const { bytes } = build();
    const [first, ...others] = await Promise.all(
      WAYS.map(async (way) => (await healthReport(bytes, way)).account),
    );
    expect(others).toEqual([first, first]);
    expect(Math.min(...Object.values(first))).toBeGreaterThanOrEqual(0);
    expect(first.decoded).toBeGreaterThan(total(first) / 2);
  });

  describe.each([{}, FRAMED])("with %o", (system) => {
    test.each(WAYS)("a start between two syncs, %o", async (way) => {
      const { bytes, trace, syncs } = written(({ trace, buffer }) => buffer(trace.subarray(100)), system);
      const { account } = await healthReport(bytes, way);
      const { offset } = syncs[1];
      expect(account).toMatchObject({ beforeSync: offset - 100, decoded: trace.length - offset, lost: 0 });
    });

    test.each(WAYS)("damage costs the trace up to the next sync, and nothing else, %o", async (way) => {
      const { bytes, trace, syncs, threadSlice: stay } = interruptedBy(RESERVED, system);
      const capture = await open(bytes, way);
      const { account, places } = await capture.query(QUERIES.healthReport, {}, {});
      const lost = syncs[2].offset - syncs[1].offset;
      expect(account).toMatchObject({
        lost: lost - 12 + RESERVED.length,
        decoded: trace.length - lost,
        beforeSync: 0,
      });
      // A frame keeps the lowest bit of some bytes elsewhere.
      expect(places.map(({ kind, offset }) => [kind, bytes[offset] | 1])).toEqual([["corrupt", RESERVED[0]]]);
      const slices = stay.chunks.toSpliced(syncs[1].chunkIndex, syncs[2].chunkIndex - syncs[1].chunkIndex);
      expect(countsOf(await capture.summary())).toEqual(functionCounts([{ ...stay, chunks: slices }]));
    });
  });

  test("an SPE record that is cut short is lost, and what lies between records is padding", async () => {
    const { account } = await healthReport(
      sampled({ flags: AuxFlag.PARTIAL, tail: u8(0, 0, 0, 0xb0, 1, 2, 3, 4) }),
    );
    expect(account).toMatchObject({ lost: 5, beforeSync: 0, unknownSource: 0 });
    expect(account.decoded + account.padding).toBe(50 * 64 + 3);
  });
});
