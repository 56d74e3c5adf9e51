/** The problems of a capture, each with what to do about it. */
import { isDecodable, type Recording } from "../perf/recording.ts";
import { Configr } from "../perf/trace-info.ts";
import type { BinaryStatus } from "./binaries/symbols.ts";
import { sum } from "./collections.ts";
import type { GapKind } from "./enums.ts";
import type { TraceHealth } from "./decode/health-log.ts";
import { formatBytes, formatCount, formatList, plural } from "./format.ts";

export interface Finding {
  /** Stable, for scripts. */
  id: string;
  /** A warning says that results are incomplete; a note, that they are less detailed. */
  severity: "warning" | "note";
  message: string;
  fix: string;
}

const warning = (id: string, message: string, fix: string): Finding => ({
  id,
  severity: "warning",
  message,
  fix,
});
const note = (id: string, message: string, fix: string): Finding => ({ id, severity: "note", message, fix });

const RECORD_ARM_TRACE =
  "On an Arm machine, record with `perf record -e cs_etm//u` for instruction trace, or `perf record -e arm_spe//` for samples.";
const RECORD_KCORE = "Record as root with `perf record --kcore`, and open the folder that it writes.";
const COPY_AGAIN = "Copy the file again, and compare its size and checksum with the original's.";
const OTHER_TRACE: Record<string, string> = {
  intel_pt: "Intel PT trace",
  intel_bts: "Intel BTS trace",
  s390_cpumsf: "s390 samples",
  hisi_ptt: "HiSilicon PCIe trace",
};

function* fileFindings({ form, size, losses }: Recording): Generator<Finding> {
  if (losses.break?.kind === "damaged") {
    const { offset } = losses.break;
    const message = `The records are damaged at byte ${formatCount(offset)} of ${formatCount(size)}. What comes before is shown.`;
    yield warning("file-damaged", message, COPY_AGAIN);
  } else if (form === "killed") {
    const message =
      "perf was killed before it finished this file, so it has no description of the machine and may lack build IDs. Its records are shown.";
    yield warning(
      "file-truncated",
      message,
      "Stop `perf record` with Ctrl-C or SIGTERM, and let it finish writing.",
    );
  } else if (losses.break) {
    yield warning(
      "file-truncated",
      `The file is cut short at byte ${formatCount(size)}. What comes before is shown.`,
      COPY_AGAIN,
    );
  } else if (losses.featureSections) {
    const message = `The end of the file is cut short or damaged: ${plural(losses.featureSections, "section")} about the machine and the build IDs cannot be read.`;
    yield warning("file-truncated", message, COPY_AGAIN);
  }
  if (losses.malformedRecords) {
    yield warning(
      "malformed-records",
      `Skipped ${plural(losses.malformedRecords, "record")} that made no sense.`,
      COPY_AGAIN,
    );
  }
  if (losses.records) {
    const message = `The kernel dropped ${plural(losses.records, "record")}, so threads and mappings may be missing.`;
    yield warning("lost-records", message, "Record with a larger data buffer, such as `-m 16M`.");
  }
}

