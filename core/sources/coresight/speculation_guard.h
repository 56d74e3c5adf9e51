// Protects the OpenCSD library from corrupt speculative ETMv4 or ETE trace. In speculative trace, an element
// counts only once a later packet commits it, and may be cancelled before that. An element is an atom (the
// outcome of one branch), an exception, a Q (a run of instructions that were not traced one by one) or a
// source address (that of a taken branch).
//
// Corrupt trace can separate an exception from its
// address, and OpenCSD 1.5.5 reads past the end of its stack of elements when it commits such an exception.
// So opencsd_decoder.cpp shows each packet to this guard first, and stops at a packet that the guard refuses.
// It makes a new guard whenever decoding starts again after damage or lost trace.

#pragma once

#include <opencsd/etmv4/trc_pkt_elem_etmv4i.h>

#include <algorithm>
#include <deque>

#include "core/sources/coresight/packets.h"

namespace sightline {

class SpeculationGuard {
 public:
  /// Returns whether OpenCSD may be given the packet. It must be called for every packet, in order.
  bool admits(const EtmV4ITrcPacket& packet, PacketKind kind) {
    if (awaits_exception_address_) {
      // Only context packets may come between an exception and its address.
      awaits_exception_address_ = kind == PacketKind::kContext;
      return awaits_exception_address_ || has_target_address(kind);
    }
    // OpenCSD gives other types to the exceptions that have no address, although their `kind` is the same.
    awaits_exception_address_ = packet.type == ETM4_PKT_I_EXCEPT;
    // A Cancel or a Mispredict can carry atoms, which OpenCSD adds before it cancels anything.
    add_elements(packet, kind);
    // The kind `kSpeculation` is a Commit, a Cancel or a Mispredict.
    if (kind != PacketKind::kSpeculation || packet.type == ETM4_PKT_I_COMMIT) return true;

    // The packet is a Cancel or a Mispredict, and removes the newest `cancel_elements`, which may be none.
    elements_.resize(elements_.size() - std::min<size_t>(elements_.size(), packet.cancel_elements));
    // Every Cancel or Mispredict packet includes a mispredict, except a Cancel Format 1 whose M bit is clear.
    // That makes OpenCSD drop each address since the last atom, including the address of an exception.
    return packet.type == ETM4_PKT_I_CANCEL_F1 || !has_exception_since_last_atom();
  }

 private:
  /// Committed elements are not removed from `elements_`, so this limit bounds it. Real CPUs speculate less
  /// deeply.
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

  /// The elements that have not been cancelled (P0 elements in Arm's terms). The newest comes last.
  std::deque<PacketKind> elements_;
  bool awaits_exception_address_ = false;
};

}  // namespace sightline
