/** What a machine can record, and what is in the way. */
import { formatCount, formatCpus, formatList, plural } from "../../base/format.ts";
import { tracesContext1, tracesContext2, tracesCycles, tracesTimestamps } from "../trace-info.ts";
import { type Abilities, isBefore, needsCapability, paranoidFor, type Wish } from "./recipes.ts";
import { type Published, type Tracer, widthOf } from "./sysfs.ts";

export interface Check {
  /** Stable, for scripts. */
  id: string;
  subject: "spe" | "coresight" | "permissions";
  status: "ok" | "warning" | "blocked";
  message: string;
  fix?: string;
}

type Verdict = Omit<Check, "subject">;
type CoreSight = NonNullable<Published["coresight"]>;

const TRACE_IDS = 111;
const ok = (id: string, message: string): Verdict => ({ id, status: "ok", message });
const warning = (id: string, message: string, fix?: string): Verdict => ({
  id,
  status: "warning",
  message,
  fix,
});
const blocked = (id: string, message: string, fix: string): Verdict => ({
  id,
  status: "blocked",
  message,
  fix,
});
const cpusOf = (tracers: Tracer[]): string => formatCpus(tracers.map(({ cpu }) => cpu));
const NOT_IN_A_GUEST = "A virtual machine rarely has it. On bare metal, the firmware must describe it.";

function* withoutCpus(id: string, what: string, online: number[], having: number[]): Generator<Verdict> {
  const others = online.filter((cpu) => !having.includes(cpu));
  if (others.length && having.length)
    yield warning(
      id,
      `There is no ${what} on ${formatCpus(others)}, so what runs there is missed.`,
      "Keep the program on the other CPUs, with `taskset`.",
    );
}

/** Neoverse N1 before r4p1. The fields are those of MIDR_EL1. */
function overSamplesBranchTargets(midr: number): boolean {
  const [implementer, variant, part, revision] = [
    midr >>> 24,
    (midr >> 20) & 15,
    (midr >> 4) & 0xfff,
    midr & 15,
  ];
  return implementer === 0x41 && part === 0xd0c && (variant < 4 || (variant === 4 && revision < 1));
}

function* checkSpe({ spe, described, kpti, cpus, midrs }: Published): Generator<Verdict> {
  for (const { name, cpus: own, minInterval } of spe) {
    const interval = minInterval ? `, at intervals of ${formatCount(minInterval)} operations or more` : "";
    yield ok("spe-instance", `${name} samples ${own.length ? formatCpus(own) : "its CPUs"}${interval}.`);
  }
  yield* withoutCpus(
    "spe-cpus",
    "SPE",
    cpus,
    spe.flatMap((each) => each.cpus),
  );
  if (spe.length && midrs.some(overSamplesBranchTargets)) {
    yield warning(
      "spe-erratum",
      "Neoverse N1 before r4p1 samples the targets of branches too often (erratum 1694299).",
      "Do not compare the counts of neighbouring instructions. Each one's latency is right.",
    );
  }
  if (spe.length) return;
  if (kpti) {
    yield blocked(
      "kpti",
      "Kernel page-table isolation (KPTI) is on, and the SPE driver does not load with it.",
      "Boot with `kpti=off`, if this machine may run without that protection.",
    );
  }
  const load = "Run `sudo modprobe arm_spe_pmu`; the kernel needs CONFIG_ARM_SPE_PMU.";
  yield described.spe
    ? blocked(
        "no-spe-driver",
        "The machine has SPE, but no driver has taken it.",
        `${load} If it is loaded and \`dmesg\` says "profiling buffer inaccessible", boot with \`kpti=off\`.`,
      )
    : blocked(
        "no-spe-driver",
        "The kernel publishes no SPE, and no sign of the hardware.",
        `${load} ${NOT_IN_A_GUEST}`,
      );
}

/** Those that are known to lack it. */
function lacking(tracers: Tracer[], register: "idr0" | "idr2", has: (value: number) => boolean): Tracer[] {
  return tracers.filter(
    (tracer) => tracer.isEtm3 || (tracer[register] !== undefined && !has(tracer[register])),
  );
}

/** `contextid` is another name for one of the other two, and for the first on kernels that have only it. */
function registerOf(term: string, { terms }: CoreSight): 1 | 2 {
  return terms.has("contextid2") && terms.get(term) === terms.get("contextid2") ? 2 : 1;
}

