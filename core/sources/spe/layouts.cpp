// Learns the layouts of SPE sample records, so that later records can be read whole and not packet by packet.
// A layout is a record's sequence of packet headers, and a CPU writes only a handful of different layouts.
// The decoder calls `learn` for a record whose layout is new, and `SpeLayouts::read` in layouts.h is the fast
// reader.
//
// To find a record's layout quickly, that reader looks at a few probes: the byte offsets that best tell the
// layouts apart. A set of layouts is a mask in which bit n stands for `layouts_[n]`.

#include "core/sources/spe/layouts.h"

#include "core/sources/spe/packets.h"

namespace sightline {

/// `bytes` is one undamaged record. The layout notes each header and its offset, and where each field's
/// payload lies.
void SpeLayouts::learn(ByteView bytes) {
  if (bytes.size() > kMaxRecordBytes || layouts_.size() == kMaxLayouts) return;
  Layout layout{.size = static_cast<uint32_t>(bytes.size())};
  size_t at = 0;
  while (at < bytes.size()) {
    const SpePacket& packet = kSpePackets[bytes[at]];
    // An extended header may be that of an Alignment packet, whose size depends on where it lies. So such a
    // record has no fixed layout.
    if (packet.role == SpePacket::kExtended) return;
    layout.headers[at] = bytes[at];
    layout.header_mask[at] = 0xff;
    if (packet.role == SpePacket::kField || packet.role == SpePacket::kLastField) {
      layout.present |= 1U << packet.field;
      layout.payload_offsets[packet.field] = static_cast<uint8_t>(at + 1);
      layout.payload_masks[packet.field] = packet.payload_mask;
      // Only an Operation Type packet has a part of its value, the class, in its header. For all other
      // packets, `header_bits` is zero.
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
