import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { annotationReport } from "../../../analyses/annotate/columns.ts";
import type { AnnotatedInstruction, Annotation } from "../../../analyses/annotate/query.ts";
import { describeCoverage } from "../../../analyses/coverage/columns.ts";
import { instructionReport, sourceReport } from "../../../analyses/hot-code/columns.ts";
import { formatCount, formatHex } from "../../../base/format.ts";
import { weightOf } from "../../../engine/index.ts";
import { tableText } from "../../../export/text-tables.ts";
import { bytesAt, filterOfCode, Link, viewOfCalls, viewOfSamples } from "../../components/links.tsx";
import { Notes, Pending } from "../../components/pending.tsx";
import { REQUESTED_ROWS, truncationNotes } from "../../components/report-rows.ts";
import { exactSearch } from "../../components/search.ts";
import { Cards, TableCard } from "../../components/table-card.tsx";
import { SaveButtons } from "../../components/toolbar.tsx";
import { hasCapability } from "../../state/capture.ts";
import { useEstimatedCounts, useQuery } from "../../state/query.ts";
import { navigate, view, viewOfTab, viewWith } from "../../state/view.ts";
import { InstructionDetails } from "./details.tsx";
import { Disassembly } from "./disassembly.tsx";
import { SourceListing } from "./source.tsx";

const COUNT_KEYS = [
  "execution_percent",
  "samples",
  "operations",
  "mean_execution",
  "instructions",
  "block_cycles",
  "ipc",
];
const SHORT_TITLES: Record<string, string> = {
  execution_percent: "Execution",
  mean_execution: "Mean",
  block_cycles: "Cycles",
};
const HOT_KEYS = [
  "function",
  "samples",
  "instructions",
  "execution_percent",
  "mean_execution",
  "execution_p99",
  "waits_for",
  "cycles",
];

function HotCode(): JSX.Element {
  const code = useQuery("hotCode", { limit: REQUESTED_ROWS });
  const reports = useMemo(
    () =>
      code && {
        lines: truncationNotes(sourceReport(code)),
        instructions: truncationNotes({ ...instructionReport(code), notes: [] }),
      },
    [code],
  );
  if (!reports) return <Pending />;
  const keys = hasCapability("latency") ? HOT_KEYS : [...HOT_KEYS, "percent"];
  return (
    <Cards>
      <TableCard
        title="Hottest lines"
        wide
        report={reports.lines}
        keys={["source", ...keys]}
        samplesOf={({ binary, addresses }) => ({
          binaries: [binary],
          code: addresses.map((address) => bytesAt(address, 4)),
        })}
      />
      <TableCard
        title="Hottest instructions"
        wide
        report={reports.instructions}
        keys={["address", "asm", "source", ...keys]}
        samplesOf={filterOfCode}
      />
    </Cards>
  );
}

function hottestRow(
  instructions: AnnotatedInstruction[],
  among: (instruction: AnnotatedInstruction) => boolean,
): number {
  return instructions.reduce(
    (best, each, row) =>
      among(each) && (best < 0 || weightOf(each) > weightOf(instructions[best])) ? row : best,
    -1,
  );
}

function Listing({
  annotation,
  namesakes,
}: {
  annotation: Annotation;
  namesakes: Annotation[];
}): JSX.Element {
  const { function: name, binary, instructions, sources, unit, count, execution, covered } = annotation;
  const report = useEstimatedCounts(useMemo(() => annotationReport([annotation]), [annotation]));
  const counts = COUNT_KEYS.flatMap((key) => report.columns.filter((column) => column.key === key)).map(
    (column) => ({ ...column, title: SHORT_TITLES[column.key] ?? column.title }),
  );
  const marked = instructions.findIndex(({ address }) => address === view.value.at);
  const selected = marked < 0 ? hottestRow(instructions, () => true) : marked;
  const select = (row: number): void =>
    void (row >= 0 && navigate(viewWith({ at: instructions[row].address }), { replace: true }));
  return (
    <>
      <div class="toolbar">
        <Link to={viewOfTab("annotate")}>Hottest lines</Link>
        <h2 title={name}>{name}</h2>
        <span class="muted grow">
          {binary} ·{" "}
          {hasCapability("latency") ? (
            <Link to={viewOfSamples({ functions: [name] })}>{formatCount(count)} samples</Link>
          ) : (
            <Link to={viewOfTab("flame", { search: exactSearch(name) })}>
              {formatCount(count)} instructions
            </Link>
          )}
          {covered && count > 0 && (
            <>
              {" · "}
              <Link to={viewOfCalls(name, binary)}>its calls</Link>
            </>
          )}
          {covered && ` · ${describeCoverage(covered)}`}
          {namesakes.map(
            ({ instructions: [start], binary: other }, n) =>
              start && (
                <span key={n}>
                  {" "}
                  ·{" "}
                  <Link to={viewWith({ at: start.address })}>
                    namesake in {other} at {formatHex(start.address)}
                  </Link>
                </span>
              ),
          )}
        </span>
        <SaveButtons name="Annotation" tsv={() => tableText("tsv", report.columns, report.rows)} />
      </div>
      <Notes notes={report.notes} />
      {selected >= 0 && (
        <>
          <div class="panes">
            {sources.length > 0 && (
              <SourceListing
                excerpts={sources}
                total={execution || count}
                frames={instructions[selected].frames}
                onSelect={(file, line) =>
                  select(
                    hottestRow(instructions, ({ frames }) =>
                      frames.some((frame) => frame.file === file && frame.line === line),
                    ),
                  )
                }
              />
            )}
            <Disassembly instructions={instructions} counts={counts} selected={selected} onSelect={select} />
          </div>
          <InstructionDetails instruction={instructions[selected]} />
        </>
      )}
    </>
  );
}

function OneFunction({ name }: { name: string }): JSX.Element {
  const annotations = useQuery("annotate", { name });
  if (!annotations) return <Pending />;
  const annotation =
    annotations.find(({ instructions }) => instructions.some(({ address }) => address === view.value.at)) ??
    annotations[0];
  return (
    <Listing
      annotation={annotation}
      namesakes={annotations.filter((other) => other !== annotation).slice(0, 3)}
    />
  );
}

export function AnnotateTab(): JSX.Element {
  const name = view.value.function;
  return name ? <OneFunction key={name} name={name} /> : <HotCode />;
}