function withoutContext(term: string, coresight: CoreSight): Tracer[] {
  return lacking(
    coresight.tracers,
    "idr2",
    registerOf(term, coresight) === 1 ? tracesContext1 : tracesContext2,
  );
}

function* checkContexts(coresight: CoreSight): Generator<Verdict> {
  for (const term of ["contextid", "contextid1", "contextid2"].filter((each) => coresight.terms.has(each))) {
    const [unable, register] = [
      withoutContext(term, coresight),
      `CONTEXTIDR_EL${registerOf(term, coresight)}`,
    ];
    const fix =
      term === "contextid"
        ? "Threads cannot be told apart there. Record with `--per-thread`, or with `contextid=0`."
        : `Do not ask for \`${term}\`.`;
    yield unable.length
      ? warning(term, `\`${term}\` is refused on ${cpusOf(unable)}, which cannot trace ${register}.`, fix)
      : ok(term, `\`${term}\` traces ${register} on every CPU.`);
  }
}

function timestampBits({ tracers, terms }: CoreSight): number {
  return lacking(tracers, "idr0", tracesTimestamps).length ? 0 : widthOf(terms.get("timestamp") ?? "");
}

function* checkTimestamps(coresight: CoreSight): Generator<Verdict> {
  const [unable, bits] = [lacking(coresight.tracers, "idr0", tracesTimestamps), timestampBits(coresight)];
  if (!bits) {
    const where = unable.length ? `on ${cpusOf(unable)}` : "with this kernel";
    yield warning(
      "timestamp",
      `There are no timestamps ${where}.`,
      "Record with `timestamp=0`. Calls are then measured in instructions or cycles.",
    );
    return;
  }
  const sparse =
    bits > 1
      ? `\`timestamp=${2 ** bits - 1}\` gives them at syncs alone`
      : "this kernel cannot give them at syncs alone";
  yield ok("timestamp", `Every CPU has timestamps, and ${sparse}.`);
  const undated = coresight.tracers.filter(({ dated }) => !dated);
  if (undated.length) {
    yield warning(
      "timestamp-source",
      `The timestamps of ${cpusOf(undated)} are not known to follow perf's clock.`,
      "That takes Armv8.4 and a recent kernel. Record with `timestamp=0`. Calls are measured in instructions or cycles.",
    );
  }
}

function* checkSinks({ tracers, sinks }: CoreSight, kernel: Published["kernel"]): Generator<Verdict> {
  if (!sinks.length) {
    yield blocked(
      "no-sink",
      "There is no sink to write the trace to.",
      "Run `sudo modprobe -a coresight-trbe coresight-tmc coresight-funnel coresight-replicator`. TRBE does not load with KPTI.",
    );
    return;
  }
  yield ok("sinks", `The sinks are ${formatList(sinks, 6)}.`);
  const fix = "Trace fewer CPUs at once, with `-C`, or one thread.";
  const shared = sinks.filter((sink) => !sink.startsWith("trbe"));
  const unplaced = tracers.filter((tracer) => !tracer.sinks.length);
  for (const sink of shared) {
    const count =
      tracers.filter((tracer) => tracer.sinks.includes(sink)).length +
      (shared.length === 1 ? unplaced.length : 0);
    if (count > TRACE_IDS)
      yield warning(
        "trace-ids",
        `${count} sources reach ${sink}, and a sink has ${TRACE_IDS} trace IDs.`,
        fix,
      );
  }
  if (shared.length > 1 && unplaced.length > TRACE_IDS * shared.length)
    yield warning(
      "trace-ids",
      `${unplaced.length} sources share ${shared.length} sinks, and a sink has ${TRACE_IDS} trace IDs.`,
      fix,
    );
  // The oldest kernels derive the ID from the CPU's number.
  const most = isBefore(kernel, 6, 3) ? 48 : isBefore(kernel, 6, 12) ? TRACE_IDS : Infinity;
  if (tracers.length > most) {
    yield warning(
      "trace-ids",
      `This kernel has trace IDs for ${most} of the ${tracers.length} sources, whatever their sinks.`,
      `${fix} From Linux 6.12, each sink has its own.`,
    );
  }
}

