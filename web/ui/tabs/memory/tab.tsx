// The Memory tab, which shows the cost of the loads and stores that Arm SPE sampled, as `perf mem report`
// does. It has the latency of each memory level, a heat map of address against time, and tables by variable,
// cache line, page, mapping and NUMA node. `keys` chooses the columns of a table, and `sampleFilterOf` gives
// the filter with which a row links to its samples, or undefined for no link.

import type { JSX } from "preact";
import { useMemo } from "preact/hooks";
import {
  cacheLineReport,
  variableReport,
  levelReport,
  mappingReport,
  nodeReport,
  pageReport,
} from "../../../analyses/memory/columns.ts";
import type { DataOptions } from "../../../analyses/memory/data-pass.ts";
import type { Memory, PageRow } from "../../../analyses/memory/query.ts";
import type { Filter } from "../../../engine/index.ts";
import { filterOfLine, filterOfPage } from "../../components/address-filters.ts";
import { AddressHeatMap } from "./heat-map.tsx";
import { Histograms } from "./histograms.tsx";
import { Pending } from "../../components/pending.tsx";
import { REQUESTED_ROWS, truncateReport } from "../../components/report-rows.ts";
import { Cards, TableCard } from "../../components/table-card.tsx";
import { EmptyState } from "../../components/text.tsx";
import { useQuery } from "../../state/query.ts";
import { view } from "../../state/view.ts";

/**
 * The columns that nearly every table has. "execution" is the latency of a sample from its issue on. Some
 * tables add "waits_for", the memory level that a row's loads spend most cycles on.
 */
const COST_KEYS = ["samples", "execution_percent", "mean_execution"];

/** With these options, one pass over the samples answers all three of the tab's queries. */
const sharedPassOptions = (): DataOptions => ({ lineSize: view.value.lineSize, sharesPass: true });

/** The tables that group the samples by the data that they accessed. */
function DataTables({ memory }: { memory: Memory }): JSX.Element {
  const lines = useQuery("cacheLines", { ...sharedPassOptions(), limit: REQUESTED_ROWS });
  const lineReport = useMemo(() => lines && truncateReport(cacheLineReport(lines)), [lines]);
  // `walkedPages` are the pages whose accesses caused TLB walks.
  const reports = useMemo(
    () => ({
      data: truncateReport(variableReport(memory)),
      mappings: mappingReport(memory),
      pages: truncateReport(pageReport(memory)),
      walks: truncateReport(pageReport(memory, memory.walkedPages)),
      nodes: nodeReport(memory),
    }),
    [memory],
  );
  const samplesOfPage = (row: PageRow): Filter => filterOfPage(row, memory.pageSize);
  // A filter cannot select by NUMA node. So the last table links a row only if no node is known for it, and
  // its loads count as remote because their memory level says so.
  return (
    <>
      <TableCard
        title="Variables"
        wide
        report={reports.data}
        keys={["symbol", "mapping", ...COST_KEYS, "loads", "stores", "waits_for", "tlb_walks"]}
        sampleFilterOf={({ symbol, mapping }) =>
          symbol ? { data: [symbol], mappings: [mapping] } : undefined
        }
      />
      {lines && lineReport && (
        <TableCard
          title="Cache lines"
          wide
          report={lineReport}
          keys={["line", "symbol", "sharing", ...COST_KEYS, "threads", "writes", "pid"]}
          sampleFilterOf={(line) => filterOfLine(line, lines.lineSize)}
        />
      )}
      <TableCard
        title="Pages of 4 KiB"
        wide
        report={reports.pages}
        keys={["page", "symbol", "mapping", ...COST_KEYS, "waits_for", "pid"]}
        sampleFilterOf={samplesOfPage}
      />
      {reports.walks.rows.length > 0 && (
        <TableCard
          title="TLB walks by page"
          wide
          report={reports.walks}
          keys={["page", "symbol", "mapping", "samples", "tlb_walks", "walk_latency", "pid"]}
          sampleFilterOf={samplesOfPage}
        />
      )}
      <TableCard
        title="Mappings"
        wide
        report={reports.mappings}
        keys={["mapping", "kind", ...COST_KEYS, "loads", "stores", "waits_for"]}
        sampleFilterOf={({ mapping }) => ({ mappings: [mapping] })}
      />
      <TableCard
        title="Local and remote loads"
        wide
        report={reports.nodes}
        keys={["locality", "cpu_node", "memory_node", ...COST_KEYS, "from_memory"]}
        sampleFilterOf={({ locality, cpuNode }) =>
          locality === "remote" && cpuNode === undefined ? { levels: ["remote"] } : undefined
        }
      />
    </>
  );
}

export function MemoryTab(): JSX.Element {
  const memory = useQuery("memory", { ...sharedPassOptions(), limit: REQUESTED_ROWS });
  const map = useQuery("heatMap", sharedPassOptions());
  const levels = useMemo(() => memory && levelReport(memory), [memory]);
  if (!memory || !levels) return <Pending />;
  if (!memory.variables.length && !memory.levels.length) {
    return (
      <EmptyState title="The selection has no loads or stores.">
        Remove a filter, or record without one on the type of operation.
      </EmptyState>
    );
  }
  return (
    <Cards>
      {memory.levels.length > 0 && (
        <>
          <Histograms levels={memory.levels} />
          <TableCard
            title="Where loads found their data"
            report={levels}
            keys={["level", "samples", "execution_percent", "execution_p50", "execution_p99"]}
            sampleFilterOf={({ level }) => ({ ops: ["load"], levels: [level] })}
          />
        </>
      )}
      {map?.rows.length ? <AddressHeatMap map={map} /> : null}
      <DataTables memory={memory} />
    </Cards>
  );
}
