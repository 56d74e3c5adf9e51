// Simulates SPE samples of two threads that contend for cache lines in the example program
// programs/counters.c, and gives the results that an analysis of sharing should reach. The test case
// spe-sharing is made of them.

import { upTo } from "../lists.ts";
import { INSTRUCTION_BYTES } from "../opcodes.ts";
import { loadProgram } from "../program.ts";
import { Random } from "../random.ts";
import { loadSample, storeSample } from "./costs.ts";
import type { DataSource } from "./models.ts";
import type { Sample } from "./sample.ts";
import type { SampleRow } from "./truth.ts";

/** The kind of sharing of each variable. Each one starts a cache line. */
const SHARING_BY_VARIABLE = { stats: "false", total: "true", limits: "none" };
const CACHE_LINE_BYTES = 64;
// These are data sources of a Neoverse core.
const FROM_L1: DataSource = { source: 0, level: "l1" };
const FROM_PEER_CORE: DataSource = { source: 9, level: "peer" };

/** The instructions with which a function accesses a variable. */
interface Accessor {
  loadPc: number;
  /** This is undefined if the function only reads. */
  storePc?: number;
  dataVa: number;
}

interface SharedLine {
  /** The address of the cache line. */
  line: number;
  symbol: string;
  sharing: string;
  samples: number;
}

function findAccessor(functionName: string, variable: string, offset: number): Accessor {
  const program = loadProgram("counters");
  const { start, end } = program.symbol(functionName);
  const pcs = upTo((end - start) / INSTRUCTION_BYTES).map((n) => start + INSTRUCTION_BYTES * n);
  const loadPc = pcs.find((pc) => program.operationAt(pc) === "load");
  const storePc = pcs.find((pc) => program.operationAt(pc) === "store");
  if (loadPc === undefined) throw new Error(`${functionName} has no load`);
  return { loadPc, storePc, dataVa: program.symbol(variable).start + offset };
}

/** Draws samples of one of the two threads. */
export function sharingSamples(thread: 0 | 1, count: number): Sample[] {
  const random = new Random(thread);
  // Each thread counts in its own field of `stats`, which is what makes that sharing false.
  const statsAccessor =
    thread === 0 ? findAccessor("count_hit", "stats", 0) : findAccessor("count_miss", "stats", 8);
  const weightedAccessors = [
    [statsAccessor, 5],
    [findAccessor("add_total", "total", 0), 2],
    [findAccessor("read_limit", "limits", 8), 3],
  ] as const;
  return upTo(count).map(() => {
    const { loadPc, storePc, dataVa } = random.weighted(weightedAccessors);
    const isWritten = storePc !== undefined;
    if (isWritten && random.chance(0.5))
      return storeSample({ pc: storePc, dataVa, walksTables: false }, random);
    const dataSource = isWritten && random.chance(0.6) ? FROM_PEER_CORE : FROM_L1;
    return loadSample({ pc: loadPc, dataVa, walksTables: false }, dataSource, random);
  });
}

/** Returns the rows that `report --by cacheline` should give for the expected samples of the case. */
export function sharedLines(truth: readonly SampleRow[]): SharedLine[] {
  const addresses = truth.map((row) => parseInt(row.data_va, 16));
  return Object.entries(SHARING_BY_VARIABLE).map(([symbol, sharing]) => {
    const line = loadProgram("counters").symbol(symbol).start;
    const inLine = addresses.filter((address) => address >= line && address < line + CACHE_LINE_BYTES);
    return { line, symbol, sharing, samples: inLine.length };
  });
}
