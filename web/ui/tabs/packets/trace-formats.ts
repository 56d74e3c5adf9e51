// What the Packets tab has to know about each format of AUX trace (CoreSight or SPE): which kinds of packet
// can be searched for, and which columns apply.

import { PACKET_KINDS } from "../../../core/enums.ts";
import type { CaptureInfo } from "../../../engine/index.ts";

interface TraceFormat {
  /** The kinds of packet that the trace is made of. */
  packetKinds: readonly string[];
  /** Whether its bytes come through CoreSight sinks, and so have a sink and a trace ID. */
  hasSinks: boolean;
}

// PACKET_KINDS lists the kinds that belong to perf.data itself first, then CoreSight's, then SPE's.
const FIRST_CORESIGHT_KIND = PACKET_KINDS.indexOf("frame");
const FIRST_SPE_KIND = PACKET_KINDS.indexOf("pc");

/** The kinds of row that belong to perf.data itself, whatever trace it holds. */
export const FILE_PACKET_KINDS = PACKET_KINDS.slice(0, FIRST_CORESIGHT_KIND);

/** The keys are the values of `CaptureInfo.trace`, in which "etm" is CoreSight trace. */
const TRACE_FORMATS: Record<string, TraceFormat | undefined> = {
  etm: { packetKinds: PACKET_KINDS.slice(FIRST_CORESIGHT_KIND, FIRST_SPE_KIND), hasSinks: true },
  spe: { packetKinds: PACKET_KINDS.slice(FIRST_SPE_KIND), hasSinks: false },
};

export function traceFormatOf({ trace }: CaptureInfo): TraceFormat {
  return TRACE_FORMATS[trace ?? ""] ?? { packetKinds: [], hasSinks: false };
}
