// Learns the layouts of SPE sample records, that is, their sequences of packet headers, so that layouts.h can
// read later records whole. It also chooses the probes: the few bytes that best tell the layouts apart.

#include "core/sources/spe/layouts.h"

#include "core/sources/spe/packets.h"

namespace sightline {

void SpeLayouts::learn(ByteView bytes) {
  if (bytes.size() > kMaxRecordBytes || layouts_.size() == kMaxLayouts) return;
  Layout layout{.size = static_cast<uint32_t>(bytes.size())};
  size_t at = 0;
  while (at < bytes.size()) {
    const SpePacket& packet = kSpePackets[bytes[at]];
    // This may be an Alignment packet, whose size depends on where it lies.
    if (packet.role == SpePacket::kExtended) return;
    layout.headers[at] = bytes[at];
    layout.header_mask[at] = 0xff;
    if (packet.role == SpePacket::kField || packet.role == SpePacket::kLastField) {
      layout.present |= 1U << packet.field;
      layout.payload_offsets[packet.field] = static_cast<uint8_t>(at + 1);
      layout.payload_masks[packet.field] = packet.payload_mask;
      layout.operation_class |= packet.header_bits;
    }
    at += packet.size;
  }
  known_layouts_ |= 1U << layouts_.size();
  layouts_.push_back(layout);
  choose_probes();
}

/// The probes are the offsets at which the most pairs of layouts first differ.
void SpeLayouts::choose_probes() {
  std::array<uint32_t, kMaxRecordBytes> pairs_by_offset{};
  for (const Layout& one : layouts_) {
    for (const Layout& other : layouts_) {
      const auto difference = std::ranges::mismatch(one.headers, other.headers);
      const auto offset = static_cast<size_t>(difference.in1 - one.headers.begin());
      if (offset < kMaxRecordBytes) ++pairs_by_offset[offset];
    }
  }
  for (Probe& probe : probes_) {
    const auto offset =
        static_cast<size_t>(std::ranges::max_element(pairs_by_offset) - pairs_by_offset.begin());
    probe = make_probe(offset);
    pairs_by_offset[offset] = 0;
  }
}

/// For each value of the byte at `offset`, the probe has a bit for each layout that cannot have that value.
SpeLayouts::Probe SpeLayouts::make_probe(size_t offset) const {
  Probe probe{offset};
  for (size_t index = 0; index < layouts_.size(); ++index) {
    const Layout& layout = layouts_[index];
    // This layout has no header at the offset, so no value rules it out.
    if (layout.header_mask[offset] == 0) continue;
    for (uint32_t& ruled_out : probe.ruled_out) ruled_out |= 1U << index;
    probe.ruled_out[layout.headers[offset]] &= ~(1U << index);
  }
  return probe;
}

}  // namespace sightline
