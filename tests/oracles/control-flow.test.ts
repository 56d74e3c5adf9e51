// Runs a dynamically linked C++ program under QEMU, and compares its stacks with those of glibc's `backtrace`.
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { afterAll, beforeAll, expect, test } from "vitest";
import { etmCapture } from "../simulate/cases.ts";
import { Elf } from "../simulate/elf.ts";
import { EtmSession, EXEC_NS } from "../simulate/etm/session.ts";
import { slicesOf } from "../simulate/etm/slices.ts";
import { chunks } from "../simulate/lists.ts";
import { flowOf } from "../simulate/opcodes.ts";
import { TRACER_SOURCE } from "../simulate/paths.ts";
import { START_NS } from "../simulate/perf/records.ts";
import { open } from "../web/support/engine.ts";

const PID = 77;
const SOURCE = fileURLToPath(new URL("programs/control_flow.cpp", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "sightline-test-"));
const binary = join(folder, "control_flow");
const run = (program, ...args) => execFileSync(program, args, { encoding: "utf8" });
let bytes, symbols, expected;

function emulate() {
  run(
    "aarch64-linux-gnu-g++",
    ..."-O2 -g -std=c++20 -march=armv8.3-a -mbranch-protection=pac-ret -Wl,-z,lazy".split(" "),
    SOURCE,
    "-o",
    binary,
  );
  run("g++", ..."-O2 -std=c++20 -shared -fPIC".split(" "), TRACER_SOURCE, "-o", join(folder, "tracer.so"));
  const sysroot = dirname(dirname(run("aarch64-linux-gnu-g++", "-print-file-name=libc.so.6").trim()));
  const plugin = `${join(folder, "tracer.so")},out=${join(folder, "blocks")}`;
  const output = run("qemu-aarch64", "-cpu", "max,pauth-impdef=on", "-L", sysroot, "-plugin", plugin, binary);
  const mappings = [...output.matchAll(/^(\w+)-(\w+) r-xp (\w+) \S+ \d+ *(.*)$/gm)].map(([, ...cells]) => {
    const [start, end, offset] = cells.slice(0, 3).map((cell) => parseInt(cell, 16));
    return { start, end, offset, path: cells[3], file: cells[3] && readFileSync(cells[3]) };
  });
  const probes = [...output.matchAll(/^probe (\S+) (.*)$/gm)].map(([, label, rest]) => [
    label,
    rest.split(" ").map(Number),
  ]);
  return { mappings, probes, blocks: readFileSync(join(folder, "blocks")) };
}

beforeAll(() => {
  const { mappings, probes, blocks } = emulate();
  const mappingAt = (pc) => mappings.find(({ start, end }) => pc >= start && pc < end);
  // The one mapping without a file is the emulator's return from a signal: a move and a system call.
  const flowAt = (pc) => {
    const { start, offset, file } = mappingAt(pc);
    return file ? flowOf(file.readUInt32LE(pc - start + offset)) : pc === start ? "next" : "syscall";
  };
  const path = [];
  for (let at = 0; at < blocks.length; at += 16) {
    const start = Number(blocks.readBigUInt64LE(at));
    const end = start + 4 * blocks.readUInt32LE(at + 8);
    if (path.at(-1) === start && flowAt(start - 4) !== "syscall") path[path.length - 1] = end;
    else path.push(start, end);
  }

  const session = new EtmSession({ cpus: 3 });
  session.file.exec({ pid: PID, time: START_NS, cpu: 0 }, "control_flow");
  for (const { start, end, offset, path: name } of mappings)
    session.file.mmap(
      { pid: PID, time: START_NS + 1, cpu: 0 },
      { path: name || "//anon", start, length: end - start, offset },
    );
  const stays = chunks(slicesOf({ program: { flowAt }, path: Float64Array.from(path) }), 7);
  stays.reduce(
    (time, slices, n) => session.stay([{ pid: PID, cpu: n % 3, slices }], time),
    START_NS + EXEC_NS,
  );
  ({ bytes } = etmCapture(session));
  symbols = mappings.flatMap(({ path: name }) => name || []);

  const own = new Elf(readFileSync(binary)).symbols.filter(({ isFunction }) => isFunction);
  const nameAt = (pc) => {
    const { start, path: name } = mappingAt(pc);
    const symbol = own.find(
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
  (await capture.query("listing", {}, { tid: PID, position, before: 0, after: 1 })).stack;

test.each([{}, { pieceBytes: 1024 }, { decoder: "opencsd" }])(
  "stacks are the unwinder's, with %o",
  async (options) => {
    const capture = await open(bytes, { symbols, ...options });
    const got = [];
    for (const [n, { position }] of (await capture.calls("probe")).entries()) {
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
  const [[stub], [sort]] = [await capture.calls("qsort@plt"), await capture.calls("qsort")];
  const between = await stackAt(capture, stub.endPosition + 20);
  expect([between[stub.depth].binary, sort.depth, sort.unseen]).toEqual([
    "ld-linux-aarch64.so.1",
    stub.depth,
    undefined,
  ]);
});

test("a signal handler is inferred, and a call that throws is seen whole", async () => {
  const capture = await open(bytes, { symbols });
  const [[handler], [thrower]] = [await capture.calls("on_signal"), await capture.calls("thrower")];
  const inferred = (await stackAt(capture, handler.position)).filter(({ unseen }) => unseen === "start");
  expect([inferred.map((call) => call.function), thrower.unseen]).toEqual([["on_signal"], undefined]);
});
