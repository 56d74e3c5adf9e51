/** Why a capture cannot answer a query. */
import { InputError } from "../base/input-error.ts";
import { usualCommand } from "../perf/advice/recipes.ts";
import { isDecodable, type Recording } from "../perf/recording.ts";
import type { Filter } from "./filters/filter.ts";
import type { CaptureInfo } from "./info.ts";

interface Indexed {
  info: CaptureInfo;
  recording: Recording;
}

/** Throws the reason if the capture is not of Arm trace that can be decoded. */
export function requireTrace({ info, recording }: Indexed): void {
  if (isDecodable(recording.trace)) return;
  const cause = info.findings.find(({ id }) => id === "no-trace" || id === "unsupported-trace");
  if (cause) throw new InputError(cause.message, cause.fix);
}

/** Without a `kind`, either will do. `what` is a plural. */
export function requireKind(
  capture: Indexed,
  kind: "etm" | "spe" | undefined,
  what: string,
  { sampled }: Filter,
): void {
  requireTrace(capture);
  if (sampled !== undefined) {
    throw new InputError(
      `That needs the trace, and ${sampled} has ordinary samples.`,
      "They can be counted by function, binary, thread and CPU. For more, leave the event out.",
    );
  }
  if (!kind || capture.info.trace === kind) return;
  throw kind === "etm"
    ? new InputError(
        `${what} need instruction trace, and this capture holds SPE samples.`,
        `List its samples instead, or record with \`${usualCommand("trace")}\`.`,
      )
    : new InputError(
        `${what} need SPE, and this capture holds instruction trace.`,
        `List its ranges instead, or record with \`${usualCommand("latency")}\`.`,
      );
}
