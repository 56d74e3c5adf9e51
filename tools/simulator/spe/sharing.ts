import { upTo } from "../lists.ts";
import type { Operation } from "../opcodes.ts";
import { loadProgram } from "../program.ts";
import { Random } from "../random.ts";
import { loadSample, storeSample } from "./costs.ts";
import type { Sample } from "./sample.ts";
import type { SampleRow } from "./truth.ts";

const SHARING = { stats: "false", total: "true", limits: "none" };
const LINE_BYTES = 64;

function accessor(name: string, variable: string, offset: number) {
  const program = loadProgram("counters");
  const { start, end } = program.symbol(name);
  const find = (op: Operation) =>
    upTo((end - start) / 4)
      .map((n) => start + 4 * n)
      .find((pc) => program.operationAt(pc) === op);
  const load = find("load");
  if (load === undefined) throw new Error(`${name} has no load`);
  return { load, store: find("store"), dataVa: program.symbol(variable).start + offset };
}

/** Samples of one of the two threads of `counters`, on a Neoverse core. */
export function sharingSamples(thread: 0 | 1, count: number): Sample[] {
  const random = new Random(thread);
  const accessors = [
    [thread ? accessor("count_miss", "stats", 8) : accessor("count_hit", "stats", 0), 5],
    [accessor("add_total", "total", 0), 2],
    [accessor("read_limit", "limits", 8), 3],
  ] as const;
  return upTo(count).map(() => {
    const { load, store, dataVa } = random.weighted(accessors);
    if (store && random.chance(0.5)) return storeSample({ pc: store, dataVa, walksTables: false }, random);
    const from =
      store && random.chance(0.6)
        ? ({ source: 9, level: "peer" } as const)
        : ({ source: 0, level: "l1" } as const);
    return loadSample({ pc: load, dataVa, walksTables: false }, from, random);
  });
}

/** The rows of `report --by cacheline` for the truth of the case spe-sharing. */
export function sharedLines(
  truth: readonly SampleRow[],
): { line: number; symbol: string; sharing: string; samples: number }[] {
  return Object.entries(SHARING).map(([symbol, sharing]) => {
    const line = loadProgram("counters").symbol(symbol).start;
    const offsets = truth.map((row) => parseInt(row.data_va, 16) - line);
    return {
      line,
      symbol,
      sharing,
      samples: offsets.filter((offset) => offset >= 0 && offset < LINE_BYTES).length,
    };
  });
}
