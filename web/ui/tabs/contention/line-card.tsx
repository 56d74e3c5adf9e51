import type { JSX } from "preact";
import { useLayoutEffect, useMemo, useRef } from "preact/hooks";
import { LINE_ACCESS_COLUMNS } from "../../../analyses/contention/columns.ts";
import type { ContendedLine } from "../../../analyses/contention/query.ts";
import { ENOUGH_AS_EVIDENCE } from "../../../analyses/sample-insights/causes.ts";
import { formatCount, formatHex, formatShare, plural } from "../../../base/format.ts";
import { filterOfLine } from "../../components/address-filters.ts";
import { Link, viewOfSamples } from "../../components/links.tsx";
import { TableCard } from "../../components/table-card.tsx";

const MAX_THREADS = 16;
const ADVICE = {
  false: "The threads use different bytes. Give each thread's data a line of its own.",
  true: "The threads use the same bytes. Write them less often, or keep a copy for each thread.",
  none: "",
};

/** Bytes against threads. */
function Bytes({ line, lineSize }: { line: ContendedLine; lineSize: number }): JSX.Element {
  const columns = { gridTemplateColumns: `repeat(${lineSize}, 1fr)` };
  const spanning = (offset: number, size: number): { gridColumn: string } => ({
    gridColumn: `${offset + 1} / span ${size}`,
  });
  return (
    <div
      class="line-bytes"
      role="img"
      aria-label="The bytes that each thread reads and writes. The table below lists them."
    >
      <span class="muted">Byte</span>
      <div class="offsets muted" style={columns}>
        {Array.from({ length: lineSize / 8 }, (_, n) => (
          <span key={n} style={spanning(8 * n, 8)}>
            {8 * n}
          </span>
        ))}
      </div>
      {line.fields.length > 0 && (
        <>
          <span class="muted">Field</span>
          <div class="fields" style={columns}>
            {line.fields.map(({ name, offset, size }) => (
              <span key={offset} title={name} style={spanning(offset, size)}>
                {name.replace(/^[^.[]+(?=[.[])\.?/, "")}
              </span>
            ))}
          </div>
        </>
      )}
      {line.bytes.slice(0, MAX_THREADS).flatMap(({ tid, thread, reads, writes }) => [
        <span key={`name ${tid}`} class="thread">
          {thread} {tid}
        </span>,
        <div key={tid} class="bytes" style={columns}>
          {reads.map((count, byte) => (
            <span
              key={byte}
              class={`${count ? "read" : ""} ${writes[byte] ? "written" : ""}`}
              title={`Byte ${byte}: ${plural(count, "read")}, ${plural(writes[byte], "write")}`}
            />
          ))}
        </div>,
      ])}
    </div>
  );
}

export function LineCard({
  line,
  lineSize,
  execution,
  isMarked,
}: {
  line: ContendedLine;
  lineSize: number;
  /** The execution latency of the whole selection. */
  execution: number;
  isMarked: boolean;
}): JSX.Element {
  const card = useRef<HTMLDivElement>(null);
  const report = useMemo(() => {
    const { accesses: rows, omitted } = line;
    const limited = `These are the ${formatCount(rows.length)} costliest of ${formatCount(rows.length + omitted)} rows. Filter by thread or function to see others.`;
    return { columns: LINE_ACCESS_COLUMNS, rows, notes: omitted ? [limited] : [] };
  }, [line]);
  useLayoutEffect(() => void (isMarked && card.current?.scrollIntoView({ block: "nearest" })), [isMarked]);
  const bytes = useMemo(() => <Bytes line={line} lineSize={lineSize} />, [line, lineSize]);
  const hidden = line.bytes.length - MAX_THREADS;
  const intro = (
    <>
      <p class="note">
        <span class={line.sharing === "false" ? "badge warning" : "badge"}>
          {line.sharing === "false" ? "False" : "True"} sharing
        </span>{" "}
        <strong>{formatShare(line.execution / execution)}</strong> of execution latency, in{" "}
        <Link to={viewOfSamples(filterOfLine(line, lineSize))}>{plural(line.count, "sample")}</Link> of{" "}
        {formatCount(line.execution / line.count)} cycles on average.{" "}
        <span class="muted">
          {line.count >= ENOUGH_AS_EVIDENCE ? ADVICE[line.sharing] : "These are too few samples to act on."}
        </span>
      </p>
      {bytes}
      {hidden > 0 && <p class="note muted">The table has {plural(hidden, "more thread")}.</p>}
    </>
  );
  return (
    <div ref={card} class={isMarked ? "wide marked" : "wide"}>
      <TableCard
        title={`${line.symbol ?? line.mapping} at ${formatHex(line.line)}`}
        report={report}
        keys={["thread", "bytes", "field", "function", "source", "reads", "writes", "mean_execution"]}
        intro={intro}
      />
    </div>
  );
}
