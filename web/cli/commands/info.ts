import { formatBytes, formatCount, formatDuration, formatTime, plural } from "../../engine/format.ts";
import { describeMachine } from "../../engine/info.ts";
import { type Column, snakeCase } from "../../engine/tables/columns.ts";
import { cpuReport, threadReport } from "../../engine/tables/profile.ts";
import { printable, tableText } from "../../export/text-tables.ts";
import type { Run } from "../run.ts";

type Fact = [name: string, value: string | undefined];

const FACT_COLUMNS: Column<Fact>[] = ["name", "value"].map((key, n) => ({
  key,
  title: key,
  kind: "text",
  value: (fact) => fact[n],
}));

export async function info({ capture, bundle, filter, control, format, write }: Run): Promise<void> {
  const summary = await capture.summary(filter, control);
  const { name, size, form, trace, traceName, traceBytes, decodable, machine, records } = capture.info;
  const health = capture.health();
  const binaries = [...health.binaries.values()].filter(({ status }) => status !== "none");
  const { count, unit, span } = summary;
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
      first_time: timed ? String(timed.from) : null,
      last_time: timed ? String(timed.until - 1n) : null,
      cpus: cpus.map(({ cpu }) => cpu).sort((a, b) => a - b),
      threads: threads.map(({ pid, tid, name }) => ({ pid, tid, name })),
      machine: Object.fromEntries(Object.entries(machine).map(([key, value]) => [snakeCase(key), value])),
      records,
      events: capture.info.sampled,
      binaries: binaries.map(({ path, buildId, status, file }) => ({
        path,
        build_id: buildId ?? null,
        status,
        file: file ?? null,
      })),
      findings: health.findings,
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
    [
      "Time",
      timed &&
        `${formatTime(timed.from)} to ${formatTime(timed.until - 1n)} (${formatDuration(Number(timed.until - timed.from))})`,
    ],
    ...describeMachine(machine),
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
    ...health.findings.flatMap(({ id, severity, message, fix }): Fact[] => [
      [severity === "warning" ? "Warning" : "Note", `${message} [${id}]`],
      ["Fix", fix],
    ]),
  ];
  const known = facts.filter(([, value]) => value);
  if (format === "tsv") return write(tableText(format, FACT_COLUMNS, known));
  return write(known.map(([label, value = ""]) => `${label.padEnd(9)} ${printable(value)}\n`).join(""));
}