function* checkCoreSight({ coresight, described, cpus, kernel }: Published): Generator<Verdict> {
  if (!coresight?.tracers.length) {
    const load = "Run `sudo modprobe coresight-etm4x`; the kernel needs CONFIG_CORESIGHT_SOURCE_ETM4X.";
    yield described.coresight
      ? blocked("no-coresight-driver", "The machine has trace units, but no driver has taken them.", load)
      : blocked(
          "no-coresight-driver",
          "The kernel publishes no trace unit, and no sign of the hardware.",
          `${load} ${NOT_IN_A_GUEST}`,
        );
    return;
  }
  const { tracers } = coresight;
  for (const protocol of new Set(tracers.map((tracer) => tracer.protocol))) {
    const where = cpusOf(tracers.filter((tracer) => tracer.protocol === protocol));
    yield ok("trace-units", `There is ${protocol ?? "a trace unit"} on ${where}.`);
  }
  const unread = tracers.filter(
    ({ isEtm3, idr0, idr2 }) => !isEtm3 && (idr0 === undefined || idr2 === undefined),
  );
  if (unread.length) {
    yield warning(
      "registers",
      `The ID registers of ${cpusOf(unread)} cannot be read, so the checks below leave them out.`,
      "Run this as root, with those CPUs online.",
    );
  }
  yield* withoutCpus(
    "trace-cpus",
    "trace unit",
    cpus,
    tracers.map(({ cpu }) => cpu),
  );
  yield* checkSinks(coresight, kernel);
  yield* checkContexts(coresight);
  yield* checkTimestamps(coresight);
  const uncounted = lacking(
    tracers.filter(({ isEtm3 }) => !isEtm3),
    "idr0",
    tracesCycles,
  );
  if (uncounted.length) yield warning("cycacc", `There are no cycle counts on ${cpusOf(uncounted)}.`);
  else if (coresight.terms.has("cycacc") && !coresight.terms.has("cc_threshold")) {
    yield warning(
      "cc-threshold",
      "This kernel counts cycles in steps of 256 or more, which can time a call and not a block.",
      "Linux 6.7 has the term `cc_threshold`.",
    );
  }
}

function checkParanoid(paranoid: number, wishes: Wish[]): Verdict[] {
  const refused = wishes.filter((wish) => paranoid > paranoidFor(wish));
  if (!refused.length) return [ok("permissions", `perf_event_paranoid is ${paranoid}, which allows it.`)];
  const what = refused.length === wishes.length ? "it" : `${plural(refused.length, "goal")} of these`;
  const level = Math.min(...refused.map(paranoidFor));
  return [
    warning(
      "permissions",
      `perf_event_paranoid is ${paranoid}, so only root may record ${what}.`,
      `Record with \`sudo\`, or run \`sudo sysctl kernel.perf_event_paranoid=${level}\`.`,
    ),
  ];
}

function checkPermissions(published: Published, wishes: Wish[]): Verdict[] {
  const { paranoid, isPrivileged } = published;
  if (isPrivileged) return [ok("permissions", "This user may record everything.")];
  if (paranoid === undefined) return [];
  const others = wishes.filter((wish) => !needsCapability(wish, published));
  const physical = warning(
    "permissions",
    "Before Linux 6.12, physical addresses need CAP_PERFMON, whatever perf_event_paranoid is.",
    "Record with `sudo`.",
  );
  return [
    ...(others.length ? checkParanoid(paranoid, others) : []),
    ...(others.length < wishes.length ? [physical] : []),
  ];
}

export function abilitiesOf({ spe, coresight, paranoid, isPrivileged, kernel }: Published): Abilities {
  const instances = spe.map(({ name, minInterval = 0 }) => ({ name, minInterval }));
  return {
    spe: instances.length ? { instances } : undefined,
    coresight:
      coresight?.tracers.length && coresight.sinks.length
        ? {
            threadIds: coresight.terms.has("contextid")
              ? !withoutContext("contextid", coresight).length
              : undefined,
            timestampBits: coresight.tracers.every(({ dated }) => dated) ? timestampBits(coresight) : 0,
            setsCycleThreshold: coresight.terms.has("cc_threshold"),
            cycles: coresight.tracers.every(({ idr0 }) => idr0 === undefined || tracesCycles(idr0)),
          }
        : undefined,
    paranoid: isPrivileged ? undefined : paranoid,
    kernel,
  };
}

export function examine(published: Published, wishes: Wish[]): Check[] {
  const about = (subject: Check["subject"], verdicts: Iterable<Verdict>): Check[] =>
    Array.from(verdicts, (verdict) => ({ subject, ...verdict }));
  return [
    ...about("spe", checkSpe(published)),
    ...about("coresight", checkCoreSight(published)),
    ...about("permissions", wishes.length ? checkPermissions(published, wishes) : []),
  ];
}
