/** The problems of a capture, each with what to do about it. docs/findings.md lists them. */
import { RecordCommand } from "../../perf/advice/record-command.ts";
import { extent, type Finding } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";
import type { BinaryStatus } from "../../symbols/binary-status.ts";
import type { Gap } from "../decode/health-log.ts";
import type { Account } from "./account.ts";

export interface Health {
  findings: Finding[];
  /** Those that the trace has touched, by image. */
  binaries: Map<number, BinaryStatus>;
  gaps: Gap[];
  /** Once all of the trace has been seen. */
  account?: Account;
}

/** Where the capture has lost its command line, a plain one stands in. Nothing if perf did not record it. */
export function recordedCommand({
  machine,
  trace,
  perThread,
  traceBytes,
}: Recording): RecordCommand | undefined {
  if (machine.android ?? machine.importedFrom) return undefined;
  const parsed = RecordCommand.parse(machine.command ?? []);
  if (parsed || (trace?.kind !== "etm" && trace?.kind !== "spe")) return parsed;
  const plain = new RecordCommand([], ["./program"]).add(
    "-e",
    trace.kind === "spe" ? "arm_spe//u" : "cs_etm//u",
  );
  return perThread && traceBytes ? plain.add("--per-thread") : plain;
}

/** Nothing if the change makes no difference. */
export function corrected(
  recording: Recording,
  change: (command: RecordCommand) => RecordCommand,
): string | undefined {
  const command = recordedCommand(recording);
  const before = command?.toString();
  const after = command && change(command).toString();
  return after === before ? undefined : after;
}

/** What is true of all of the trace, and comes from how it was set up. */
export const ofWholeTrace = ({ traceBytes, traceInfoAt }: Recording): Pick<Finding, "extent" | "offset"> => ({
  extent: extent(traceBytes, "byte"),
  offset: traceInfoAt,
});

export const withLargerTraceBuffer = (recording: Recording): Pick<Finding, "fix" | "command"> => ({
  fix: "Record with a larger trace buffer (`-m ,SIZE`), or trace less.",
  command: corrected(recording, (command) => command.enlarge("trace", 64)),
});
