import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import { accountReport, cpuTopologyReport, gapReport } from "../../../analyses/health/columns.ts";
import type { HealthReport } from "../../../analyses/health/query.ts";
import { formatBytes, formatCpus } from "../../../base/format.ts";
import type { Account } from "../../../engine/index.ts";
import { Pending } from "../../components/pending.tsx";
import { Cards, TableCard } from "../../components/table-card.tsx";
import { Card } from "../../components/text.tsx";
import type { OpenCapture } from "../../state/capture.ts";
import { useQuery } from "../../state/query.ts";
import { Findings } from "../../components/problems.tsx";

function Bytes({ account, total }: { account: Account; total: number }): JSX.Element {
  const report = useMemo(() => accountReport(account), [account]);
  return (
    <TableCard
      title="Trace bytes"
      wide
      report={report}
      intro={<p class="note muted">What became of all {formatBytes(total)} of the trace.</p>}
    />
  );
}

function Results({
  info,
  healthReport: { findings, account, places, topology },
}: {
  info: OpenCapture;
  healthReport: HealthReport;
}): JSX.Element {
  const [gaps, cpus] = useMemo(
    () => [gapReport(places), cpuTopologyReport(topology.cpus)] as const,
    [places, topology],
  );
  const warnings = findings
    .filter(({ severity }) => severity === "warning")
    .sort((a, b) => Number(a.id === "missing-binary") - Number(b.id === "missing-binary"));
  return (
    <Cards>
      {!warnings.length && (
        <p class="card wide all-well">
          <strong>No problems.</strong> Nothing was found to be lost, damaged or missing.
        </p>
      )}
      {account && info.traceBytes > 0 && <Bytes account={account} total={info.traceBytes} />}
      <Findings title="Problems" findings={warnings} detailed />
      <Findings
        title="Good to know"
        findings={findings.filter(({ severity }) => severity === "note")}
        detailed
      />
      {places.length > 0 && <TableCard title="Gaps" wide report={gaps} />}
      {topology.cpus.length > 0 && (
        <>
          <div class="column">
            <TableCard title="Topology" report={cpus} />
          </div>
          <div class="column">
            <Card title="How it was set up">
              <dl class="facts setups">
                {topology.setups.map(({ cpus: own, text }) => (
                  <div key={text}>
                    <dt>{formatCpus(own)}</dt>
                    <dd>{text}</dd>
                  </div>
                ))}
              </dl>
            </Card>
          </div>
        </>
      )}
    </Cards>
  );
}

export function HealthTab({ info }: { info: OpenCapture }): JSX.Element {
  const healthReport = useQuery("healthReport", {});
  return healthReport ? <Results info={info} healthReport={healthReport} /> : <Pending />;
}
