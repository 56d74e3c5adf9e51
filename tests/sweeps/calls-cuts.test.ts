// Checks that the queries about calls give the same answers with either decoder and with pieces of random
// sizes. A piece is the part of the trace that one worker decodes.

import fc from "fast-check";
import { expect, test } from "vitest";
import { buildEtmCase } from "../../tools/simulator/cases.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { callsOf, open } from "../web/support/engine.ts";

const percpu = buildEtmCase("ete-percpu");

test("no answer about calls depends on where the trace is cut, or on the decoder", async () => {
  const answers = async (options) => {
    const capture = await open(percpu.bytes, options);
    const { calls } = await capture.query(QUERIES.listCalls, {}, { name: "handle_request" });
    const slow = calls.reduce((a, b) => (b.axisLength > a.axisLength ? b : a));
    const all = [
      calls,
      await callsOf(capture, "discount"),
      await capture.query(QUERIES.explain, {}, { call: slow }),
      (await capture.query(QUERIES.functionTimes, {}, {})).edges.filter(({ instructions }) => instructions),
      await capture.query(QUERIES.callInsights, {}, {}),
    ];
    // Functions are numbered in the order in which their binaries are met.
    return JSON.stringify(
      all,
      (key, value) => (key === "id" ? undefined : typeof value === "bigint" ? String(value) : value),
      1,
    );
  };
  const whole = await answers({});
  const decodeOptions = fc.record({
    pieceBytes: fc.integer({ min: 100, max: 40_000 }),
    decoder: fc.constantFrom("auto", "auto", "opencsd"),
  });
  await fc.assert(
    fc.asyncProperty(decodeOptions, async (options) => {
      expect(await answers(options)).toBe(whole);
    }),
    { seed: 2, numRuns: 6 },
  );
});
