/** Samples in shapes that are harder on an analysis than the benchmark's. */
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Machine, tablesOf } from "../../../web/symbols/made-elf.ts";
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
const [TEXT, FUNCTION_BYTES] = [0x400000, 64];

function play(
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
      session.played.length = 0;
      flush();
    }
  });
  return { count };
}

const MODELS = upTo(CPUS).map(() => Midr.NEOVERSE_N1);

/** Each access is to a page of its own. */
export function writeScattered(count: number, path: string): { count: number } {
  const scatter = (sample: Sample, n: number): Sample =>
    sample.dataVa === undefined ? sample : { ...sample, dataVa: 0x5500000000 + 4160 * n };
  return play(serverSession(MODELS), count, path, scatter);
}

/** Of a C++ program with so many functions, a few of them hot. Its binary goes into `folder`. */
export function writeManySymbols(functions: number, path: string, folder: string): { count: number } {
  const symbols = upTo(functions).map((n) => {
    const [space, name] = [`module${n % 997}`, `operation${n}`];
    const address = BigInt(TEXT + FUNCTION_BYTES * n);
    return {
      name: `_ZN${space.length}${space}6Widget${name.length}${name}EPKcm`,
      address,
      size: FUNCTION_BYTES,
    };
  });
  const [size, buildId] = [FUNCTION_BYTES * functions, "5a".repeat(20)];
  const plan = {
    machine: Machine.AARCH64,
    buildId,
    address: BigInt(TEXT),
    size,
    symbols,
    code: new Uint8Array(size),
  };
  const tables = tablesOf(plan);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "giant"), Buffer.concat([tables, plan.code]));

  const session = new SpeSession(MODELS);
  const origin = { pid: SAMPLED_PID, time: START_NS };
  session.file.exec(origin, "giant");
  session.file.mmap(origin, {
    path: "/giant",
    start: TEXT,
    length: size,
    offset: tables.length,
    buildId: Buffer.from(buildId, "hex"),
  });
  for (const cpu of upTo(CPUS).slice(1)) session.file.fork({ ...origin, tid: SAMPLED_PID + cpu }, origin);
  const random = new Random(9);
  const place = (sample: Sample): Sample => {
    const rank = Math.floor(functions ** (random.fraction() ** 2));
    return {
      ...sample,
      pc: TEXT + FUNCTION_BYTES * ((rank * 7919) % functions) + (Number(sample.pc) % FUNCTION_BYTES),
    };
  };
  return play(session, 2 * functions, path, place);
}
