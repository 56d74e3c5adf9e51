// Protects the OpenCSD library from corrupt speculative ETMv4 or ETE trace. When OpenCSD commits an exception
// that has lost its address, it reads past the end of its stack of elements. The guard follows the packets,
// and refuses one that would lead to that. In speculative trace, an element (such as an atom, the outcome of
// one branch) counts only once a later packet commits it, and may be cancelled before that.

#pragma once

#include <opencsd/etmv4/trc_pkt_elem_etmv4i.h>

#include <deque>

#include "core/sources/coresight/packets.h"

namespace sightline {

class SpeculationGuard {
 public:
  /// Returns whether OpenCSD may be given the packet. It must be called for every packet, in order.
  bool admits(const EtmV4ITrcPacket& packet, PacketKind kind) {
    if (awaits_exception_address_) {
      awaits_exception_address_ = kind == PacketKind::kContext;
      return awaits_exception_address_ || has_target_address(kind);
    }
    awaits_exception_address_ = packet.type == ETM4_PKT_I_EXCEPT;
    add_elements(packet, kind);
    if (kind != PacketKind::kSpeculation || packet.type == ETM4_PKT_I_COMMIT) return true;

    elements_.resize(elements_.size() - std::min<size_t>(elements_.size(), packet.cancel_elements));
    // Every other kind of cancel also has a mispredict, which drops each address since the last atom.
    return packet.type == ETM4_PKT_I_CANCEL_F1 || !has_exception_since_last_atom();
  }

 private:
  static constexpr size_t kMaxElements = 4096;

  void add_elements(const EtmV4ITrcPacket& packet, PacketKind kind) {
    elements_.insert(elements_.end(), packet.getNumAtoms(), PacketKind::kAtoms);
    if (kind == PacketKind::kException || kind == PacketKind::kQ || kind == PacketKind::kSourceAddress) {
      elements_.push_back(kind);
    }
    while (elements_.size() > kMaxElements) elements_.pop_front();
  }

  bool has_exception_since_last_atom() const {
    const auto newest = std::find_if(elements_.rbegin(), elements_.rend(), [](PacketKind kind) {
      return kind == PacketKind::kAtoms || kind == PacketKind::kException;
    });
    return newest != elements_.rend() && *newest == PacketKind::kException;
  }

  /// The P0 elements (those that a cancel packet counts) that have not been cancelled. The newest comes last.
  std::deque<PacketKind> elements_;
  bool awaits_exception_address_ = false;
};

}  // namespace sightline
