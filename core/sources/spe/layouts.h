#pragma once

#include <vector>

#include "core/arch/spe_record.h"

namespace sightline {

/// A CPU writes its records in a handful of layouts. One that has been parsed packet by packet is learnt, and
/// is from then on recognised and read whole, without a branch that depends on the kind of operation.
class SpeLayouts {
 public:
  /// `read` looks at so many bytes.
  static constexpr size_t kWindow = 128 + sizeof(uint64_t);

  /// Returns the record's size, or zero if it has no known layout.
  size_t read(const uint8_t* bytes, SpeRecord& record) const {
    uint32_t candidates = all_;
    for (const Fork& fork : forks_) candidates &= ~fork.ruled_out[bytes[fork.offset]];
    for (; candidates != 0; candidates &= candidates - 1) {
      const Layout& layout = layouts_[static_cast<size_t>(std::countr_zero(candidates))];
      if (!layout.matches(bytes, 0) || (layout.size > kHalf && !layout.matches(bytes, kHalf))) continue;
      record.present = layout.present;
#pragma GCC unroll 16
      for (size_t field = 0; field < kUnknownIndex; ++field)
        record.fields[field] = load<uint64_t>(bytes + layout.offsets[field]) & layout.masks[field];
      record.fields[kOperation] |= layout.operation_class;
      return layout.size;
    }
    return 0;
  }

  /// Takes a sound record, from its first packet to its last.
  void learn(ByteView bytes);

 private:
  static constexpr size_t kLongest = 128, kHalf = kLongest / 2, kMaxLayouts = 32, kForks = 4;

  struct Layout {
    /// Headers and padding. A payload's bytes are zero in both.
    std::array<uint8_t, kLongest> pattern{}, is_fixed{};
    std::array<uint64_t, kSpeFieldCount> masks{};
    std::array<uint8_t, kSpeFieldCount> offsets{};
    uint32_t size = 0, present = 0, operation_class = 0;

    bool matches(const uint8_t* bytes, size_t from) const {
      using Words = uint64_t __attribute__((vector_size(16)));
      Words differing{};
#pragma GCC unroll 4
      for (size_t at = from; at < from + kHalf; at += sizeof(Words))
        differing |= (load<Words>(bytes + at) & load<Words>(&is_fixed[at])) ^ load<Words>(&pattern[at]);
      return (differing[0] | differing[1]) == 0;
    }
  };

  /// A place at which layouts part, and for each byte the layouts that cannot have it there.
  struct Fork {
    size_t offset = 0;
    std::array<uint32_t, 256> ruled_out{};
  };

  void choose_forks();

  std::vector<Layout> layouts_;
  uint32_t all_ = 0;
  std::array<Fork, kForks> forks_{};
};

}  // namespace sightline
