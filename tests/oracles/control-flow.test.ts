// Runs a dynamically linked C++ program under QEMU, and compares the call stacks that Sightline rebuilds from
// its trace with those of glibc's `backtrace`.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { Elf } from "../../tools/simulator/elf.ts";
import { QUERIES } from "../../web/analyses/index.ts";
import { callsOf, open } from "../web/support/engine.ts";
import { emulate, PID, run, traceOf } from "./emulated.ts";

const SOURCE = fileURLToPath(new URL("programs/control_flow.cpp", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "sightline-test-"));
const binary = join(folder, "control_flow");
let bytes, symbols, expected;

beforeAll(() => {
  const flags = "-O2 -g -std=c++20 -march=armv8.3-a -mbranch-protection=pac-ret -Wl,-z,lazy";
  run("aarch64-linux-gnu-g++", [...flags.split(" "), SOURCE, "-o", binary]);
  const emulated = emulate(binary);
  const { mappingAt, output } = emulated;
  bytes = traceOf(emulated);
  symbols = emulated.files;
  const probes = [...output.matchAll(/^probe (\S+) (.*)$/gm)].map(([, label, rest]) => [
    label,
    rest.split(" ").map(Number),
  ]);

  const functions = new Elf(readFileSync(binary)).symbols.filter(({ isFunction }) => isFunction);
  const nameAt = (pc) => {
    const { start, path: name } = mappingAt(pc);
    const symbol = functions.find(
      ({ address, size }) => pc - start >= address && pc - start < Number(address) + size,
    );
    return name === binary ? symbol.name.replace(".cold", "") : basename(name);
  };
  expected = probes.map(([label, returns]) => [
    label,
    returns
      .filter((pc) => mappingAt(pc).file)
      .map((pc) => nameAt(pc - 4))
      .reverse(),
  ]);
});
afterAll(() => rmSync(folder, { recursive: true }));

const stackAt = async (capture, position) =>
  (await capture.query(QUERIES.listing, {}, { tid: PID, position, before: 0, after: 1 })).stack;

test.each([{}, { pieceBytes: 1024 }, { decoder: "opencsd" }])(
  "stacks are the unwinder's, with %o",
  async (options) => {
    const capture = await open(bytes, { symbols, ...options });
    const got = [];
    for (const [n, { position }] of (await callsOf(capture, "probe")).entries()) {
      const stack = await stackAt(capture, position);
      got.push([
        expected[n]?.[0],
        stack.map((call) => (call.binary === "control_flow" ? call.function : call.binary)),
      ]);
    }
    expect(got).toEqual(expected);
    expect(expected.map(([label]) => label).join(" ")).toBe(
      "recursion tail-call lazy-binding longjmp clean-up catch signal after-signal authenticated end",
    );
  },
);

test("a stub, the resolver and the function that it binds replace each other", async () => {
  const capture = await open(bytes, { symbols });
  const [stub] = await callsOf(capture, "qsort@plt");
  const [sort] = await callsOf(capture, "qsort");
  const between = await stackAt(capture, stub.endPosition + 20);
  expect([between[stub.depth].binary, sort.depth, sort.unseen]).toEqual([
    "ld-linux-aarch64.so.1",
    stub.depth,
    undefined,
  ]);
});

test("a signal handler is inferred, and a call that throws is seen whole", async () => {
  const capture = await open(bytes, { symbols });
  const [handler] = await callsOf(capture, "on_signal");
  const [thrower] = await callsOf(capture, "thrower");
  const inferred = (await stackAt(capture, handler.position)).filter(({ unseen }) => unseen === "start");
  expect([inferred.map((call) => call.function), thrower.unseen]).toEqual([["on_signal"], undefined]);
});
