// The source pane of the Annotate tab. It shows the excerpts of source files that a function was compiled
// from, with each line's share of the cost and whether it ran. The lines of the selected instruction are
// highlighted. A line's heat is its cost: the summed execution latency of its Arm SPE samples, the period of
// its ordinary samples, or with instruction trace the number of its instructions that ran.

import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { SourceExcerpt, SourceLine } from "../../../analyses/annotate/source-excerpts.ts";
import { cellText, column, type Column, field } from "../../../analyses/common/columns.ts";
import { formatShare } from "../../../base/format.ts";
import type { SourceFrame } from "../../../core/inspector.ts";
import { baseName } from "../../../io/folders.ts";
import type { ShownTable } from "../../../share/snapshot/tab-contents.ts";
import { FileButton } from "../../components/file-button.tsx";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { heatStyle } from "./heat.ts";

interface Props {
  excerpts: SourceExcerpt[];
  /** The heat of the whole function. */
  total: number;
  /** The columns of other perf events, which follow each line's share. */
  eventColumns?: Column<SourceLine>[];
  /** The source line of the selected instruction, followed by the lines that it was inlined into. */
  frames: SourceFrame[];
  onSelect: (file: string, line: number) => void;
}

const COVERAGE_TITLES = { ran: "Ran", partly: "Ran, but a branch went only one way", missed: "Did not run" };

/** Returns the pane as a table for a snapshot, which is a link that holds what a tab showed. */
function snapshotTable(excerpts: SourceExcerpt[], total: number): ShownTable<SourceLine & { file: string }> {
  return {
    title: "Source",
    columns: [
      column("percent", "Share", "percent", ({ heat }) => (heat ? (100 * heat) / total : undefined)),
      column("place", "Line", "text", ({ file, line }) => `${baseName(file)}:${line}`),
      field("text", "Text", "text"),
    ],
    rows: excerpts.flatMap(({ file, lines }) => lines.map((line) => ({ ...line, file }))),
    weight: ({ heat }) => heat,
    sourceText: "text",
  };
}

function shareText({ heat, coverage }: SourceLine, total: number): string {
  if (heat) return formatShare(heat / total);
  return coverage === "missed" ? "not run" : "";
}

/** `frameIndex` is the line's index among the frames of the selected instruction, or -1. */
function lineClass(frameIndex: number): string | undefined {
  if (frameIndex < 0) return undefined;
  return frameIndex === 0 ? "selected" : "same-line";
}

/** Scrolls the selected line to the middle of the pane, unless it is in view. */
function revealSelectedLine(pane: HTMLElement): void {
  const line = pane.querySelector(".selected")?.getBoundingClientRect();
  const viewport = pane.getBoundingClientRect();
  if (line && (line.top < viewport.top || line.bottom > viewport.bottom)) {
    pane.scrollTop += line.top - viewport.top - viewport.height / 2;
  }
}

function Headings({ eventColumns }: { eventColumns: Column<SourceLine>[] }): JSX.Element {
  return (
    <thead>
      <tr>
        <th scope="col">Share</th>
        {eventColumns.map(({ key, title, description }) => (
          <th key={key} scope="col" title={description}>
            {title}
          </th>
        ))}
        <th scope="col">Line</th>
        <th scope="col" class="text">
          Source
        </th>
      </tr>
    </thead>
  );
}

export function SourceListing({ excerpts, total, eventColumns = [], frames, onSelect }: Props): JSX.Element {
  const pane = useRef<HTMLDivElement>(null);
  const maxHeat = excerpts.flatMap(({ lines }) => lines).reduce((max, { heat }) => Math.max(max, heat), 0);
  useSnapshotPart(() => snapshotTable(excerpts, total));
  useLayoutEffect(() => {
    if (pane.current) revealSelectedLine(pane.current);
  }, [frames]);

  function lineRow(file: string, sourceLine: SourceLine): JSX.Element {
    const { line, text, heat, coverage } = sourceLine;
    const frameIndex = frames.findIndex((frame) => frame.file === file && frame.line === line);
    return (
      <tr
        key={line}
        aria-current={frameIndex === 0 || undefined}
        class={lineClass(frameIndex)}
        onClick={() => onSelect(file, line)}
      >
        <td class="share" style={heatStyle(heat, maxHeat)}>
          {shareText(sourceLine, total)}
        </td>
        {eventColumns.map((each) => (
          <td key={each.key} class="share">
            {each.value(sourceLine) ? cellText(each, sourceLine) : ""}
          </td>
        ))}
        <th scope="row" class={`number ${coverage ?? ""}`} title={coverage && COVERAGE_TITLES[coverage]}>
          {line}
        </th>
        <td class="text code">{text}</td>
      </tr>
    );
  }

  return (
    <div ref={pane} class="pane source" tabIndex={0} role="region" aria-label="Source">
      {excerpts.some(({ isFound }) => !isFound) && (
        <p class="card-foot">
          <span class="grow muted">Drop the folder of its sources to see their text.</span>
          <FileButton label="Add sources" folder />
        </p>
      )}
      {excerpts.map(({ file, lines }, n) => (
        <table key={n} aria-label={`${file} from line ${lines[0].line}`}>
          <caption title={file}>{excerpts[n - 1]?.file === file ? "⋯" : file}</caption>
          {eventColumns.length > 0 && <Headings eventColumns={eventColumns} />}
          <tbody>{lines.map((line) => lineRow(file, line))}</tbody>
        </table>
      ))}
    </div>
  );
}
