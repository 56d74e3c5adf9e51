import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { formatOffset } from "../../analyses/packets/columns.ts";
import { missingBinaryReport } from "../../analyses/profile/columns.ts";
import type { Health } from "../../engine/index.ts";
import { type Finding, formatExtent } from "../../perf/finding.ts";
import { FileButton } from "./file-button.tsx";
import { Link, viewOfPacket } from "./links.tsx";
import { TableCard } from "./table-card.tsx";
import { Card, Prose } from "./text.tsx";
import { viewOfTab } from "../state/view.ts";

export function MissingBinaries({
  health,
  needsCode,
}: {
  health: Health;
  needsCode: boolean;
}): JSX.Element | null {
  const report = useMemo(() => missingBinaryReport(health), [health]);
  if (!report.rows.length) return null;
  return (
    <div class="wide attention">
      <TableCard title="Missing binaries" report={report}>
        <div class="card-foot">
          <p class="grow">
            {needsCode
              ? "Trace cannot be followed through code that is missing."
              : "Samples in these have no function names."}{" "}
            <Prose text="Drop the files here, or a folder that holds them, or the tarball that `perf archive` makes." />
          </p>
          <FileButton label="Choose files" primary />
          <FileButton label="Choose a folder" folder />
        </div>
      </TableCard>
    </div>
  );
}

function Whereabouts({ finding: { id, extent, offset, image } }: { finding: Finding }): JSX.Element {
  return (
    <span class="whereabouts">
      <code>{id}</code>
      <span>{formatExtent(extent)}</span>
      {offset !== undefined && <Link to={viewOfPacket(offset)}>See it at {formatOffset(offset)}</Link>}
      {image !== undefined && <Link to={viewOfTab("binaries")}>See the binary</Link>}
    </span>
  );
}

/** Unless they are `detailed`, missing binaries are left to their own table. */
export function Findings({
  title,
  findings,
  detailed,
}: {
  title: string;
  findings: Finding[];
  detailed?: boolean;
}): JSX.Element | null {
  const shown = findings.filter(({ id }) => detailed || id !== "missing-binary");
  if (!shown.length) return null;
  return (
    <Card
      title={title}
      wide
      action={
        !detailed && (
          <Link to={viewOfTab("health")} class="card-link">
            Details
          </Link>
        )
      }
    >
      <ul class="findings">
        {shown.map((finding) => (
          <li key={finding.message} class={finding.severity}>
            <Prose text={finding.message} />
            <span class="muted">
              <Prose text={finding.fix} />
            </span>
            {detailed && finding.command && (
              <pre class="command" tabIndex={0}>
                {finding.command}
              </pre>
            )}
            {detailed && <Whereabouts finding={finding} />}
          </li>
        ))}
      </ul>
    </Card>
  );
}
