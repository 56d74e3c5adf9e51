import type { ReportSettings } from "../../analyses/common/analysis.ts";
import { estimated, type Report } from "../../analyses/common/columns.ts";
import { sentenceOf } from "../../analyses/common/insight.ts";
import { QUERIES, type ReportKey, REPORTS } from "../../analyses/index.ts";
import { batchesOf } from "../../base/collections.ts";
import { formatCount, formatList } from "../../base/format.ts";
import { InputError } from "../../base/input-error.ts";
import type { Axis } from "../../core/enums.ts";
import { refuseUnlessDecodable, sampledEventOf } from "../../engine/index.ts";
import { printable } from "../../export/text-tables.ts";
import { type Run, writeTable } from "../run.ts";

/** A table for people stops here, unless it is told otherwise. */
export const DEFAULT_LIMIT = 50;
const ROWS_PER_WRITE = 1000;

interface Options {
  by: ReportKey;
  limit?: number;
  lineSize: string;
  pageSize: string;
  estimate?: boolean;
  inclusive?: boolean;
  axis?: Axis;
  insights: boolean;
}

/** A table for people would not fit a terminal with these. */
const ONLY_FOR_PROGRAMS =
  /^(file|lineno|(execution_)?latency|latency_percent|p\d\d|physical|mean_(issue|translation|rest)|(issue|translation|rest)_p\d\d|l[123]|peer|dram|remote|io|calle[re]_binary)$/;

export function scaled<Row>({ capture, filter }: Run, report: Report<Row>, estimate = false): Report<Row> {
  if (!estimate || capture.info.trace !== "spe" || filter.sampled) return report;
  if (capture.info.interval) return estimated(report, capture.info.interval);
  throw new InputError(
    "This capture does not say its sampling interval.",
    "Leave --estimate out, or record with `-c`.",
  );
}

/** Notes go with a table for people, and to standard error beside one for programs. */
export async function writeNotes(run: Run, notes: string[] = []): Promise<void> {
  for (const note of notes.map(printable)) {
    if (run.format === "table") await run.write(`${note}\n`);
    else console.error(`sightline: note: ${note}`);
  }
}

async function insightsOf({ capture, filter, control }: Run, { lineSize }: ReportSettings): Promise<string> {
  const { insights, caveats } = await capture.query(QUERIES.diagnose, filter, { lineSize }, control);
  const lines = [
    ...insights.flatMap((insight, n) => [`${n + 1}. ${sentenceOf(insight)}`, `   ${insight.advice}`]),
    ...caveats,
  ];
  return lines.length ? `${lines.map(printable).join("\n")}\n\n` : "";
}

function otherEvents({ capture }: Run, shown: string | undefined): string[] {
  const others = capture.info.sampled.map(({ name }) => name).filter((name) => name !== shown);
  const counted = shown ? `These are the samples of ${shown}. ` : "";
  return others.length ? [`${counted}--event picks those of ${formatList(others, 8)}.`] : [];
}

const limitOf = ({ format }: Run, most?: number): number =>
  (most ?? (format === "table" ? DEFAULT_LIMIT : 0)) || Infinity;

export async function writeReport<Row>(
  run: Run,
  { columns, rows, omitted = 0 }: Report<Row>,
  most?: number,
  onlyForPrograms = ONLY_FOR_PROGRAMS,
): Promise<void> {
  const forPeople = run.format === "table";
  const limit = limitOf(run, most);
  await writeTable(
    run,
    columns.filter(({ key }) => !forPeople || key === columns[0].key || !onlyForPrograms.test(key)),
    // A table for people takes its widths from the first batch.
    forPeople ? [rows.slice(0, limit)] : batchesOf(rows.slice(0, limit), ROWS_PER_WRITE),
  );
  const more = rows.length + omitted - limit;
  if (forPeople && more > 0) await run.write(`... and ${formatCount(more)} more; --limit 0 shows all.\n`);
  if (forPeople && !rows.length)
    await run.write("Nothing of this kind was decoded that passes the filters.\n");
}

export async function report(run: Run, options: Options): Promise<void> {
  const event = sampledEventOf(run.capture.recording, run.filter.sampled);
  refuseUnlessDecodable(run.capture, run.filter);
  const forPeople = run.format === "table";
  const settings = {
    inclusive: options.inclusive,
    axis: options.axis,
    lineSize: Number(options.lineSize),
    pageSize: Number(options.pageSize),
    maxRows: limitOf(run, options.limit),
  };
  const hasInsights = forPeople && !event && options.insights && run.capture.info.trace === "spe";
  // Their pass leaves all that a profile needs.
  const early = hasInsights && options.by === "function" ? await insightsOf(run, settings) : undefined;
  const { notes, ...table } = scaled(run, await REPORTS[options.by](run, settings), options.estimate);
  if (hasInsights) await run.write(early ?? (await insightsOf(run, settings)));

  await writeReport(run, table, options.limit);
  await writeNotes(run, [...(notes ?? []), ...otherEvents(run, event?.name)]);
}
