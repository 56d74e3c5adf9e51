import type { Integer } from "../bytes.ts";
import { upTo } from "../lists.ts";
import { Random } from "../random.ts";
import { loadRun } from "../runs.ts";
import { loadSample, plainSample, storeSample } from "./costs.ts";
import { Midr, sourcesOf } from "./models.ts";
import type { Sample } from "./sample.ts";

export interface DrawOptions {
  midr?: number;
  /** The share of samples that are moved into a kernel at EL2. */
  kernelShare?: number;
  physicalAddresses?: boolean;
}

const HEAP = 0x5500200000;
const HEAP_BYTES = 2 ** 26;
const PHYSICAL_BASE = 0x80000000;

const kernelAddress = (address: Integer) => 0xffff800080000000n | BigInt.asUintN(24, BigInt(address));

function inKernel(sample: Sample): Sample {
  const { pc, target, dataVa } = sample;
  return {
    ...sample,
    el: 2,
    pc: kernelAddress(pc),
    target: target && kernelAddress(target),
    dataVa: dataVa && kernelAddress(dataVa),
  };
}

/** Samples of instructions that `shopd` executed. Their data addresses and costs are drawn at random. */
export function drawSamples(count: number, seed: number, options: DrawOptions = {}): Sample[] {
  const { midr = Midr.NEOVERSE_N1, kernelShare = 0, physicalAddresses = false } = options;
  const { program, path } = loadRun("shopd");
  const random = new Random(seed);
  const sources = sourcesOf(midr).map((each) => [each, each.level === "l1" ? 12 : 1] as const);

  function draw(): Sample {
    // The last range has no successor.
    const at = 2 * random.between(0, path.length / 2 - 1);
    const pc = path[at] + 4 * random.between(0, (path[at + 1] - path[at]) / 4);
    const op = program.operationAt(pc);
    if (op === "branch" || op === "other")
      return plainSample(program, pc, pc + 4 < path[at + 1] ? pc + 4 : path[at + 2], random);
    // A long tail: a few lines are hot, and most are touched once.
    const offset = (8 * Math.floor((1 - random.fraction()) ** -2.5)) % HEAP_BYTES;
    const access = { pc, dataVa: HEAP + offset, walksTables: random.chance(0.02) };
    const sample =
      op === "load" ? loadSample(access, random.weighted(sources), random) : storeSample(access, random);
    return physicalAddresses ? { ...sample, dataPa: PHYSICAL_BASE + offset } : sample;
  }

  return upTo(count).map(() => (random.chance(kernelShare) ? inKernel(draw()) : draw()));
}

/**
 * The PCs that SPE picks in a loop of `body`. Without jitter, an interval that is a multiple of the loop's length
 * picks the same one each time.
 */
export function pickInLoop(
  body: readonly number[],
  interval: number,
  count: number,
  jitter?: Random,
): number[] {
  let executed = 0;
  return upTo(count).map(() => {
    executed += interval + (jitter?.between(0, 256) ?? 0);
    return body[executed % body.length];
  });
}
