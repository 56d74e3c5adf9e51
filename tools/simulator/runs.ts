/** The executions that QEMU recorded, as Brotli files of little-endian words. */
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { memoized, upTo } from "./lists.ts";
import { RUNS } from "./paths.ts";
import { loadProgram, type Program } from "./program.ts";

export const TRACED_PROGRAMS = ["launcher", "sieve", "orders", "shopd", "logpack"] as const;
export type TracedProgram = (typeof TRACED_PROGRAMS)[number];

export interface Run {
  program: Program;
  /** Start and exclusive end of each range in turn. A range ends at a taken branch or a system call. */
  path: Float64Array;
}

/** One instruction that a thread of `recommend` executed. */
export interface SampledInstruction {
  thread: number;
  pc: number;
  nextPc: number;
  /** 0 if it accessed no memory. */
  dataAddress: number;
}

/** The mean number of instructions between two sampled ones. */
export const SAMPLE_PERIOD = 1024;
/** Every call of this function is among the sampled instructions, to show where the threads meet. */
export const BARRIER_FUNCTION = "barrier_wait";

function save(file: string, data: NodeJS.ArrayBufferView): void {
  const params = { [constants.BROTLI_PARAM_QUALITY]: 9 };
  writeFileSync(join(RUNS, file), brotliCompressSync(data, { params }));
}

const load = (file: string) => new Uint8Array(brotliDecompressSync(readFileSync(join(RUNS, file)))).buffer;

/** `path` is in the linker's addresses. */
export function savePath(name: TracedProgram, path: number[]): void {
  save(`${name}.path.br`, Uint32Array.from(path));
}

export const loadRun = memoized((name: TracedProgram): Run => {
  const program = loadProgram(name);
  const path = new Float64Array(new Uint32Array(load(`${name}.path.br`)));
  return { program, path: program.bias ? path.map((address) => address + program.bias) : path };
});

/** `words` are as the tracer writes them. */
export function saveSampledInstructions(words: Buffer): void {
  save("recommend.samples.br", words);
}

export function loadSampledInstructions(): SampledInstruction[] {
  const words = new BigUint64Array(load("recommend.samples.br"));
  return upTo(words.length / 4).map((n) => ({
    thread: Number(words[4 * n]),
    pc: Number(words[4 * n + 1]),
    nextPc: Number(words[4 * n + 2]),
    dataAddress: Number(words[4 * n + 3]),
  }));
}
