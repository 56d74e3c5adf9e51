// Corrects the user's own `perf record` command, so that a finding (a problem of a capture, with its fix) can
// say how to record again. The command comes from the `Recording`, the index of the perf.data.

import { RecordCommand } from "../../perf/advice/record-command.ts";
import type { Finding } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";

/** The event to assume, by the kind of trace, if the capture lacks its command line. */
const USUAL_EVENTS: Record<string, string | undefined> = { etm: "cs_etm//u", spe: "arm_spe//u" };

/**
 * A corrected command makes a buffer four times as large, and at least this many MiB. The data buffer holds
 * perf's records, and the trace buffer is the AUX buffer.
 */
const LARGER_DATA_BUFFER_MIB = 16;
const LARGER_TRACE_BUFFER_MIB = 64;

/**
 * Returns the command that made the capture. If a capture of CoreSight or SPE lacks its command line, a
 * simple command stands in. Captures from Android's simpleperf, or converted from other formats, have none.
 */
export function recordedCommand({
  machine,
  trace,
  perThread,
  traceBytes,
}: Recording): RecordCommand | undefined {
  if (machine.android ?? machine.importedFrom) return undefined;
  const parsed = RecordCommand.parse(machine.command ?? []);
  const event = trace && USUAL_EVENTS[trace.kind];
  if (parsed || !event) return parsed;
  const standIn = new RecordCommand([], ["./program"]).add("-e", event);
  return perThread && traceBytes ? standIn.add("--per-thread") : standIn;
}

export type CommandChange = (command: RecordCommand) => RecordCommand;

/** Returns the recorded command after the change, or undefined if there is none or it stays the same. */
export function corrected(recording: Recording, change: CommandChange): string | undefined {
  const command = recordedCommand(recording);
  if (!command) return undefined;
  const before = command.toString();
  const after = change(command).toString();
  return after === before ? undefined : after;
}

export function withLargerDataBuffer(recording: Recording): string | undefined {
  return corrected(recording, (command) => command.enlarge("data", LARGER_DATA_BUFFER_MIB));
}

export function largerTraceBufferAdvice(recording: Recording): Pick<Finding, "fix" | "command"> {
  return {
    fix: "Record with a larger trace buffer (`-m ,SIZE`), or trace less.",
    command: corrected(recording, (command) => command.enlarge("trace", LARGER_TRACE_BUFFER_MIB)),
  };
}
