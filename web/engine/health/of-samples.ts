// Makes the findings (problems, each with its fix) about a profile of samples: samples that were lost, stacks
// that Sightline does not read, waits off the CPU without a sample, and samples that have no function name.
//
// The `Recording` is the index of the perf.data, and its `sampled` lists the events that have
// PERF_RECORD_SAMPLEs. An image is a mapped binary or anonymous region.

import { getOrAdd, sum } from "../../base/collections.ts";
import { formatCount, formatList, formatShare, plural } from "../../base/format.ts";
import { OFF_CPU } from "../../perf/event-kinds.ts";
import { extent, type Finding, warning } from "../../perf/finding.ts";
import type { Recording } from "../../perf/recording.ts";
import { REUSED_JIT_CODE_PATH } from "../../perf/tasks.ts";
import type { BinaryStatus } from "../../symbols/binary-status.ts";
import type { FunctionRow, Summary } from "../summary/summary.ts";
import { corrected, withLargerDataBuffer } from "./corrections.ts";
import { ofLoss } from "./extents.ts";

const MIN_UNSAMPLED_SHARE = 0.05;

export function lostSamplesFinding(recording: Recording): Finding | undefined {
  const { count } = recording.losses.samples;
  if (!count || !recording.sampled.length) return undefined;
  const taken = count + recording.recordCounts.SAMPLE;
  return warning("lost-samples", {
    message: `${formatCount(count)} of ${plural(taken, "sample")} (${formatShare(count / taken)}) were lost while recording. Samples are lost in bursts, so what ran in the busiest moments is under-counted.`,
    fix: "Record with a larger data buffer (`-m SIZE`), or sample less often.",
    command: withLargerDataBuffer(recording),
    ...ofLoss(recording.losses.samples, "sample"),
  });
}

export function unreadStacksFinding(recording: Recording): Finding | undefined {
  const events = recording.sampled.filter(({ hasLbrStacks, isDerived }) => hasLbrStacks && !isDerived);
  if (!events.length) return undefined;
  return warning("stacks-not-read", {
    message: `The stacks were recorded with \`--call-graph lbr\`, which Sightline does not read. Callers in user space are missing, so a function's own count is right and its count with callees is too low.`,
    fix: "Build with `-fno-omit-frame-pointer`, and record with `--call-graph fp`.",
    command: corrected(recording, (command) => command.remove("-g").set("--call-graph", "fp")),
    extent: extent(sum(events.map(({ samples }) => samples)), "sample"),
  });
}

export function unsampledWaitsFinding({ waits, sampled }: Recording): Finding | undefined {
  // The event is derived if Sightline has made it from samples of context switches, and not if perf has
  // recorded it with BPF. The derived event's `samples` is the number of waits that have a sample.
  const offCpu = sampled.find(({ name, isDerived }) => name === OFF_CPU && isDerived);
  const all = waits.withoutSample + (offCpu?.samples ?? 0);
  // The waits that were under way when recording began have no sample either, so a few are normal.
  if (!offCpu || waits.withoutSample < MIN_UNSAMPLED_SHARE * all) return undefined;
  return warning("waits-without-samples", {
    message: `${formatCount(waits.withoutSample)} of ${plural(all, "wait")} off the CPU have no sample that says where the thread waited, so ${OFF_CPU} leaves them out.`,
    fix: "Record without `-F` and `-c`, which make perf skip context switches. Set the rate in the other event, as in `-e cycles/freq=999/ -e sched:sched_switch`.",
    extent: extent(waits.withoutSample, "record"),
  });
}

/** Code without a symbol is named by its binary and offset, between brackets. */
const isUnnamed = ({ name, isPause }: FunctionRow): boolean =>
  !isPause && name.startsWith("[") && name.endsWith("]");

function howToName(recording: Recording, image: number): string {
  const { kind } = recording.images[image];
  if (kind === "anonymous")
    return "If that is JIT code, add the `jit-PID.dump` or `/tmp/perf-PID.map` that its runtime can write.";
  // A placeholder stands for code that lies in no mapping.
  if (kind === "placeholder")
    return "The capture does not say what was mapped there. Record as root for the kernel, and start the program under perf.";
  return "Add the unstripped binaries or their debug files, or name a debuginfod server that has them.";
}

/**
 * Warns if over half of the samples have no name. Missing binaries and JIT code at reused addresses are left
 * out, being reported elsewhere.
 */
export function unnamedFinding(
  recording: Recording,
  summary: Summary | undefined,
  binaries: ReadonlyMap<number, BinaryStatus>,
): Finding | undefined {
  // Exact counts come from instruction trace, and this finding is only about samples.
  if (!summary || summary.has.exactCounts) return undefined;
  const byImage = new Map<number, { image: number; binary: string; count: number }>();
  for (const row of summary.functions.filter(isUnnamed)) {
    const { image, binary } = row;
    const status = binaries.get(image)?.status;
    if (status === "missing" || status === "mismatch" || binary === REUSED_JIT_CODE_PATH) continue;
    getOrAdd(byImage, image, () => ({ image, binary, count: 0 })).count += row.count;
  }
  const unnamed = [...byImage.values()].sort((a, b) => b.count - a.count);
  const count = sum(unnamed.map((each) => each.count));
  if (2 * count <= summary.count) return undefined;
  const names = formatList([...new Set(unnamed.map(({ binary }) => binary))]);
  return warning("mostly-unnamed", {
    message: `${formatShare(count / summary.count)} of the samples have no function name. They are in ${names}.`,
    fix: howToName(recording, unnamed[0].image),
    extent: extent(count, "sample"),
  });
}
