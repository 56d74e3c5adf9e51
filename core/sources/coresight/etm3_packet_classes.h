// Sorts the packets of ETMv3 and PTM, the CoreSight protocols of 32-bit Arm cores, from the OpenCSD library's
// types into the PacketClass values that all protocols share. Users filter the list of raw packets by these
// classes, and the decoder uses them to count the bytes of valid packets. kUnsynced is for the bytes before a
// synchronization packet, and kAtoms for the packets that say whether instructions or branches were executed.
// INCOMPLETE_EOT is a packet that the end of the trace has cut short.

#pragma once

#include <opencsd/etmv3/trc_pkt_elem_etmv3.h>
#include <opencsd/ptm/trc_pkt_elem_ptm.h>

#include "core/base/packet_list.h"

namespace sightline {

inline PacketClass classify_packet(const EtmV3TrcPacket& packet) {
  using enum PacketClass;
  switch (packet.getType()) {
    case ETM3_PKT_NOTSYNC:
      return kUnsynced;
    case ETM3_PKT_A_SYNC:
      return kSync;
    case ETM3_PKT_BRANCH_ADDRESS:
    case ETM3_PKT_I_SYNC:
    case ETM3_PKT_I_SYNC_CYCLE:
      return kAddress;
    case ETM3_PKT_P_HDR:
      return kAtoms;
    case ETM3_PKT_CYCLE_COUNT:
      return kCycles;
    case ETM3_PKT_CONTEXT_ID:
    case ETM3_PKT_VMID:
      return kContext;
    case ETM3_PKT_TIMESTAMP:
      return kTimestamp;
    case ETM3_PKT_IGNORE:
      return kPadding;
    default:
      return packet.isBadPacket() || packet.getType() == ETM3_PKT_INCOMPLETE_EOT ? kInvalid : kOther;
  }
}

inline PacketClass classify_packet(const PtmTrcPacket& packet) {
  using enum PacketClass;
  switch (packet.getType()) {
    case PTM_PKT_NOTSYNC:
      return kUnsynced;
    case PTM_PKT_A_SYNC:
      return kSync;
    case PTM_PKT_BRANCH_ADDRESS:
    case PTM_PKT_I_SYNC:
    case PTM_PKT_WPOINT_UPDATE:
      return kAddress;
    case PTM_PKT_ATOM:
      return kAtoms;
    case PTM_PKT_CONTEXT_ID:
    case PTM_PKT_VMID:
      return kContext;
    case PTM_PKT_TIMESTAMP:
      return kTimestamp;
    case PTM_PKT_IGNORE:
      return kPadding;
    default:
      return packet.isBadPacket() || packet.getType() == PTM_PKT_INCOMPLETE_EOT ? kInvalid : kOther;
  }
}

}  // namespace sightline
