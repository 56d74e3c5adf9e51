// The analysis that lists the records of a perf.data file and the packets of its trace, as `perf report -D`
// does. It also finds the sample or the executed instruction (a "step") that was decoded from a packet, and
// the packet of a step.
//
// This file declares the analysis for the list in web/analyses/index.ts. A query's `needs` names what a
// perf.data must hold for it to run: "instructionCounts" is counts for single instructions, as instruction
// trace and SPE have, and "exactCounts" is every executed instruction, as instruction trace has.

import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Analysis } from "../common/analysis.ts";
import { findPacket, readPacketWindow } from "./browse.ts";
import { findDecodedAt, findPacketOfStep } from "./links.ts";
import type { PacketQuery } from "./packet.ts";
import { streamPackets } from "./stream.ts";

const queries = {
  findPacket: { run: findPacket },
  packets: { run: readPacketWindow },
  decodedAt: { needs: "instructionCounts", run: findDecodedAt },
  packetOfStep: { needs: "exactCounts", run: findPacketOfStep },
  packetStream: {
    run: (context: QueryContext, _filter: ResolvedFilter, query: PacketQuery, control: Control) =>
      streamPackets(context, query, control),
  },
} satisfies Analysis["queries"];

export const PACKETS = { queries } satisfies Analysis;
