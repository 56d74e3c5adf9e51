import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import type { Health } from "../../engine/capture.ts";
import type { Finding } from "../../engine/findings.ts";
import { missingBinaryReport } from "../../engine/tables/profile.ts";
import { FileButton } from "../parts/file-button.tsx";
import { TableCard } from "../parts/table-card.tsx";
import { Card, Prose } from "../parts/text.tsx";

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

export function Findings({ title, findings }: { title: string; findings: Finding[] }): JSX.Element | null {
  // Those have a table of their own.
  const shown = findings.filter(({ id }) => id !== "missing-binary");
  if (!shown.length) return null;
  return (
    <Card title={title} wide>
      <ul class="findings">
        {shown.map(({ severity, message, fix }) => (
          <li key={message} class={severity}>
            <Prose text={message} />
            <span class="muted">
              <Prose text={fix} />
            </span>
          </li>
        ))}
      </ul>
    </Card>
  );
}