function noTrace({ trace, records, machine, traceBytes }: Recording): Finding | undefined {
  if (trace?.unsupported) {
    return warning(
      "unsupported-trace",
      `The trace cannot be decoded: ${trace.unsupported}.`,
      "Read it with a perf that is built with OpenCSD.",
    );
  }
  if (isDecodable(trace)) {
    const fix =
      "Check that the program ran on a CPU that can trace, and that no filter of the event leaves it out.";
    return traceBytes
      ? undefined
      : warning("no-trace", "Tracing was set up, but the file holds no trace.", fix);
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
  return (records.SAMPLE && !trace ? note : warning)("no-trace", message, RECORD_ARM_TRACE);
}

function* bufferFindings({ losses, trace }: Recording): Generator<Finding> {
  if (!isDecodable(trace)) return;
  if (losses.truncatedAux) {
    const message = `The trace buffer filled up ${plural(losses.truncatedAux, "time")}, and what ran next was not recorded.`;
    yield warning(
      "aux-truncated",
      message,
      "Record with a larger trace buffer, such as `-m ,256M`, or trace less.",
    );
  }
  if (losses.missingAux) {
    const message = `The file lacks trace that ${plural(losses.missingAux, "AUX record")} announced.`;
    yield warning("aux-missing", message, "Let `perf record` finish, and give it a disk that keeps up.");
  }
  if (losses.collidedAux && trace.kind === "spe") {
    const message = `Samples collided in ${plural(losses.collidedAux, "buffer")}. Those behind slow operations were dropped, which biases the profile.`;
    yield warning("spe-collisions", message, "Sample less often, with a larger `-c`.");
  }
}

export function damagedArchive(name: string, files: number): Finding {
  const message = `${name} is damaged, cut short, or no tarball. ${files} of its files could be read.`;
  return warning("bad-archive", message, "Copy it again, or run `perf archive` again.");
}

/** What the container shows, before any trace is decoded. */
export function recordingFindings(recording: Recording, knowsModel: (midr: number) => boolean): Finding[] {
  const findings = [
    ...fileFindings(recording),
    noTrace(recording) ?? [],
    ...bufferFindings(recording),
  ].flat();
  if (recording.trace?.kind !== "spe") return findings;
  const { models } = recording.trace;
  const unknown = [
    ...new Set(models.filter(({ midr }) => !knowsModel(midr)).map(({ midr }) => `0x${midr.toString(16)}`)),
  ];
  if (unknown.length || !models.length) {
    const cause = unknown.length
      ? `The data sources of CPU model ${formatList(unknown)} are not known`
      : "The capture does not name its CPU model";
    const message = `${cause}, so memory levels come from the event bits, which say less.`;
    findings.push(note("unknown-cpu-model", message, "Look the raw `source` values up in the CPU's manual."));
  }
  return findings;
}

function describeBinary({ path, buildId }: BinaryStatus): string {
  return buildId ? `${path} (build ID ${buildId})` : path;
}

function* binaryFindings({ trace }: Recording, binaries: Iterable<BinaryStatus>): Generator<Finding> {
  const effect =
    trace?.kind === "etm" ? "what ran in it cannot be followed" : "its samples have no function names";
  for (const binary of binaries) {
    if (binary.status === "mismatch") {
      const message = `${binary.file} has the build ID ${binary.fileBuildId}, and is not the ${describeBinary(binary)} that ran. It was not used, so ${effect}.`;
      yield warning(
        "build-id-mismatch",
        message,
        "Add the very build that was recorded. `perf archive` on the recording machine collects it.",
      );
    } else if (binary.status === "missing") {
      const fix = {
        kernel:
          trace?.kind === "etm"
            ? `Add the \`vmlinux\` of that kernel. ${RECORD_KCORE}`
            : "Add its `vmlinux`, or a copy of /proc/kallsyms that root has made.",
        module: `Add the module's \`.ko\`${trace?.kind === "etm" ? `. ${RECORD_KCORE}` : ", or a copy of /proc/kallsyms."}`,
      }[binary.kind as string];
      yield warning(
        "missing-binary",
        `${describeBinary(binary)} was not found, so ${effect}.`,
        fix ?? "Add the file, a folder that holds it, or the tarball that `perf archive` makes.",
      );
    }
  }
}

const GAP_FINDINGS: [GapKind, id: string, message: (count: number) => string, fix: string][] = [
  [
    "overflow",
    "overflow",
    (n) => `The trace unit overflowed ${plural(n, "time")}, and lost what ran until its next sync.`,
    "Trace less: fewer CPUs to a sink, an address filter, or no cycle counts.",
  ],
  [
    "corrupt",
    "corrupt-trace",
    (n) => `The trace makes no sense in ${plural(n, "place")}. Decoding went on after each.`,
    "A few are normal where a buffer wraps. If there are many, copy the file again.",
  ],
  [
    "barrier",
    "sink-wrapped",
    (n) => `The sink wrapped ${plural(n, "time")} and overwrote trace.`,
    "Record with a larger trace buffer, such as `-m ,256M`, or trace less.",
  ],
  [
    "unknown-trace-id",
    "unknown-trace-id",
    (n) => `${formatBytes(n)} of trace come from a source that the capture does not describe.`,
    "It can be STM's or ITM's. Else record with a perf that is as new as the kernel, and with no other tracing session running.",
  ],
  [
    "code-mismatch",
    "code-mismatch",
    (n) => `In ${plural(n, "place")} the trace takes a path that the code does not have.`,
    "Check that the binaries are those that ran. The kernel and JIT compilers change their code as they run.",
  ],
  [
    "no-path",
    "no-path",
    (n) => `In ${plural(n, "place")} the trace does not say which way the program went.`,
    "Record without `retstack`, and add any missing binaries.",
  ],
];

function timeFinding(
  { trace, timed, machine }: Recording,
  { dated, decoded }: TraceHealth,
): Finding | undefined {
  if (!decoded || !trace) return undefined;
  if (machine.importedFrom) {
    const effect = dated
      ? "its times are ticks of the counter, shown as nanoseconds"
      : "it is not measured in time";
    return note(
      "no-timestamps",
      `A ${machine.importedFrom} has no clock, so ${effect}.`,
      "Record with perf for times.",
    );
  }
  if (dated) return undefined;
  if (trace.kind === "spe") {
    const message = `The samples have no timestamps, so they are placed by ${timed ? "the times" : "the order"} of their buffers.`;
    return note("no-timestamps", message, "Record with `-e arm_spe/ts_enable=1/`.");
  }
  const stamped = trace.units.filter(({ configr }) => configr & Configr.TIMESTAMPS);
  const effect = "so it is measured in instructions";
  if (!stamped.length)
    return note(
      "no-timestamps",
      `The trace has no timestamps, ${effect}.`,
      "Record with `-e cs_etm/timestamp/ -T`.",
    );
  if (stamped.some((unit) => unit.dated)) {
    return note(
      "zero-timestamps",
      `The trace's timestamps are zero or far from perf's clock, ${effect}.`,
      "Ask the platform's vendor how its CoreSight timestamp generator is turned on.",
    );
  }
  const message = `The capture does not tie the trace's timestamps to perf's clock, ${effect}.`;
  return note(
    "no-timestamps",
    message,
    "Record with `-T`, on Linux 6.3 or later and a CPU with Armv8.4's self-hosted trace.",
  );
}

/** What decoding has shown. `binaries` are by image. */
export function traceFindings(
  recording: Recording,
  health: TraceHealth,
  binaries: ReadonlyMap<number, BinaryStatus>,
  pieces: number,
): Finding[] {
  const findings = [...binaryFindings(recording, binaries.values())];
  const countOf = (kind: GapKind, where = (_image: number) => true): number =>
    sum(health.gaps.filter((gap) => gap.kind === kind && where(gap.image)).map(({ count }) => count));

  const unmapped = countOf("missing-code", (image) => (binaries.get(image)?.status ?? "none") === "none");
  if (unmapped) {
    const message = `The trace entered code that lies in no recorded file ${plural(unmapped, "time")}, such as JIT, guest or unmapped kernel code. What ran there is not counted.`;
    findings.push(
      warning(
        "unmapped-code",
        message,
        recording.machine.importedFrom
          ? "Give each binary and its address, in the page's form or with `--map`."
          : "If that is the kernel, record as root, or record user space alone, with `/u`.",
      ),
    );
  }
  const kernel = [...binaries].find(([, { isUnpatched }]) => isUnpatched)?.[0];
  if (kernel !== undefined && recording.trace?.kind === "etm") {
    const places = countOf("code-mismatch", (image) => image === kernel);
    const message = places
      ? `The trace disagrees with vmlinux in ${plural(places, "place")}, because the kernel patches its own code as it boots and runs.`
      : "The kernel is read from vmlinux. It patches its own code, so its path can be wrong where it has.";
    findings.push((places ? warning : note)("kernel-patched", message, RECORD_KCORE));
  }
  for (const [kind, id, message, fix] of GAP_FINDINGS)
    if (countOf(kind)) findings.push(warning(id, message(countOf(kind)), fix));
  if (pieces && health.wholePieces === pieces && !health.decoded && !findings.length) {
    const message = `Nothing could be decoded from ${formatBytes(recording.traceBytes)} of trace.`;
    findings.push(
      warning(
        "empty-trace",
        message,
        "Record for longer or with a larger buffer: instruction trace is read from its first sync on.",
      ),
    );
  }
  return findings.concat(timeFinding(recording, health) ?? []);
}
