/** What decoding has shown. */
import { sum } from "../../base/collections.ts";
import { formatBytes, formatCount, formatList, plural } from "../../base/format.ts";
import { extent, type Finding, note, warning } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";
import type { BinaryStatus } from "../../symbols/binary-status.ts";
import type { TraceHealth } from "../decode/health-log.ts";
import type { Scanner } from "../decode/scanner.ts";
import { corrected, ofWholeTrace, withLargerTraceBuffer } from "./finding.ts";
import { threadFinding, timeFinding } from "./of-setup.ts";

type Binaries = ReadonlyMap<number, BinaryStatus>;
type Gaps = NonNullable<Finding["gaps"]>;

const RECORD_KCORE = "Record as root with `perf record --kcore`, and open the folder that it writes.";

function countOf(health: TraceHealth, { kind, images }: Gaps): number {
  return sum(
    health.gaps
      .filter((gap) => gap.kind === kind && images?.includes(gap.image) !== false)
      .map(({ count }) => count),
  );
}

const withKcore = (recording: Recording): string | undefined =>
  corrected(recording, (command) => command.set("--kcore"));

function describeBinary({ path, buildId }: BinaryStatus): string {
  return buildId ? `${path} (build ID ${buildId})` : path;
}

function* binaryFindings(recording: Recording, health: TraceHealth, binaries: Binaries): Generator<Finding> {
  const isTrace = recording.trace?.kind === "etm";
  const effect = isTrace ? "what ran in it cannot be followed" : "its samples have no function names";
  for (const [image, binary] of binaries) {
    const { status, unusable } = binary;
    if (status !== "mismatch" && status !== "missing" && !unusable) continue;
    const gaps: Gaps = { kind: "missing-code", images: [image] };
    const entries = countOf(health, gaps);
    const about = entries
      ? { image, gaps, extent: extent(entries, "gap") }
      : { image, extent: extent(1, "file") };
    if (unusable) {
      const consequence = status === "found" ? "some of its functions have no names" : effect;
      yield warning(status === "found" ? "unusable-debug-file" : "unusable-binary", {
        message: `${unusable.file} ${unusable.cause}. It was not used for ${describeBinary(binary)}, so ${consequence}.`,
        fix: unusable.fix,
        ...about,
      });
      continue;
    }
    if (status === "mismatch") {
      const identity = binary.fileBuildId ? `the build ID ${binary.fileBuildId}` : "no build ID";
      yield warning("build-id-mismatch", {
        message: `${binary.file} has ${identity}, and is not the ${describeBinary(binary)} that ran. It was not used, so ${effect}.`,
        fix: "Add the very build that was recorded. `perf archive` on the recording machine collects it.",
        ...about,
      });
      continue;
    }
    const fix = {
      kernel: isTrace
        ? `Add the \`vmlinux\` of that kernel. ${RECORD_KCORE}`
        : "Add its `vmlinux`, or a copy of /proc/kallsyms that root has made.",
      module: `Add the module's \`.ko\`${isTrace ? `. ${RECORD_KCORE}` : ", or a copy of /proc/kallsyms."}`,
    }[binary.kind as string];
    yield warning("missing-binary", {
      message: `${describeBinary(binary)} was not found, so ${effect}.`,
      fix: fix ?? "Add the file, a folder that holds it, or the tarball that `perf archive` makes.",
      command: fix && isTrace ? withKcore(recording) : undefined,
      ...about,
    });
  }
}

function* codeFindings(recording: Recording, health: TraceHealth, binaries: Binaries): Generator<Finding> {
  const images = health.gaps
    .filter(
      ({ kind, image }) => kind === "missing-code" && (binaries.get(image)?.status ?? "none") === "none",
    )
    .map(({ image }) => image);
  const unmapped = countOf(health, { kind: "missing-code", images });
  if (unmapped) {
    yield warning("unmapped-code", {
      message: `The trace entered code that lies in no recorded file ${plural(unmapped, "time")}, such as JIT, guest or unmapped kernel code. What ran there is not counted.`,
      fix: recording.machine.importedFrom
        ? "Give each binary and its address, in the page's form or with `--map`."
        : "If that is the kernel, record as root, or record user space alone, with `/u`.",
      command: corrected(recording, (command) => command.userOnly()),
      extent: extent(unmapped, "gap"),
      gaps: { kind: "missing-code", images },
    });
  }
  const kernel = [...binaries].find(([, { isUnpatched }]) => isUnpatched)?.[0];
  if (kernel === undefined || recording.trace?.kind !== "etm") return;
  const gaps: Gaps = { kind: "code-mismatch", images: [kernel] };
  const places = countOf(health, gaps);
  yield (places ? warning : note)("kernel-patched", {
    message: places
      ? `The trace disagrees with vmlinux in ${plural(places, "place")}, because the kernel patches its own code as it boots and runs.`
      : "The kernel is read from vmlinux. It patches its own code, so its path can be wrong where it has.",
    fix: RECORD_KCORE,
    command: withKcore(recording),
    extent: places ? extent(places, "gap") : extent(1, "file"),
    image: kernel,
    gaps,
  });
}

