/** What the container shows, before any trace is decoded. */
import { sum } from "../../base/collections.ts";
import { formatBytes, formatCount, formatList, plural } from "../../base/format.ts";
import { extent, type Finding, note, warning } from "../../perf/finding.ts";
import { isDecodable, type Loss, type Recording } from "../../perf/recording.ts";
import { corrected, ofWholeTrace, withLargerTraceBuffer } from "./finding.ts";
import { lostSamplesFinding, unreadStacksFinding } from "./of-samples.ts";

const RECORD_ARM_TRACE =
  "On an Arm machine, `sightline doctor` says whether it has CoreSight (`cs_etm`) or SPE (`arm_spe`), and how to record them.";
const COPY_AGAIN = "Copy the file again, and compare its size and checksum with the original's.";
const OTHER_TRACE: Record<string, string> = {
  intel_pt: "Intel PT trace",
  intel_bts: "Intel BTS trace",
  s390_cpumsf: "s390 samples",
  hisi_ptt: "HiSilicon PCIe trace",
};

const placed = ({ count, offset }: Loss, unit: string): Pick<Finding, "extent" | "offset"> => ({
  extent: extent(count, unit),
  offset,
});

function endFinding({ form, size, losses }: Recording): Finding | undefined {
  const atEnd = { extent: extent(1, "file"), offset: size - 1 };
  if (losses.break?.kind === "damaged") {
    const { offset } = losses.break;
    return warning("file-damaged", {
      message: `The records are damaged at byte ${formatCount(offset)} of ${formatCount(size)}. What comes before is shown.`,
      fix: COPY_AGAIN,
      ...placed({ count: size - offset, offset }, "byte"),
    });
  }
  if (form === "killed") {
    return warning("file-truncated", {
      message:
        "perf was killed before it finished this file, so it has no description of the machine and may lack build IDs. Its records are shown.",
      fix: "Stop `perf record` with Ctrl-C or SIGTERM, and let it finish writing.",
      ...atEnd,
    });
  }
  if (!losses.break && !losses.featureSections) return undefined;
  const message = losses.break
    ? `The file is cut short at byte ${formatCount(size)}. What comes before is shown.`
    : `The end of the file is cut short or damaged: ${plural(losses.featureSections, "section")} about the machine and the build IDs cannot be read.`;
  return warning("file-truncated", { message, fix: COPY_AGAIN, ...atEnd });
}

function skipFinding({ losses: { skipped } }: Recording): Finding | undefined {
  if (!skipped.length) return undefined;
  const [{ offset }] = skipped;
  const bytes = sum(skipped.map(({ size }) => size));
  const where = skipped.length > 1 ? `in ${formatCount(skipped.length)} places, the first at` : "at";
  return warning("file-damaged", {
    message: `The records are damaged ${where} byte ${formatCount(offset)}. ${plural(bytes, "byte")} up to the next sound records were skipped, with any mappings or trace in them. All else is shown.`,
    fix: COPY_AGAIN,
    ...placed({ count: bytes, offset }, "byte"),
  });
}

function* recordFindings(recording: Recording): Generator<Finding> {
  const { malformedRecords, records } = recording.losses;
  if (malformedRecords.count) {
    const message = `Skipped ${plural(malformedRecords.count, "record")} that made no sense.`;
    yield warning("malformed-records", { message, fix: COPY_AGAIN, ...placed(malformedRecords, "record") });
  }
  if (records.count) {
    yield warning("lost-records", {
      message: `The kernel dropped ${plural(records.count, "record")}, so threads and mappings may be missing.`,
      fix: "Record with a larger data buffer (`-m SIZE`).",
      command: corrected(recording, (command) => command.enlarge("data", 16)),
      ...placed(records, "record"),
    });
  }
}

