// The analysis that lists the records of the file and the packets of its trace, and links packets to what was decoded.
import type { Control } from "../../base/control.ts";
import type { QueryContext, ResolvedFilter } from "../../engine/index.ts";
import type { Analysis } from "../common/analysis.ts";
import { findPacket, packets } from "./browse.ts";
import { decodedAt, packetOfStep } from "./links.ts";
import type { PacketQuery } from "./packet.ts";
import { streamPackets } from "./stream.ts";

const queries = {
  findPacket: { run: findPacket },
  packets: { run: packets },
  decodedAt: { needs: "instructionCounts", run: decodedAt },
  packetOfStep: { needs: "exactCounts", run: packetOfStep },
  packetStream: {
    run: (context: QueryContext, _filter: ResolvedFilter, wanted: PacketQuery, control: Control) =>
      streamPackets(context, wanted, control),
  },
} satisfies Analysis["queries"];

export const PACKETS = { queries } satisfies Analysis;
