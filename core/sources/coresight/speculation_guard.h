#pragma once

#include <opencsd/etmv4/trc_pkt_elem_etmv4i.h>

#include <deque>

#include "core/sources/coresight/packets.h"

namespace sightline {

/// When OpenCSD commits an exception that has lost its address, it reads past the end of its stack. Only
/// corrupt trace does that, and this tells it beforehand.
class SpeculationGuard {
 public:
  bool admits(const EtmV4ITrcPacket& packet, PacketKind kind) {
    if (awaits_address_) {
      awaits_address_ = kind == PacketKind::kContext;
      return awaits_address_ || kind == PacketKind::kAddress || kind == PacketKind::kAddressWithContext;
    }
    awaits_address_ = packet.type == ETM4_PKT_I_EXCEPT;
    elements_.insert(elements_.end(), packet.getNumAtoms(), PacketKind::kAtoms);
    if (kind == PacketKind::kException || kind == PacketKind::kQ || kind == PacketKind::kSourceAddress)
      elements_.push_back(kind);
    while (elements_.size() > kRemembered) elements_.pop_front();
    if (kind != PacketKind::kSpeculation || packet.type == ETM4_PKT_I_COMMIT) return true;

    elements_.resize(elements_.size() - std::min<size_t>(elements_.size(), packet.cancel_elements));
    // A mispredict drops every address since the last atom.
    const auto last = std::find_if(elements_.rbegin(), elements_.rend(), [](PacketKind each) {
      return each == PacketKind::kAtoms || each == PacketKind::kException;
    });
    return packet.type == ETM4_PKT_I_CANCEL_F1 || last == elements_.rend() || *last == PacketKind::kAtoms;
  }

 private:
  static constexpr size_t kRemembered = 4096;

  /// The P0 elements that have not been cancelled, the newest last.
  std::deque<PacketKind> elements_;
  bool awaits_address_ = false;
};

}  // namespace sightline
