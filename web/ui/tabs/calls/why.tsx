import type { JSX } from "preact";
import { useState } from "preact/hooks";
import {
  describeWay,
  differenceReport,
  indentedDifferences,
  NO_FORK,
  verdictOf,
} from "../../../analyses/calls/columns.ts";
import type { Explanation } from "../../../analyses/calls/explain.ts";
import type { Fork } from "../../../analyses/calls/fork.ts";
import { SOURCE } from "../../../analyses/common/code-columns.ts";
import { cellText } from "../../../analyses/common/columns.ts";
import { formatCount, formatDuration, formatHex } from "../../../base/format.ts";
import { isPause } from "../../../core/enums.ts";
import { tableText } from "../../../export/text-tables.ts";
import { UNSEEN } from "../../components/call-text.ts";
import { Link, viewOfCall, viewOfCode, viewOfStep } from "../../components/links.tsx";
import { Prose } from "../../components/text.tsx";
import { SaveButtons } from "../../components/toolbar.tsx";
import { useSnapshotPart } from "../../state/snapshot-parts.ts";

/** At first, the tree leaves out callees with less than this share of the longer call. */
const MIN_SHARE = 0.01;
const MAX_ROWS = 2000;
const INDENT_PX = 12;

function ForkNote({ title, fork: { branch, slow, typical } }: { title: string; fork: Fork }): JSX.Element {
  return (
    <p class="note">
      <strong>{title}</strong>{" "}
      <Link to={viewOfCode(branch)}>
        {branch.function} ({cellText(SOURCE, branch) || formatHex(branch.address)})
      </Link>
      , <code>{branch.asm?.replace(/ <.*/, "")}</code>.{" "}
      <Link to={viewOfStep(slow.tid, slow.position)}>This call</Link> {describeWay(slow)};{" "}
      <Link to={viewOfStep(typical.tid, typical.position)}>a typical one</Link> {describeWay(typical)}.
    </p>
  );
}

function Differences({ explanation: { axis, rows, typical } }: { explanation: Explanation }): JSX.Element {
  const [showsAll, setShowsAll] = useState(false);
  const longer = Math.max(rows[0].slow.length, rows[0].typical.length);
  const shown = rows
    .filter((row) => showsAll || Math.max(row.slow.length, row.typical.length) >= MIN_SHARE * longer)
    .slice(0, MAX_ROWS);
  const format = axis === "time" ? formatDuration : formatCount;
  return (
    <>
      <table aria-label="Call tree against the typical call" class="differences">
        <thead>
          <tr>
            <th scope="col" class="text">
              Function
            </th>
            {(typical ? ["Difference", "This call", "Typical", "Calls"] : ["This call", "Calls"]).map(
              (title) => (
                <th key={title} scope="col">
                  {title}
                </th>
              ),
            )}
          </tr>
        </thead>
        <tbody>
          {shown.map((row, n) => (
            <tr key={n} aria-current={row.isBlamed || undefined}>
              <td
                class="text"
                style={{ paddingLeft: `${16 + Math.min(row.level, 16) * INDENT_PX}px` }}
                title={row.function}
              >
                {isPause(row.id) ? (
                  <span class="muted">{row.function}</span>
                ) : (
                  <Link to={viewOfCode(row)}>{row.function}</Link>
                )}
                {row.isBlamed && <span class="badge warning">to blame</span>}
              </td>
              {typical && (
                <td class={row.excess > MIN_SHARE * longer ? "excess" : "muted"}>
                  {row.excess ? `${row.excess > 0 ? "+" : "−"}${format(Math.abs(row.excess))}` : "0"}
                </td>
              )}
              <td>{row.slow.calls || row.slow.length ? format(row.slow.length) : "none"}</td>
              {typical && (
                <td>{row.typical.calls || row.typical.length ? format(row.typical.length) : "none"}</td>
              )}
              <td>
                {formatCount(row.slow.calls)}
                {typical && <span class="muted"> / {formatCount(row.typical.calls)}</span>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
      {!showsAll && shown.length < rows.length && (
        <button class="quiet more" onClick={() => setShowsAll(true)}>
          Show {formatCount(rows.length - shown.length)} smaller callees
        </button>
      )}
    </>
  );
}

export function SlowCallExplanation({ explanation }: { explanation: Explanation }): JSX.Element {
  const { call, typical, fork, decidingFork } = explanation;
  const { columns, rows } = differenceReport(explanation);
  useSnapshotPart(() => ({
    ...indentedDifferences(explanation),
    title: "Why was it slow?",
    notes: [verdictOf(explanation)],
    weight: ({ slow, typical }) => Math.max(slow.length, typical.length),
  }));
  return (
    <section class="why" aria-label="Why was it slow?">
      <div class="card-head">
        <h2>Why was it slow?</h2>
        <Link to={viewOfCall(call)}>Zoom</Link>
        <Link to={viewOfStep(call.tid, call.position)}>Step through it</Link>
        {typical && <Link to={viewOfCall(typical)}>Typical call</Link>}
        <SaveButtons name="Comparison" tsv={() => tableText("tsv", columns, rows)} />
      </div>
      <div class="scrolls" tabIndex={0} role="group" aria-label="Comparison">
        <p class="note verdict">
          <Prose text={verdictOf(explanation)} /> {call.unseen && UNSEEN[call.unseen]}
        </p>
        {typeof fork === "string" && <p class="note">{NO_FORK[fork]}</p>}
        {typeof fork === "object" && <ForkNote title="They first part in" fork={fork} />}
        {decidingFork && <ForkNote title="The blamed work is decided in" fork={decidingFork} />}
        <Differences key={`${call.position} ${call.depth}`} explanation={explanation} />
      </div>
    </section>
  );
}
