// Draws random SPE samples for tests and benchmarks. The instructions are ones that the example server
// `shopd` really executed, while their data addresses and costs are made up.

import type { Integer } from "../bytes.ts";
import { upTo } from "../lists.ts";
import { INSTRUCTION_BYTES } from "../opcodes.ts";
import { Random } from "../random.ts";
import { loadRun } from "../runs.ts";
import { loadSample, nonMemorySample, storeSample } from "./costs.ts";
import { Midr, dataSourcesOfModel } from "./models.ts";
import type { Sample } from "./sample.ts";

export interface DrawOptions {
  /** The CPU model, which decides the data source values. */
  midr?: number;
  /** The share of samples that are moved into a kernel at EL2. */
  kernelShare?: number;
  /** Whether loads and stores also have a physical address. */
  physicalAddresses?: boolean;
}

const HEAP_START = 0x5500200000;
const HEAP_BYTES = 2 ** 26;
const PHYSICAL_BASE = 0x80000000;
const KERNEL_TEXT = 0xffff800080000000n;
/** An interval with jitter is longer by a random number of instructions below this. */
const JITTER_RANGE = 256;

const kernelAddress = (address: Integer): bigint => KERNEL_TEXT | BigInt.asUintN(24, BigInt(address));

function movedToKernel(sample: Sample): Sample {
  const { pc, target, dataVa } = sample;
  return {
    ...sample,
    el: 2,
    pc: kernelAddress(pc),
    target: target && kernelAddress(target),
    dataVa: dataVa && kernelAddress(dataVa),
  };
}

export function drawSamples(count: number, seed: number, options: DrawOptions = {}): Sample[] {
  const { midr = Midr.NEOVERSE_N1, kernelShare = 0, physicalAddresses = false } = options;
  const { program, path } = loadRun("shopd");
  const random = new Random(seed);
  const weightedSources = dataSourcesOfModel(midr).map(
    (source) => [source, source.level === "l1" ? 12 : 1] as const,
  );

  function drawInstruction(): { pc: number; nextPc: number } {
    // The path has a start and an end for each executed range. The last range is left out, having no
    // successor.
    const index = 2 * random.between(0, path.length / 2 - 1);
    const start = path[index];
    const end = path[index + 1];
    const pc = start + INSTRUCTION_BYTES * random.between(0, (end - start) / INSTRUCTION_BYTES);
    const isLastOfRange = pc + INSTRUCTION_BYTES >= end;
    return { pc, nextPc: isLastOfRange ? path[index + 2] : pc + INSTRUCTION_BYTES };
  }

  function draw(): Sample {
    const { pc, nextPc } = drawInstruction();
    const op = program.operationAt(pc);
    if (op === "branch" || op === "other") return nonMemorySample(program, pc, nextPc, random);
    // The offsets follow a power law: a few cache lines are hot, and most are touched once.
    const offset = (8 * Math.floor((1 - random.fraction()) ** -2.5)) % HEAP_BYTES;
    const access = { pc, dataVa: HEAP_START + offset, walksTables: random.chance(0.02) };
    const sample =
      op === "load"
        ? loadSample(access, random.weighted(weightedSources), random)
        : storeSample(access, random);
    return physicalAddresses ? { ...sample, dataPa: PHYSICAL_BASE + offset } : sample;
  }

  return upTo(count).map(() => (random.chance(kernelShare) ? movedToKernel(draw()) : draw()));
}

/**
 * Returns the PCs that SPE picks in a loop whose PCs are `body`. Without jitter, an interval that is a
 * multiple of the loop's length picks the same one each time.
 */
export function pickInLoop(
  body: readonly number[],
  interval: number,
  count: number,
  jitter?: Random,
): number[] {
  let executed = 0;
  return upTo(count).map(() => {
    executed += interval + (jitter?.between(0, JITTER_RANGE) ?? 0);
    return body[executed % body.length];
  });
}
