/** The commands that write one table. */
import { formatCount } from "../../engine/format.ts";
import type { Ranges } from "../../engine/queries/ranges.ts";
import { CALL_COLUMNS, type Column, type Report, REPORTS, SAMPLE_COLUMNS } from "../../engine/tables.ts";
import { type Run, writeTable } from "../run.ts";

/** A table for people stops here, unless it is told otherwise. */
export const DEFAULT_LIMIT = 50;
const RANGES_IN_BATCH = 8192;

type RangeRow = [ranges: Ranges, row: number];

const RANGE_COLUMNS: Column<RangeRow>[] = [
  { key: "cpu", title: "CPU", kind: "id", value: ([{ cpu }]) => cpu },
  { key: "tid", title: "TID", kind: "id", value: ([{ tid }]) => (tid < 0 ? undefined : tid) },
  { key: "start", title: "Start", kind: "hex", value: ([{ start }, row]) => start[row] },
  { key: "end", title: "End", kind: "hex", value: ([{ end }, row]) => end[row] },
];

export function ranges(run: Run): Promise<void> {
  async function* batches(): AsyncGenerator<RangeRow[]> {
    let batch: RangeRow[] = [];
    for await (const each of run.capture.ranges(run.filter, run.control)) {
      for (let row = 0; row < each.start.length; row++) {
        if (batch.push([each, row]) < RANGES_IN_BATCH) continue;
        yield batch;
        batch = [];
      }
    }
    yield batch;
  }
  return writeTable(run, RANGE_COLUMNS, batches());
}

export function samples(run: Run): Promise<void> {
  return writeTable(run, SAMPLE_COLUMNS, run.capture.samples(run.filter, run.control));
}

export async function calls(run: Run, options: { function: string }): Promise<void> {
  await writeTable(run, CALL_COLUMNS, [await run.capture.calls(options.function, run.filter, run.control)]);
}

export async function report(run: Run, options: { by: keyof typeof REPORTS; limit?: number }): Promise<void> {
  run.capture.requireTrace();
  const { columns, rows } = REPORTS[options.by](
    await run.capture.summary(run.filter, run.control),
  ) as Report<unknown>;
  const limit = (options.limit ?? (run.format === "table" ? DEFAULT_LIMIT : 0)) || Infinity;
  await writeTable(run, columns, [rows.slice(0, limit)]);
  if (run.format !== "table") return;
  if (rows.length > limit)
    await run.write(`... and ${formatCount(rows.length - limit)} more; --limit 0 shows all.\n`);
  if (!rows.length) await run.write("Nothing was decoded that passes the filters.\n");
}
