/**
 * A summary can have 100,000 functions and 10,000 threads. As objects, they would hold the page up as they arrive
 * and again in each collection of garbage. So they travel in columns, and the functions in parcels, one to a task.
 */
import { getOrAdd } from "../../base/collections.ts";
import { isPause } from "../../core/enums.ts";
import { SUM_COUNT, type Sums, toSums, writeSums } from "../../core/sums.ts";
import type { Activity, FunctionRow, Summary } from "../../engine/index.ts";

export const BATCH_ROWS = 4000;

/** What a row lacks is NaN. */
type Numbers<Key extends string> = Record<Key, Float64Array>;

function columnsOf<Key extends string>(
  rows: readonly Partial<Record<Key, number>>[],
  keys: Key[],
): Numbers<Key> {
  const columnOf = (key: Key): Float64Array => new Float64Array(rows.map((row) => row[key] ?? NaN));
  return Object.fromEntries(keys.map((key) => [key, columnOf(key)])) as Numbers<Key>;
}

const orNothing = (value: number): number | undefined => (Number.isNaN(value) ? undefined : value);

export interface ColumnBatch extends Numbers<
  "id" | "image" | "count" | "period" | "speculative" | "total" | "totalPeriod" | "calls"
> {
  /** One after the other. */
  names: string;
  nameEnds: Uint32Array;
  binaries: string[];
  /** An index of `binaries`. */
  binary: Uint32Array;
  addresses: BigUint64Array;
  hasAddress: Uint8Array;
  /** A row without them begins with NaN. */
  sums?: Float64Array;
}

function sumsOf(functions: readonly FunctionRow[]): Float64Array | undefined {
  if (!functions.some(({ sums }) => sums)) return undefined;
  const all = new Float64Array(functions.length * SUM_COUNT).fill(NaN);
  functions.forEach(({ sums }, n) => sums && writeSums(sums, all, n * SUM_COUNT));
  return all;
}

export function toColumnBatch(functions: readonly FunctionRow[]): ColumnBatch {
  const binaries = new Map<string, number>();
  const binary = new Uint32Array(functions.map((row) => getOrAdd(binaries, row.binary, () => binaries.size)));
  let end = 0;
  return {
    ...columnsOf(functions, [
      "id",
      "image",
      "count",
      "period",
      "speculative",
      "total",
      "totalPeriod",
      "calls",
    ]),
    names: functions.map(({ name }) => name).join(""),
    nameEnds: new Uint32Array(functions.map(({ name }) => (end += name.length))),
    binaries: [...binaries.keys()],
    binary,
    addresses: new BigUint64Array(functions.map(({ address }) => address ?? 0n)),
    hasAddress: new Uint8Array(functions.map(({ address }) => Number(address !== undefined))),
    sums: sumsOf(functions),
  };
}

/** Reads its parcel on demand, so spreading or cloning one loses its fields. */
class BatchRow implements Record<keyof FunctionRow, unknown> {
  constructor(
    private readonly batch: ColumnBatch,
    private readonly at: number,
  ) {}

  get id(): number {
    return this.batch.id[this.at];
  }
  get name(): string {
    const { names, nameEnds } = this.batch;
    return names.slice(this.at && nameEnds[this.at - 1], nameEnds[this.at]);
  }
  get image(): number {
    return this.batch.image[this.at];
  }
  get binary(): string {
    return this.batch.binaries[this.batch.binary[this.at]];
  }
  get isPause(): true | undefined {
    return isPause(this.id) || undefined;
  }
  get address(): bigint | undefined {
    return this.batch.hasAddress[this.at] ? this.batch.addresses[this.at] : undefined;
  }
  get count(): number {
    return this.batch.count[this.at];
  }
  get period(): number | undefined {
    return orNothing(this.batch.period[this.at]);
  }
  get totalPeriod(): number | undefined {
    return orNothing(this.batch.totalPeriod[this.at]);
  }
  get speculative(): number | undefined {
    return orNothing(this.batch.speculative[this.at]);
  }
  get total(): number | undefined {
    return orNothing(this.batch.total[this.at]);
  }
  get calls(): number | undefined {
    return orNothing(this.batch.calls[this.at]);
  }
  get sums(): Sums | undefined {
    const values = this.batch.sums?.subarray(this.at * SUM_COUNT);
    return values && !Number.isNaN(values[0]) ? toSums(values) : undefined;
  }
}

export function fromColumnBatch(batch: ColumnBatch): FunctionRow[] {
  return Array.from(batch.id, (_, at) => new BatchRow(batch, at));
}

interface ActivityColumns extends Numbers<Exclude<keyof Activity, "name">> {
  names: string[];
}

function toActivityColumns(lanes: readonly Activity[]): ActivityColumns {
  return {
    ...columnsOf(lanes, ["cpu", "pid", "tid", "count", "cycles", "execution", "period", "exceptions"]),
    names: lanes.map(({ name }) => name),
  };
}

function fromActivityColumns({
  names,
  cpu,
  pid,
  tid,
  count,
  cycles,
  execution,
  period,
  exceptions,
}: ActivityColumns): Activity[] {
  return names.map((name, n) => ({
    cpu: cpu[n],
    pid: pid[n],
    tid: tid[n],
    name,
    count: count[n],
    cycles: cycles[n],
    execution: execution[n],
    period: period[n],
    exceptions: exceptions[n],
  }));
}

export interface PackedSummary extends Omit<Summary, "functions" | "threads"> {
  threads: ActivityColumns;
  first: ColumnBatch;
  /** How many more there are to fetch. */
  batches: number;
}

export function packSummary({ functions, threads, ...rest }: Summary): PackedSummary {
  return {
    ...rest,
    threads: toActivityColumns(threads),
    first: toColumnBatch(functions.slice(0, BATCH_ROWS)),
    batches: Math.max(0, Math.ceil(functions.length / BATCH_ROWS) - 1),
  };
}

/** With the functions of the first parcel. */
export function unpackSummary({ threads, first, batches: _, ...rest }: PackedSummary): Summary {
  return { ...rest, threads: fromActivityColumns(threads), functions: fromColumnBatch(first) };
}
