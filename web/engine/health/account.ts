import { sum } from "../../base/collections.ts";
import { isDecodable, type Recording } from "../../perf/recording.ts";
import type { TraceHealth } from "../decode/health-log.ts";
import type { Scanner } from "../decode/scanner.ts";

export const BYTE_STATUSES = {
  decoded: ["Decoded", "Read as packets. To follow their path also takes the binaries."],
  padding: ["Padding", "Filler, the frames' own bytes, and what a snapshot repeats."],
  beforeSync: [
    "Before the first sync",
    "Each buffer can be read only from its first sync or whole record on.",
  ],
  lost: ["Lost in a gap", "From an overflow or damage up to the next sync, and packets that are cut short."],
  unknownSource: [
    "From an unknown source",
    "With a trace ID, or of a kind, that the capture does not describe.",
  ],
} as const;

/** What became of every byte of the trace. They add up to its size. */
export type Account = Record<keyof typeof BYTE_STATUSES, number>;

export function accountOf(
  recording: Recording,
  { lost: broken, pieces }: Scanner,
  health: TraceHealth,
): Account | undefined {
  if (health.wholePieces < pieces.length) return undefined;
  const { written, decoded, lost, padding: blank } = health.bytes;
  const unknownSource = isDecodable(recording.trace)
    ? sum(health.gaps.filter(({ kind }) => kind === "unknown-trace-id").map(({ count }) => count))
    : recording.traceBytes;
  const beforeSync = Math.max(0, written - decoded - lost - blank);
  const rest = recording.traceBytes - decoded - beforeSync - unknownSource;
  const abandoned = sum([...broken].map(([index, { isGap }]) => (isGap ? pieces[index].size : 0)));
  // The piece before an abandoned one has decoded a little of it.
  const inGaps = Math.min(rest, lost + abandoned + recording.losses.unannounced.count);
  return { decoded, padding: rest - inGaps, beforeSync, lost: inGaps, unknownSource };
}