function noTrace(recording: Recording): Finding | undefined {
  const { trace, records, machine, traceBytes } = recording;
  const whole = { ...ofWholeTrace(recording), extent: extent(1, "file") };
  if (trace?.unsupported) {
    const message = `The trace cannot be decoded: ${trace.unsupported}.`;
    return warning("unsupported-trace", {
      message,
      fix: "Read it with a perf that is built with OpenCSD.",
      ...ofWholeTrace(recording),
    });
  }
  if (isDecodable(trace)) {
    const fix =
      "Check that the program ran on a CPU that can trace, and that no filter of the event leaves it out.";
    return traceBytes
      ? undefined
      : warning("no-trace", { message: "Tracing was set up, but the file holds no trace.", fix, ...whole });
  }
  const events = machine.events?.filter((name) => !name.startsWith("dummy")) ?? [];
  const contents = [
    ...(trace
      ? [`${formatBytes(traceBytes)} of ${OTHER_TRACE[trace.kind] ?? "trace of an unknown kind"}`]
      : []),
    ...(records.SAMPLE
      ? [
          plural(records.SAMPLE, "ordinary sample") +
            (events.length && !trace ? ` of ${formatList(events)}` : ""),
        ]
      : []),
  ];
  const message = `This capture has no Arm trace. It holds ${formatList(contents) || "no samples either"}.`;
  // Ordinary samples are a result, so nothing is amiss unless there is also trace that is not decoded.
  return (records.SAMPLE && !trace ? note : warning)("no-trace", {
    message,
    fix: RECORD_ARM_TRACE,
    ...whole,
  });
}

function* bufferFindings(recording: Recording): Generator<Finding> {
  const { trace, sampling, losses } = recording;
  const { truncatedAux, missingAux, unannounced, collidedAux } = losses;
  if (!isDecodable(trace)) return;
  if (truncatedAux.count) {
    yield warning("aux-truncated", {
      message: `The trace buffer filled up ${plural(truncatedAux.count, "time")}, and what ran next was not recorded.`,
      ...withLargerTraceBuffer(recording),
      ...placed(truncatedAux, "buffer"),
    });
  }
  if (missingAux.count) {
    yield warning("aux-missing", {
      message: `The file lacks trace that ${plural(missingAux.count, "AUX record")} announced.`,
      fix: "Let `perf record` finish, and give it a disk that keeps up.",
      ...placed(missingAux, "record"),
    });
  }
  if (unannounced.count) {
    yield warning("aux-unannounced", {
      message: `${formatBytes(unannounced.count)} of trace have lost the AUX records that say whose they are, and were not decoded.`,
      fix: "Let `perf record` finish, and record with a larger data buffer (`-m SIZE`).",
      command: corrected(recording, (command) => command.enlarge("data", 16)),
      ...placed(unannounced, "byte"),
    });
  }
  if (collidedAux.count && trace.kind === "spe") {
    yield warning("spe-collisions", {
      message:
        "Samples collided, so some of those behind slow operations were dropped, which biases the profile. The capture does not say how many: the driver flags a whole buffer, whether it had one collision or thousands.",
      fix: "Sample less often, with a larger `-c`.",
      command: corrected(recording, (command) =>
        command.remove("-F").set("-c", String(4 * (sampling.interval ?? 4096))),
      ),
      ...placed(collidedAux, "buffer"),
    });
  } else if (collidedAux.count) {
    // TRBE stops the trace while the driver finds it more room.
    yield note("trace-paused", {
      message: `The trace buffer wrapped ${plural(collidedAux.count, "time")}, and a little of what ran each time was not recorded.`,
      ...withLargerTraceBuffer(recording),
      ...placed(collidedAux, "buffer"),
    });
  }
}

function unknownModel(recording: Recording, knowsModel: (midr: number) => boolean): Finding | undefined {
  if (recording.trace?.kind !== "spe") return undefined;
  const { samplers } = recording.trace;
  const hasSpe = (cpu: number): boolean =>
    cpu < 0 || !samplers.length || samplers.some((each) => each.cpu === cpu);
  const models = recording.trace.models.filter(({ cpu }) => hasSpe(cpu));
  const unknown = models.filter(({ midr }) => !knowsModel(midr));
  if (models.length && !unknown.length) return undefined;
  const cause = unknown.length
    ? `The data sources of CPU model ${formatList([...new Set(unknown.map(({ midr }) => `0x${midr.toString(16)}`))])} are not known`
    : "The capture does not name its CPU model";
  const cpus = unknown.filter(({ cpu }) => cpu >= 0).length;
  return note("unknown-cpu-model", {
    message: `${cause}, so memory levels come from the event bits, which say less.`,
    fix: "Look the raw `source` values up in the CPU's manual.",
    ...ofWholeTrace(recording),
    ...(cpus ? { extent: extent(cpus, "CPU") } : {}),
  });
}

export function recordingFindings(recording: Recording, knowsModel: (midr: number) => boolean): Finding[] {
  return [
    skipFinding(recording),
    endFinding(recording),
    ...recordFindings(recording),
    lostSamplesFinding(recording),
    unreadStacksFinding(recording),
    noTrace(recording),
    ...bufferFindings(recording),
    unknownModel(recording, knowsModel),
  ].filter((finding) => finding !== undefined);
}
