import type { Axis } from "../../engine/enums.ts";
import { formatCount, formatList } from "../../engine/format.ts";
import { sentenceOf } from "../../engine/insights.ts";
import type { QueryName, QueryOptions, QueryResult } from "../../engine/queries/index.ts";
import { sampledEventOf } from "../../engine/queries/plain-samples.ts";
import type { Summary } from "../../engine/queries/summary.ts";
import { edgeReport } from "../../engine/tables/calls.ts";
import { branchReport, instructionReport, sourceReport, targetReport } from "../../engine/tables/code.ts";
import { estimated, type Report } from "../../engine/tables/columns.ts";
import { fileCoverageReport, functionCoverageReport } from "../../engine/tables/coverage.ts";
import {
  cacheLineReport,
  dataReport,
  eventReport,
  levelReport,
  mappingReport,
  nodeReport,
  operationReport,
  pageReport,
} from "../../engine/tables/memory.ts";
import { binaryReport, cpuReport, functionReport, threadReport } from "../../engine/tables/profile.ts";
import { printable } from "../../export/text-tables.ts";
import { InputError } from "../../perf/source.ts";
import { type Run, writeTable } from "../run.ts";

/** A table for people stops here, unless it is told otherwise. */
export const DEFAULT_LIMIT = 50;

interface Options {
  by: keyof typeof REPORTS;
  limit?: number;
  lineSize: string;
  pageSize: string;
  estimate?: boolean;
  inclusive?: boolean;
  axis?: Axis;
  insights: boolean;
}

interface Settings extends Pick<Options, "inclusive" | "axis"> {
  lineSize: number;
  pageSize: number;
}

type Maker = (run: Run, settings: Settings) => Promise<Report<unknown>>;

const ofSummary =
  <Row>(make: (summary: Summary) => Report<Row>): Maker =>
  async ({ capture, filter, control }) =>
    make(await capture.summary(filter, control));

function ofQuery<Name extends QueryName, Row>(
  name: Name,
  make: (result: QueryResult<Name>) => Report<Row>,
  options?: QueryOptions<Name>,
): Maker {
  return async ({ capture, filter, control }, settings) =>
    make(await capture.query(name, filter, { ...settings, ...options } as QueryOptions<Name>, control));
}

const byFunction: Maker = async ({ capture, filter, control }, { inclusive, axis }) => {
  const times =
    inclusive && capture.info.trace === "etm" && !filter.sampled
      ? await capture.query("functionTimes", filter, { axis }, control)
      : undefined;
  return functionReport(await capture.summary(filter, { ...control, stacks: inclusive }), times);
};

const REPORTS = {
  function: byFunction,
  binary: ofSummary(binaryReport),
  thread: ofSummary(threadReport),
  cpu: ofSummary(cpuReport),
  source: ofQuery("hotCode", sourceReport),
  instruction: ofQuery("hotCode", instructionReport),
  branch: ofQuery("branches", branchReport),
  target: ofQuery("branches", targetReport),
  caller: ofQuery("functionTimes", edgeReport),
  coverage: ofQuery("coverage", functionCoverageReport),
  "file-coverage": ofQuery("coverage", fileCoverageReport),
  level: ofQuery("memory", levelReport, { parts: ["latencies"] }),
  cacheline: ofQuery("cacheLines", cacheLineReport),
  page: ofQuery("memory", (memory) => pageReport(memory), { parts: ["pages"] }),
  data: ofQuery("memory", dataReport, { parts: ["data"] }),
  mapping: ofQuery("memory", mappingReport, { parts: ["data"] }),
  node: ofQuery("memory", nodeReport, { parts: ["nodes"] }),
  operation: ofQuery("operations", operationReport),
  event: ofQuery("operations", eventReport),
};

export const REPORT_KEYS = Object.keys(REPORTS);

/** A table for people would not fit a terminal with these. */
const ONLY_FOR_PROGRAMS =
  /^(file|lineno|latency|physical|mean_(issue|translation|rest)|(issue|translation|rest)_p\d\d|l[123]|peer|dram|remote|io|calle[re]_binary)$/;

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

async function writeInsights(
  { capture, filter, control, write }: Run,
  { lineSize }: Settings,
): Promise<void> {
  const { insights, caveats } = await capture.query("diagnose", filter, { lineSize }, control);
  const lines = [
    ...insights.flatMap((insight, n) => [`${n + 1}. ${sentenceOf(insight)}`, `   ${insight.advice}`]),
    ...caveats,
  ];
  if (lines.length) await write(`${lines.map(printable).join("\n")}\n\n`);
}

function otherEvents({ capture }: Run, shown: string | undefined): string[] {
  const others = capture.info.sampled.map(({ name }) => name).filter((name) => name !== shown);
  const counted = shown ? `These are the samples of ${shown}. ` : "";
  return others.length ? [`${counted}--event picks those of ${formatList(others, 8)}.`] : [];
}

export async function report(run: Run, options: Options): Promise<void> {
  const event = sampledEventOf(run.capture.recording, run.filter.sampled);
  if (!event) run.capture.requireTrace();
  const forPeople = run.format === "table";
  const settings = {
    inclusive: options.inclusive,
    axis: options.axis,
    lineSize: Number(options.lineSize),
    pageSize: Number(options.pageSize),
  };
  const { columns, rows, notes } = scaled(run, await REPORTS[options.by](run, settings), options.estimate);
  if (forPeople && !event && options.insights && run.capture.info.trace === "spe")
    await writeInsights(run, settings);

  const limit = (options.limit ?? (forPeople ? DEFAULT_LIMIT : 0)) || Infinity;
  await writeTable(
    run,
    columns.filter(({ key }) => !forPeople || key === columns[0].key || !ONLY_FOR_PROGRAMS.test(key)),
    [rows.slice(0, limit)],
  );
  if (forPeople && rows.length > limit)
    await run.write(`... and ${formatCount(rows.length - limit)} more; --limit 0 shows all.\n`);
  if (forPeople && !rows.length)
    await run.write("Nothing of this kind was decoded that passes the filters.\n");
  await writeNotes(run, [...(notes ?? []), ...otherEvents(run, event?.name)]);
}
