/** What the trace lacks because of how it was set up: times, and threads. */
import { formatCpus, plural } from "../../base/format.ts";
import { extent, type Finding, note, warning } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";
import {
  Configr,
  tracesContext1,
  tracesContext2,
  tracesTimestamps,
  type TraceUnit,
} from "../../perf/trace-info.ts";
import type { TraceHealth } from "../decode/health-log.ts";
import { corrected, ofWholeTrace, recordedCommand } from "./finding.ts";

const cpusOf = (units: TraceUnit[]): string => formatCpus(units.map(({ cpu }) => cpu));

function otherClock(recording: Recording): Finding {
  const hasSwitches = recording.switches.length > 0;
  const effect = hasSwitches
    ? "The context switches therefore cannot say which thread a sample is of."
    : "Their times cannot be compared with those of other tools.";
  return (hasSwitches ? warning : note)("spe-other-clock", {
    message: `The records have the clock that \`-k\` chose, and the samples have perf's own. ${effect}`,
    fix: "Record without `-k` or `--clockid`.",
    command: corrected(recording, (command) => command.remove("-k")),
    ...ofWholeTrace(recording),
  });
}

export function timeFinding(recording: Recording, { dated, decoded }: TraceHealth): Finding | undefined {
  const { trace, timed, machine } = recording;
  if (!decoded || !trace) return undefined;
  const found = (message: string, fix: string, command?: string, id = "no-timestamps"): Finding =>
    note(id, { message, fix, command, ...ofWholeTrace(recording) });
  if (machine.importedFrom) {
    const effect = dated
      ? "its times are ticks of the counter, shown as nanoseconds"
      : "it is not measured in time";
    return found(`A ${machine.importedFrom} has no clock, so ${effect}.`, "Record with perf for times.");
  }
  if (dated) return trace.kind === "spe" && recording.usesClockId ? otherClock(recording) : undefined;
  if (trace.kind === "spe") {
    return found(
      `The samples have no timestamps, so they are placed by ${timed ? "the times" : "the order"} of their buffers.`,
      "Record with `-e arm_spe/ts_enable=1/`.",
      corrected(recording, (command) => command.terms({ ts_enable: 1 })),
    );
  }
  const stamped = trace.units.filter(({ configr }) => configr & Configr.TIMESTAMPS);
  const effect = "so it is measured in instructions";
  if (!stamped.length && trace.units.every(({ idr0 }) => !tracesTimestamps(idr0))) {
    return found(
      `These CPUs cannot trace timestamps for perf, ${effect}.`,
      "Record cycle counts instead, with `cycacc`.",
      corrected(recording, (command) => command.terms({ cycacc: 1 })),
    );
  }
  if (!stamped.length) {
    return found(
      `The trace has no timestamps, ${effect}.`,
      "Record with `-e cs_etm/timestamp/ -T`.",
      corrected(recording, (command) => command.terms({ timestamp: 1 }).set("-T")),
    );
  }
  if (stamped.some((unit) => unit.dated)) {
    return found(
      `The trace's timestamps are zero or far from perf's clock, ${effect}.`,
      "Ask the platform's vendor how its CoreSight timestamp generator is turned on. Until then, record cycle counts.",
      corrected(recording, (command) => command.terms({ cycacc: 1 })),
      "zero-timestamps",
    );
  }
  return found(
    `The capture does not tie the trace's timestamps to perf's clock, ${effect}.`,
    "Record with `-T`, on Linux 6.3 or later and a CPU with Armv8.4's self-hosted trace.",
    timed ? undefined : corrected(recording, (command) => command.set("-T")),
  );
}

function threadlessSamples(recording: Recording, count: number): Finding {
  return warning("no-context-id", {
    message: `Nothing names the thread of ${plural(count, "sample")}, so their code cannot be named either.`,
    fix: "Record as root on a kernel with CONFIG_PID_IN_CONTEXTIDR, or with timestamps and `--switch-events`.",
    command: corrected(recording, (command) =>
      command.terms({ ts_enable: 1 }).remove("-k").set("--switch-events"),
    ),
    extent: extent(count, "sample"),
    offset: recording.traceInfoAt,
  });
}

export function threadFinding(recording: Recording, health: TraceHealth): Finding | undefined {
  const { trace, machine, perThread, segments } = recording;
  if (machine.importedFrom) return undefined;
  if (health.threadless) return threadlessSamples(recording, health.threadless);
  // A thread's own buffer needs no ID.
  if (trace?.kind !== "etm" || perThread || health.namesThreads || !(health.decoded || health.gaps.length))
    return undefined;

  const command = recordedCommand(recording);
  const mixesThreads = command?.has("-a") || command?.has("-C") || segments.some(({ shared }) => shared);
  const effect = "Each buffer is taken for the thread that closed it, which can be wrong.";
  const found = (cause: string, fix: string, change?: Parameters<typeof corrected>[1]): Finding =>
    (mixesThreads ? warning : note)("no-context-id", {
      message: `${cause}. ${effect}`,
      fix,
      command: change && corrected(recording, change),
      ...ofWholeTrace(recording),
    });

  const unable = trace.units.filter(({ idr2 }) => !tracesContext1(idr2) && !tracesContext2(idr2));
  if (trace.units.some(({ configr }) => configr & (Configr.CONTEXT_ID | Configr.VMID))) {
    return found(
      "Thread IDs were asked for, but the trace has none",
      "Record outside any container, on a kernel with CONFIG_PID_IN_CONTEXTIDR, and with `contextid` and not a numbered one.",
    );
  }
  if (unable.length) {
    return found(
      `The trace units of ${cpusOf(unable)} cannot trace thread IDs`,
      "Record one thread, with `--per-thread`.",
      (own) => own.remove("-a", "-C").set("--per-thread"),
    );
  }
  return found(
    "Thread IDs were not asked for, though these CPUs can trace them",
    "Record with `-e cs_etm/contextid/`.",
    (own) => own.terms({ contextid: 1, contextid1: undefined, contextid2: undefined }),
  );
}
