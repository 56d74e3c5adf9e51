// Writes simulated SPE captures that are harder on an analysis than the benchmark's: one whose accesses are
// scattered over very many pages, and one of a binary with very many symbols. Each writer returns the number
// of samples.

import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Machine } from "../../../web/symbols/elf-format.ts";
import { encodeElfTables } from "../../../web/symbols/made-elf.ts";
import { upTo } from "../lists.ts";
import { START_NS } from "../perf/records.ts";
import { Random } from "../random.ts";
import { SAMPLED_PID, serverSession } from "./cases.ts";
import { drawSamples } from "./draw.ts";
import { Midr } from "./models.ts";
import type { Sample } from "./sample.ts";
import { FIRST_SAMPLE_NS, SpeSession } from "./session.ts";

const CPUS = 4;
const SAMPLES_IN_BUFFER = 65_536;
const MIDRS = upTo(CPUS).map(() => Midr.NEOVERSE_N1);
const TEXT_START = 0x400000;
const FUNCTION_BYTES = 64;
const BUILD_ID = "5a".repeat(20);
const SCATTERED_START = 0x5500000000;
/** The distance between two scattered accesses, which is a page and a cache line. */
const SCATTERED_STRIDE = 4096 + 64;

/** Writes a capture of `count` random samples, each of which is first passed through `change`. */
function writeSamples(
  session: SpeSession,
  count: number,
  path: string,
  change: (sample: Sample, n: number) => Sample,
): { count: number } {
  const drawn = drawSamples(SAMPLES_IN_BUFFER, 1);
  let time = FIRST_SAMPLE_NS;
  session.file.writeFile(path, {}, (flush) => {
    for (let done = 0; done < count; done += SAMPLES_IN_BUFFER) {
      const cpu = (done / SAMPLES_IN_BUFFER) % CPUS;
      const samples = drawn.slice(0, count - done).map((sample, n) => change(sample, done + n));
      time = session.play({ pid: SAMPLED_PID, tid: SAMPLED_PID + cpu, cpu, time }, samples);
      // Forgetting the expected rows keeps the session's memory bounded.
      session.recordedSamples.length = 0;
      flush();
    }
  });
  return { count };
}

/** Writes a capture in which each access is to a different page. */
export function writeScattered(count: number, path: string): { count: number } {
  const scatter = (sample: Sample, n: number): Sample =>
    sample.dataVa === undefined ? sample : { ...sample, dataVa: SCATTERED_START + SCATTERED_STRIDE * n };
  return writeSamples(serverSession(MIDRS), count, path, scatter);
}

/** Returns the mangled name of `moduleM::Widget::operationN(char const*, unsigned long)`. */
function mangledName(n: number): string {
  const namespace = `module${n % 997}`;
  const method = `operation${n}`;
  return `_ZN${namespace.length}${namespace}6Widget${method.length}${method}EPKcm`;
}

/** Writes the binary `giant` into `folder`, and returns the file offset of its code, which is all zeros. */
function writeGiantBinary(functions: number, folder: string): number {
  const symbols = upTo(functions).map((n) => ({
    name: mangledName(n),
    address: BigInt(TEXT_START + FUNCTION_BYTES * n),
    size: FUNCTION_BYTES,
  }));
  const size = FUNCTION_BYTES * functions;
  const code = new Uint8Array(size);
  const tables = encodeElfTables({
    machine: Machine.AARCH64,
    buildId: BUILD_ID,
    address: BigInt(TEXT_START),
    size,
    symbols,
    code,
  });
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "giant"), Buffer.concat([tables, code]));
  return tables.length;
}

/**
 * Writes a capture of a C++ program with this many functions, a few of them hot. Its binary goes into
 * `folder`.
 */
export function writeManySymbols(functions: number, path: string, folder: string): { count: number } {
  const codeOffset = writeGiantBinary(functions, folder);
  const session = new SpeSession(MIDRS);
  const origin = { pid: SAMPLED_PID, time: START_NS };
  session.file.exec(origin, "giant");
  session.file.mmap(origin, {
    path: "/giant",
    start: TEXT_START,
    length: FUNCTION_BYTES * functions,
    offset: codeOffset,
    buildId: Buffer.from(BUILD_ID, "hex"),
  });
  for (let cpu = 1; cpu < CPUS; cpu++) session.file.fork({ ...origin, tid: SAMPLED_PID + cpu }, origin);

  const random = new Random(9);
  function moveToRandomFunction(sample: Sample): Sample {
    // Low ranks are by far the most likely. Multiplying by a prime spreads them over the binary.
    const rank = Math.floor(functions ** (random.fraction() ** 2));
    const functionStart = TEXT_START + FUNCTION_BYTES * ((rank * 7919) % functions);
    return { ...sample, pc: functionStart + (Number(sample.pc) % FUNCTION_BYTES) };
  }
  return writeSamples(session, 2 * functions, path, moveToRandomFunction);
}
