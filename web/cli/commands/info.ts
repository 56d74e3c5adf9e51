import { type Column, snakeCase } from "../../analyses/common/columns.ts";
import { accountReport } from "../../analyses/health/columns.ts";
import type { CpuRow, Topology } from "../../analyses/health/topology.ts";
import { QUERIES } from "../../analyses/index.ts";
import { formatOffset } from "../../analyses/packets/columns.ts";
import { cpuReport, threadReport } from "../../analyses/profile/columns.ts";
import { getOrAdd } from "../../base/collections.ts";
import {
  formatBytes,
  formatCount,
  formatCpus,
  formatDuration,
  formatIds,
  formatShare,
  formatTime,
  plural,
} from "../../base/format.ts";
import { describeMachine } from "../../engine/index.ts";
import { printable, tableText } from "../../export/text-tables.ts";
import { type Finding, formatExtent } from "../../perf/finding.ts";
import { noteIfEmpty } from "../empty-selection.ts";
import type { Run } from "../run.ts";

type Fact = [name: string, value: string | undefined];

const FACT_COLUMNS: Column<Fact>[] = ["name", "value"].map((key, n) => ({
  key,
  title: key,
  kind: "text",
  value: (fact) => fact[n],
}));

const snakeCased = (facts: object): object =>
  Object.fromEntries(Object.entries(facts).map(([key, value]) => [snakeCase(key), value]));

function topologyFacts({ cpus, setups }: Topology): Fact[] {
  const groups = new Map<string, CpuRow[]>();
  for (const row of cpus)
    getOrAdd(groups, JSON.stringify([row.model, row.node, row.sink]), () => []).push(row);
  const hex = (id: string): string => `0x${Number(id).toString(16)}`;
  return [
    ...Array.from(groups.values(), (rows): Fact => {
      const [{ model, node, sink }] = rows;
      const ids = formatIds(rows.flatMap(({ traceId }) => traceId ?? [])).replace(/\d+/g, hex);
      const parts = [
        model ?? "model not named",
        node !== undefined && `node ${node}`,
        sink === "own" ? "a sink each" : sink !== undefined && `sink ${sink}${ids && `, trace IDs ${ids}`}`,
      ];
      return ["Topology", `${formatCpus(rows.map(({ cpu }) => cpu))}: ${parts.filter(Boolean).join(", ")}`];
    }),
    ...setups.map(({ cpus: own, text }): Fact => ["Set-up", `${formatCpus(own)}: ${text}`]),
  ];
}

function findingFacts({ id, severity, message, fix, command, extent, offset }: Finding): Fact[] {
  const place = offset === undefined ? "" : `, at ${formatOffset(offset)}`;
  return [
    [severity === "warning" ? "Warning" : "Note", `${message} [${id}]`],
    ["Extent", formatExtent(extent) + place],
    ["Fix", fix],
    ["Record", command],
  ];
}

export async function info({ capture, bundle, filter, control, format, write }: Run): Promise<void> {
  const summary = await capture.summary(filter, control);
  const { name, size, form, trace, traceName, traceBytes, decodable, machine, records } = capture.info;
  const health = await capture.query(QUERIES.healthReport, {}, {}, control);
  const { account, topology } = health;
  const binaries = [...health.binaries.values()].filter(({ status }) => status !== "none");
  const { unit, span, speculative = 0 } = summary;
  const count = summary.count + speculative;
  if (!count) await noteIfEmpty({ capture, filter, control });
  const [threads, cpus] = [threadReport(summary).rows, cpuReport(summary).rows.filter(({ cpu }) => cpu >= 0)];
  const timed =
    span && summary.timeline?.axis !== "buffers" && summary.timeline?.axis !== "instructions"
      ? span
      : undefined;

  if (format === "json") {
    const result = {
      file: name,
      size,
      form,
      fingerprint: capture.info.fingerprint,
      note: bundle?.note || null,
      trace,
      trace_bytes: traceBytes,
      sampling_interval: capture.info.interval ?? null,
      ...(decodable || summary.event ? { [unit]: count } : {}),
      ...(trace === "spe" && !summary.event ? { speculative_samples: speculative } : {}),
      first_time: timed ? String(timed.from) : null,
      last_time: timed ? String(timed.until - 1n) : null,
      cpus: cpus.map(({ cpu }) => cpu).sort((a, b) => a - b),
      threads: threads.map(({ pid, tid, name }) => ({ pid, tid, name })),
      machine: snakeCased(machine),
      records,
      events: capture.info.sampled,
      binaries: binaries.map(({ path, buildId, status, file }) => ({
        path,
        build_id: buildId ?? null,
        status,
        file: file ?? null,
      })),
      bytes: account && snakeCased(account),
      topology: { cpus: topology.cpus.map(snakeCased), setups: topology.setups },
      findings: health.findings.map(
        ({ id, severity, message, fix, extent, offset = null, command = null }) => ({
          id,
          severity,
          message,
          fix,
          command,
          extent,
          offset,
        }),
      ),
      gaps: health.places.map(({ kind, offset, cpu = null, subject = null }) => ({
        kind,
        offset,
        cpu,
        subject,
      })),
    };
    return write(`${JSON.stringify(result, null, 2)}\n`);
  }

  const facts: Fact[] = [
    ["File", `${name} (${formatBytes(size)})`],
    ["Comment", bundle?.note],
    ["Trace", trace ? `${traceName ?? trace}, ${formatBytes(traceBytes)}` : "none"],
    [
      "Decoded",
      decodable || summary.event
        ? `${formatCount(count)} ${unit} of ${plural(threads.length, "thread")} on ${plural(cpus.length, "CPU")}`
        : undefined,
    ],
    ...(account && traceBytes ? accountReport(account).rows : [])
      .filter(({ name, bytes }) => bytes || name === "decoded")
      .map(({ fate, bytes }): Fact => [
        "Bytes",
        `${formatShare(bytes / traceBytes).padStart(6)} ${fate.toLowerCase()} (${formatCount(bytes)})`,
      ]),
    [
      "Time",
      timed &&
        `${formatTime(timed.from)} to ${formatTime(timed.until - 1n)} (${formatDuration(Number(timed.until - timed.from))})`,
    ],
    ...describeMachine(machine),
    ...topologyFacts(topology),
    [
      "Records",
      Object.entries(records)
        .map(([type, n]) => `${type} ${formatCount(n)}`)
        .join(", ") || "none",
    ],
    ...binaries.map(({ path, status, file }): Fact => [
      "Binary",
      `${path}: ${status === "found" ? file : status}`,
    ]),
    ...health.findings.flatMap(findingFacts),
  ];
  const known = facts.filter(([, value]) => value);
  if (format !== "table") return write(tableText(format, FACT_COLUMNS, known));
  return write(known.map(([label, value = ""]) => `${label.padEnd(9)} ${printable(value)}\n`).join(""));
}
