/** What a capture lacks of the run that it recorded, and how much work that can hide. */
import { sum } from "../../base/collections.ts";
import type { Health, Selected, Source, Summary } from "../../engine/index.ts";
import type { Finding } from "../../perf/finding.ts";

/** Work that is counted nowhere. An amount is infinite where the capture sets no bound on it. */
export interface Loss {
  finding: Pick<Finding, "message" | "fix">;
  /** Instructions, SPE samples, or the period of ordinary samples. */
  count: number;
  /** Of SPE samples, in cycles. */
  execution: number;
}

/** The findings after which any amount of trace or SPE can be missing. */
const UNBOUNDED_IN_TRACE = new Set([
  "aux-truncated",
  "aux-missing",
  "trace-paused",
  "overflow",
  "sink-wrapped",
  "decoder-failed",
  "no-path",
  "code-mismatch",
]);
/** Those whose bytes are in the account, as lost. */
const LOST_BYTES = new Set(["corrupt-trace", "aux-unannounced"]);
/** Those after which instruction trace cannot be followed. */
const MISSING_CODE = new Set(["missing-binary", "build-id-mismatch", "unusable-binary", "unmapped-code"]);
const UNKNOWN_IMAGE = 0;

/** Whether the file ends before its records do, or lacks some of them. */
function lacksRecords({ capture }: Selected, { id }: Finding): boolean {
  const { losses, form } = capture.recording;
  return id === "file-damaged" || (id === "file-truncated" && (!!losses.break || form === "killed"));
}

function isOfChosenBinary(
  { capture, filter: { binaries, functions } }: Selected,
  health: Health,
  { image }: Finding,
): boolean {
  // A gate on a function has its callees, in whichever binary.
  if (!binaries?.length || functions) return true;
  const binary = image === undefined ? undefined : health.binaries.get(image);
  return (
    !!binary &&
    (binaries.includes(binary.name) || binaries.includes(capture.recording.images[image ?? 0].path))
  );
}

/** What a finding says is lost, as a multiple of all that was counted. */
function lostShare(side: Selected, { has }: Source, health: Health, finding: Finding): number {
  const { id, extent } = finding;
  if (lacksRecords(side, finding)) return Infinity;
  if (has.periods) {
    if (id === "stacks-not-read" && side.filter.functions) return Infinity;
    return id === "lost-samples"
      ? extent.count / sum(side.capture.info.sampled.map(({ samples }) => samples))
      : 0;
  }
  if (UNBOUNDED_IN_TRACE.has(id)) return Infinity;
  if (LOST_BYTES.has(id))
    return health.account?.decoded ? health.account.lost / health.account.decoded : Infinity;
  return has.exactCounts && MISSING_CODE.has(id) && isOfChosenBinary(side, health, finding) ? Infinity : 0;
}

/** Samples in no known mapping can be of any function, so a filter by function or binary can miss them. */
function unplacedSamples({ filter }: Selected, { has, functions }: Summary): Loss[] {
  const rows = functions.filter(({ image, count }) => image === UNKNOWN_IMAGE && count);
  if (has.exactCounts || !rows.length || !(filter.functions || filter.binaries?.length)) return [];
  const finding = {
    message: "Some samples lie in no recorded mapping, so their function is not known.",
    fix: "Start the program under perf, with a larger data buffer (`-m SIZE`).",
  };
  return rows.map(({ count, period, sums }) => ({
    finding,
    count: period ?? count,
    execution: sums?.execution ?? 0,
  }));
}

export async function lossesOf(side: Selected, source: Source): Promise<Loss[]> {
  const whole = await side.capture.summary({ sampled: side.filter.sampled }, side.control);
  const [count, execution] = [whole.period ?? whole.count, sum(whole.cpus.map((lane) => lane.execution))];
  const health = side.capture.health();
  const losses = health.findings.flatMap((finding) => {
    const share = lostShare(side, source, health, finding);
    if (share === Infinity) return { finding, count: Infinity, execution: Infinity };
    return share ? { finding, count: share * count, execution: share * execution } : [];
  });
  return [...losses, ...unplacedSamples(side, whole)];
}
