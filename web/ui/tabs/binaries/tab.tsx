import type { JSX } from "preact";
import { useMemo, useState } from "preact/hooks";
import { binariesReport } from "../../../analyses/binaries/columns.ts";
import { serversIn } from "../../../symbols/debuginfod.ts";
import { FileButton } from "../../components/file-button.tsx";
import { Pending } from "../../components/pending.tsx";
import { Cards, TableCard } from "../../components/table-card.tsx";
import { Card } from "../../components/text.tsx";
import { wholeResult } from "../../state/capture.ts";
import { setDebuginfodServers } from "../../state/files.ts";
import { pendingImport, currentImport } from "../../state/imports.ts";
import { useQuery } from "../../state/query.ts";
import { debuginfodUrls } from "../../state/settings.ts";
import { Findings } from "../../components/problems.tsx";

const ABOUT_BINARIES = [
  "build-id-mismatch",
  "unusable-binary",
  "unusable-debug-file",
  "list-too-large",
  "debuginfod-failed",
  "bad-archive",
  "kernel-patched",
];

function Servers(): JSX.Element {
  const [text, setText] = useState(debuginfodUrls.value.join(" "));
  const isValid = serversIn(text).length === text.split(/\s+/).filter(Boolean).length;
  function onSubmit(event: Event): void {
    event.preventDefault();
    setDebuginfodServers(serversIn(text));
  }
  return (
    <Card title="debuginfod" wide>
      <form class="card-foot" onSubmit={onSubmit}>
        <span class="muted">These servers are sent the build IDs of what is missing.</span>
        <input
          class="search grow"
          aria-label="debuginfod servers"
          aria-invalid={!isValid}
          placeholder="None. For example: https://debuginfod.example.org"
          value={text}
          spellcheck={false}
          onInput={(event) => setText(event.currentTarget.value)}
        />
        <button disabled={!isValid}>Save</button>
      </form>
    </Card>
  );
}

export function BinariesTab(): JSX.Element {
  const binaries = useQuery("binaries", {});
  const report = useMemo(() => binaries && binariesReport(binaries), [binaries]);
  if (!binaries || !report) return <Pending />;
  const findings = wholeResult.value?.health.findings.filter(({ id }) => ABOUT_BINARIES.includes(id)) ?? [];
  return (
    <Cards>
      {binaries.command && (
        <Card title="Collect the missing ones" wide>
          <p class="note muted">Run this where the capture was recorded, and drop what it makes here.</p>
          <pre class="command" tabIndex={0}>
            {binaries.command}
          </pre>
        </Card>
      )}
      <Findings title="Problems" findings={findings} />
      <TableCard
        title="Mapped files"
        wide
        rows={25}
        report={report}
        keys={["path", "status", "offers", "waiting", binaries.unit, "from"]}
      >
        <div class="card-foot">
          <p class="grow muted">
            Files, folders, archives, APKs, kallsyms and perf-PID.map can be dropped anywhere.
          </p>
          {currentImport.value && (
            <button onClick={() => (pendingImport.value = currentImport.value)}>Change addresses</button>
          )}
          <FileButton label="Choose files" />
          <FileButton label="Choose a folder" folder />
        </div>
      </TableCard>
      <Servers />
    </Cards>
  );
}
