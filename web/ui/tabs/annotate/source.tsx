import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { SourceExcerpt, SourceLine } from "../../../analyses/annotate/source-excerpts.ts";
import { column, field } from "../../../analyses/common/columns.ts";
import { formatShare } from "../../../base/format.ts";
import type { SourceFrame } from "../../../core/inspector.ts";
import { baseName } from "../../../io/folders.ts";
import type { ShownTable } from "../../../share/snapshot/make.ts";
import { FileButton } from "../../components/file-button.tsx";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";
import { heatStyle } from "./heat.ts";

interface Props {
  excerpts: SourceExcerpt[];
  /** The function's heat. */
  total: number;
  /** Of the selected instruction. */
  frames: SourceFrame[];
  onSelect: (file: string, line: number) => void;
}

const COVERAGE = { ran: "Ran", partly: "Ran, but a branch went only one way", missed: "Did not run" };

function sourceTable(excerpts: SourceExcerpt[], total: number): ShownTable<SourceLine & { file: string }> {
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

export function SourceListing({ excerpts, total, frames, onSelect }: Props): JSX.Element {
  const pane = useRef<HTMLDivElement>(null);
  const hottest = excerpts.flatMap(({ lines }) => lines).reduce((most, { heat }) => Math.max(most, heat), 0);
  useSnapshotPart(() => sourceTable(excerpts, total));
  useLayoutEffect(() => {
    const [element, row] = [pane.current, pane.current?.querySelector(".selected")?.getBoundingClientRect()];
    const box = element?.getBoundingClientRect();
    if (element && box && row && (row.top < box.top || row.bottom > box.bottom))
      element.scrollTop += row.top - box.top - box.height / 2;
  }, [frames]);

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
          <tbody>
            {lines.map(({ line, text, heat, coverage }) => {
              const depth = frames.findIndex((frame) => frame.file === file && frame.line === line);
              return (
                <tr
                  key={line}
                  aria-current={depth === 0 || undefined}
                  class={depth === 0 ? "selected" : depth > 0 ? "same-line" : undefined}
                  onClick={() => onSelect(file, line)}
                >
                  <td class="share" style={heatStyle(heat, hottest)}>
                    {heat ? formatShare(heat / total) : coverage === "missed" ? "not run" : ""}
                  </td>
                  <th scope="row" class={`number ${coverage ?? ""}`} title={coverage && COVERAGE[coverage]}>
                    {line}
                  </th>
                  <td class="text code">{text}</td>
                </tr>
              );
            })}
          </tbody>
        </table>
      ))}
    </div>
  );
}
