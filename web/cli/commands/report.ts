// `sightline report`: a table of counts by function, or by whatever `--by` names. In the format "table",
// which is for people, a report of SPE samples is preceded by insights, which say in sentences where the
// latency comes from.

import type { ReportSettings } from "../../analyses/common/analysis.ts";
import { insightSentence } from "../../analyses/common/insight.ts";
import { QUERIES, type ReportKey, REPORTS } from "../../analyses/index.ts";
import { formatList } from "../../base/format.ts";
import type { Axis } from "../../core/enums.ts";
import { requireSource, sampledEventOf } from "../../engine/index.ts";
import { printable } from "../../export/text-tables.ts";
import type { CommandContext } from "../session.ts";
import { maxRowsFor, withEstimates, writeNotes, writeReport } from "../tables.ts";

interface ReportOptions {
  /** What a row stands for, such as a function or a cache line. */
  by: ReportKey;
  /** The most rows to write, or 0 for all. */
  limit?: number;
  /** The bytes of a cache line and of a page. Commander leaves an option with choices as text. */
  lineSize: string;
  pageSize: string;
  /** Multiplies counts of SPE samples by the sampling interval. */
  estimate?: boolean;
  /** Adds each traced function's calls, and its totals with its callees. */
  inclusive?: boolean;
  /** What those calls are measured in: time, cycles or instructions. */
  axis?: Axis;
  /** `--no-insights` makes it false. */
  insights: boolean;
}

const MAX_LISTED_EVENTS = 8;

async function insightsText(
  { capture, filter, control }: CommandContext,
  { lineSize }: ReportSettings,
): Promise<string> {
  const { insights, caveats } = await capture.query(QUERIES.diagnose, filter, { lineSize }, control);
  const lines = [
    ...insights.flatMap((insight, n) => [`${n + 1}. ${insightSentence(insight)}`, `   ${insight.advice}`]),
    ...caveats,
  ];
  return lines.length > 0 ? `${lines.map(printable).join("\n")}\n\n` : "";
}

/**
 * A report counts the trace or the samples of one perf event, so a note names the other events with samples.
 */
function notesOnOtherEvents({ capture, filter }: CommandContext): string[] {
  const shown = sampledEventOf(capture.recording, filter.sampled)?.name;
  const others = capture.info.sampled.map(({ name }) => name).filter((name) => name !== shown);
  if (others.length === 0) return [];
  const counted = shown ? `These are the samples of ${shown}. ` : "";
  return [`${counted}--event picks those of ${formatList(others, MAX_LISTED_EVENTS)}.`];
}

export async function report(context: CommandContext, options: ReportOptions): Promise<void> {
  // The source is the kind of data that is counted: CoreSight trace, SPE samples, or a perf event's samples.
  // This throws if the capture has no such data.
  const source = requireSource(context.capture, context.filter);
  const settings: ReportSettings = {
    inclusive: options.inclusive,
    axis: options.axis,
    lineSize: Number(options.lineSize),
    pageSize: Number(options.pageSize),
    maxRows: maxRowsFor(context, options.limit),
  };
  // Insights are about latency, which only SPE samples have.
  const showsInsights = context.format === "table" && options.insights && source.has.latency;
  // The pass over the capture that finds the insights also caches the counts by function. If it runs first,
  // the table by function needs no pass of its own.
  const earlyInsights =
    showsInsights && options.by === "function" ? await insightsText(context, settings) : undefined;
  const table = withEstimates(context, await REPORTS[options.by](context, settings), options.estimate);
  if (showsInsights) await context.write(earlyInsights ?? (await insightsText(context, settings)));

  await writeReport(context, table, options.limit);
  await writeNotes(context, [...(table.notes ?? []), ...notesOnOtherEvents(context)]);
}
