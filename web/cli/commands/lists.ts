/** The commands that list what happened, one row each time. */
import { binariesReport } from "../../analyses/binaries/columns.ts";
import type { Column } from "../../analyses/common/columns.ts";
import { QUERIES } from "../../analyses/index.ts";
import type { Ranges } from "../../analyses/ranges/query.ts";
import { SAMPLE_COLUMNS } from "../../analyses/samples/columns.ts";
import { type Run, writeTable } from "../run.ts";
import { writeNotes } from "./report.ts";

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
    for await (const each of await run.capture.query(QUERIES.ranges, run.filter, {}, run.control)) {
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

export async function samples(run: Run): Promise<void> {
  return writeTable(
    run,
    SAMPLE_COLUMNS,
    await run.capture.query(QUERIES.samples, run.filter, {}, run.control),
  );
}

export async function binaries(run: Run): Promise<void> {
  const found = await run.capture.query(QUERIES.binaries, run.filter, {}, run.control);
  const { columns, rows } = binariesReport(found);
  const shown = columns.filter(({ key }) => run.format !== "table" || !key.endsWith("build_id"));
  await writeTable(run, shown, [rows]);
  if (found.command)
    await writeNotes(run, [
      "To collect the missing ones, run this where the capture was recorded:",
      ...found.command.split("\n"),
    ]);
}
