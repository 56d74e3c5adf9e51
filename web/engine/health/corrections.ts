// Helps findings (the problems of a capture, each with its fix) to say how to record again. A finding can
// carry the user's own `perf record` command with the fix applied to it.
//
// The recording is our index of the perf.data.

import { RecordCommand } from "../../perf/advice/record-command.ts";
import type { Finding } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";

/** The event to assume, by the kind of trace, if the capture lacks its command line. */
const USUAL_EVENTS: Record<string, string | undefined> = { etm: "cs_etm//u", spe: "arm_spe//u" };

/** A corrected command makes a buffer four times as large, and gives it at least this many MiB. */
const LARGER_DATA_BUFFER_MIB = 16;
const LARGER_TRACE_BUFFER_MIB = 64;

/**
 * Returns the command that made the capture. If the capture has lost its command line, a simple one stands
 * in. There is none for a capture that simpleperf recorded, or that was converted from a raw dump.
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

/** Returns the recorded command with the change made, or undefined if that makes no difference. */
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