function* gapFindings(recording: Recording, health: TraceHealth): Generator<Finding> {
  const unknownIds = health.gaps
    .filter(({ kind, image }) => kind === "unknown-trace-id" && image)
    .map(({ image }) => image)
    .sort((a, b) => a - b)
    .map((id) => `0x${id.toString(16)}`);
  const kinds: [Gaps["kind"], string, (count: number) => Pick<Finding, "message" | "fix" | "command">][] = [
    [
      "overflow",
      "overflow",
      (n) => ({
        message: `The trace unit overflowed ${plural(n, "time")}, and lost what ran until its next sync.`,
        fix: "Trace less: fewer CPUs to a sink, user space alone, an address filter, or no cycle counts.",
        command: corrected(recording, (command) =>
          command.terms({ cycacc: undefined, branch_broadcast: undefined }).userOnly(),
        ),
      }),
    ],
    [
      "corrupt",
      "corrupt-trace",
      (n) => ({
        message: `The trace makes no sense in ${plural(n, "place")}. Decoding went on after each.`,
        fix: "A few are normal where a buffer wraps. If there are many, copy the file again.",
      }),
    ],
    [
      "barrier",
      "sink-wrapped",
      (n) => ({
        message: `The sink wrapped ${plural(n, "time")} and overwrote trace.`,
        ...withLargerTraceBuffer(recording),
      }),
    ],
    [
      "unknown-trace-id",
      "unknown-trace-id",
      (n) => ({
        message: `${formatBytes(n)} of trace come from a source that the capture does not describe${unknownIds.length ? ` (trace ID ${formatList(unknownIds, 6)})` : ""}.`,
        fix: "It can be STM's or ITM's. Else record with a perf that is as new as the kernel, and with no other tracing session running.",
      }),
    ],
    [
      "code-mismatch",
      "code-mismatch",
      (n) => ({
        message: `In ${plural(n, "place")} the trace takes a path that the code does not have.`,
        fix: "Check that the binaries are those that ran. The kernel and JIT compilers change their code as they run.",
      }),
    ],
    [
      "no-path",
      "no-path",
      (n) => ({
        message: `In ${plural(n, "place")} the trace does not say which way the program went.`,
        fix: "Record without `retstack`, and add any missing binaries.",
        command: corrected(recording, (command) => command.terms({ retstack: undefined })),
      }),
    ],
  ];
  for (const [kind, id, describe] of kinds) {
    const count = countOf(health, { kind });
    if (count)
      yield warning(id, {
        ...describe(count),
        extent: extent(count, kind === "unknown-trace-id" ? "byte" : "gap"),
        gaps: { kind },
      });
  }
}

function lostPieces({ segments }: Recording, { lost, pieces }: Scanner): Finding[] {
  const indexes = [...lost.keys()].sort((a, b) => a - b);
  const first = lost.get(indexes[0]);
  if (!first) return [];
  const bytes = sum(indexes.map((index) => pieces[index].size));
  const [{ segment, origin }] = pieces[indexes[0]].spans;
  const message = `A decoder broke down (${first.error.reason}), so ${formatBytes(bytes)} of trace are left out. The rest was decoded.`;
  return [
    warning("decoder-failed", {
      message,
      fix: first.error.fix,
      extent: extent(bytes, "byte"),
      offset: segments[segment].offset + origin,
    }),
  ];
}

function speculativeFinding(recording: Recording, { speculative, decoded }: TraceHealth): Finding[] {
  if (!speculative) return [];
  return [
    note("spe-speculative", {
      message: `${formatCount(speculative)} of ${plural(decoded, "sample")} are of operations that did not retire, such as those behind a mispredicted branch. They are counted apart from the program's own work.`,
      fix: "Select the event `speculative` to see them. To leave them out of the file, record with `event_filter=2`.",
      command: corrected(recording, (command) => command.terms({ event_filter: 2 })),
      extent: extent(speculative, "sample"),
    }),
  ];
}

export function traceFindings(
  recording: Recording,
  scanner: Scanner,
  health: TraceHealth,
  binaries: Binaries,
): Finding[] {
  const findings = [
    ...lostPieces(recording, scanner),
    ...binaryFindings(recording, health, binaries),
    ...codeFindings(recording, health, binaries),
    ...gapFindings(recording, health),
  ];
  const isWhole = health.wholePieces === scanner.pieces.length;
  if (scanner.pieces.length && isWhole && !health.decoded && !findings.length) {
    findings.push(
      warning("empty-trace", {
        message: `Nothing could be decoded from ${formatBytes(recording.traceBytes)} of trace.`,
        fix: "Record for longer or with a larger buffer: instruction trace is read from its first sync on.",
        ...ofWholeTrace(recording),
        offset: recording.segments[0].offset,
      }),
    );
  }
  return findings.concat(
    (isWhole ? threadFinding(recording, health) : undefined) ?? [],
    timeFinding(recording, health) ?? [],
    isWhole ? speculativeFinding(recording, health) : [],
  );
}
