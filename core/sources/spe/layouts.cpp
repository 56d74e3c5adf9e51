#include "core/sources/spe/layouts.h"

#include "core/sources/spe/packets.h"

namespace sightline {

void SpeLayouts::learn(ByteView bytes) {
  if (bytes.size() > kLongest || layouts_.size() == kMaxLayouts) return;
  Layout layout{.size = static_cast<uint32_t>(bytes.size())};
  for (size_t at = 0; at < bytes.size();) {
    const SpePacket& packet = kSpePackets[bytes[at]];
    // An alignment packet's size depends on where it lies.
    if (packet.role == SpePacket::kExtended) return;
    layout.pattern[at] = bytes[at];
    layout.is_fixed[at] = 0xff;
    if (packet.role == SpePacket::kField || packet.role == SpePacket::kLastField) {
      layout.present |= 1U << packet.field;
      layout.offsets[packet.field] = static_cast<uint8_t>(at + 1);
      layout.masks[packet.field] = packet.mask;
      layout.operation_class |= packet.constant;
    }
    at += packet.size;
  }
  all_ |= 1U << layouts_.size();
  layouts_.push_back(layout);
  choose_forks();
}

/// Two layouts part at the first header that differs. The forks are where most pairs do.
void SpeLayouts::choose_forks() {
  std::array<uint32_t, kLongest> partings{};
  for (const Layout& one : layouts_) {
    for (const Layout& other : layouts_) {
      const auto at =
          static_cast<size_t>(std::ranges::mismatch(one.pattern, other.pattern).in1 - one.pattern.begin());
      if (at < kLongest) ++partings[at];
    }
  }
  for (Fork& fork : forks_) {
    fork = {static_cast<size_t>(std::ranges::max_element(partings) - partings.begin())};
    partings[fork.offset] = 0;
    for (size_t n = 0; n < layouts_.size(); ++n) {
      if (layouts_[n].is_fixed[fork.offset] == 0) continue;
      for (uint32_t& ruled_out : fork.ruled_out) ruled_out |= 1U << n;
      fork.ruled_out[layouts_[n].pattern[fork.offset]] &= ~(1U << n);
    }
  }
}

}  // namespace sightline
