/** Rebuilds the programs and records their runs under QEMU. */
import { execFileSync } from "node:child_process";
import { closeSync, mkdirSync, mkdtempSync, openSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { RUNS, SYMFS, TRACER_SOURCE } from "../paths.ts";
import { loadProgram, type Program, type ProgramName } from "../program.ts";
import {
  BARRIER_FUNCTION,
  SAMPLE_PERIOD,
  savePath,
  saveSampledInstructions,
  TRACED_PROGRAMS,
} from "../runs.ts";
import { sourcesOf } from "../sources.ts";
import { buildFixtures } from "./fixtures.ts";
import { logInput, serverInput } from "./requests.ts";
import { AARCH64, compile, inSymfs, runTool } from "./toolchain.ts";

const INPUTS: Partial<Record<ProgramName, () => string>> = { shopd: serverInput, logpack: logInput };

function buildProgram(name: ProgramName): void {
  const linking = name === "orders" ? "-fPIE -static-pie" : "-fno-pie -static";
  const inputs = sourcesOf(name).filter((file) => !file.endsWith(".h"));
  compile(AARCH64, inSymfs(`usr/bin/${name}`), `${linking} -mgeneral-regs-only`, inputs);
}

/** Returns what the tracer wrote. */
function emulate(name: ProgramName, scratch: string, ...tracerOptions: string[]): Buffer {
  const [inputFile, outputFile] = [join(scratch, "input"), join(scratch, "output")];
  // A file, since reads from a pipe could come out short.
  writeFileSync(inputFile, INPUTS[name]?.() ?? "");
  const input = openSync(inputFile, "r");
  const plugin = [join(scratch, "tracer.so"), `out=${outputFile}`, ...tracerOptions].join(",");
  // The program's path and environment lie on its stack, and would move the addresses there.
  execFileSync("qemu-aarch64", ["-cpu", "neoverse-n1", "-U", "PATH", "-plugin", plugin, `usr/bin/${name}`], {
    cwd: SYMFS,
    env: { PATH: process.env.PATH },
    stdio: [input, "ignore", "inherit"],
  });
  closeSync(input);
  return readFileSync(outputFile);
}

/** Joins QEMU's blocks into ranges, in the linker's addresses. */
function pathOf(program: Program, blocks: Buffer): number[] {
  const emulatorBias = blocks.readBigUInt64LE(0) - program.elf.entry;
  const path: number[] = [];
  for (let at = 0; at < blocks.length; at += 16) {
    const start = Number(blocks.readBigUInt64LE(at) - emulatorBias);
    const end = start + 4 * blocks.readUInt32LE(at + 8);
    if (path.at(-1) === start && program.flowAt(program.bias + start - 4) !== "syscall")
      path[path.length - 1] = end;
    else path.push(start, end);
  }
  return path;
}

export function record(): void {
  const scratch = mkdtempSync(join(tmpdir(), "sightline-record-"));
  try {
    buildFixtures(scratch);
    for (const name of [...TRACED_PROGRAMS, "counters", "recommend"] as const) buildProgram(name);
    runTool("g++", [
      "-O2",
      "-std=c++20",
      "-shared",
      "-fPIC",
      TRACER_SOURCE,
      "-o",
      join(scratch, "tracer.so"),
    ]);
    mkdirSync(RUNS, { recursive: true });
    for (const name of TRACED_PROGRAMS) savePath(name, pathOf(loadProgram(name), emulate(name, scratch)));
    const barrier = loadProgram("recommend").symbol(BARRIER_FUNCTION).start;
    saveSampledInstructions(emulate("recommend", scratch, `period=${SAMPLE_PERIOD}`, `mark=${barrier}`));
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
