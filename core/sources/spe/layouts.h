// The fast way to read SPE sample records. A CPU writes them in only a handful of layouts, that is, sequences
// of packet headers. Once the decoder has parsed a record packet by packet, it passes the record to `learn`.
// Later records with that layout are recognised and read whole, without a branch that depends on the kind of
// operation.

#pragma once

#include <vector>

#include "core/arch/spe_record.h"

namespace sightline {

class SpeLayouts {
 public:
  /// The layout of a longer record is not remembered.
  static constexpr size_t kMaxRecordBytes = 128;
  /// `read` needs this many readable bytes.
  static constexpr size_t kReadBytes = kMaxRecordBytes + sizeof(uint64_t);

  /// Fills in `record` and returns its size in bytes, or returns zero if the bytes have no known layout. The
  /// SpeFields from `kUnknownIndex` on stand for packets that we do not know, whose payloads are not read.
  size_t read(const uint8_t* bytes, SpeRecord& record) const {
    uint32_t candidates = known_layouts_;
    for (const Probe& probe : probes_) candidates &= ~probe.ruled_out[bytes[probe.offset]];
    // Each step clears the lowest set bit.
    for (; candidates != 0; candidates &= candidates - 1) {
      const Layout& layout = layouts_[static_cast<size_t>(std::countr_zero(candidates))];
      if (!layout.matches(bytes)) continue;
      record.present = layout.present;
#pragma GCC unroll 16
      for (size_t field = 0; field < kUnknownIndex; ++field) {
        record.fields[field] =
            load<uint64_t>(bytes + layout.payload_offsets[field]) & layout.payload_masks[field];
      }
      record.fields[kOperation] |= layout.operation_class;
      return layout.size;
    }
    return 0;
  }

  /// Remembers the layout of an undamaged record, given its bytes from its first packet to its last.
  void learn(ByteView bytes);

 private:
  /// A set of layouts is a mask of 32 bits.
  static constexpr size_t kMaxLayouts = 32;
  static constexpr size_t kProbeCount = 4;

  struct Layout {
    static constexpr size_t kHalf = kMaxRecordBytes / 2;

    /// `headers` has the record's header and padding bytes at their offsets, and `header_mask` has 0xff at
    /// each of those offsets. Both arrays are zero at the bytes of a payload.
    std::array<uint8_t, kMaxRecordBytes> headers{}, header_mask{};
    /// For each SpeField, a mask selects the payload from the eight bytes at the field's offset in the
    /// record. The mask of a field that the layout lacks is zero.
    std::array<uint64_t, kSpeFieldCount> payload_masks{};
    std::array<uint8_t, kSpeFieldCount> payload_offsets{};
    uint32_t size = 0;
    /// This has a bit for each SpeField that the layout has.
    uint32_t present = 0;
    /// The bits of the field kOperation that come from a header.
    uint32_t operation_class = 0;

    /// Whether the bytes have this layout's headers. Most records fit in the first half, which spares
    /// comparing the second.
    bool matches(const uint8_t* bytes) const {
      return matches_half(bytes, 0) && (size <= kHalf || matches_half(bytes, kHalf));
    }

    bool matches_half(const uint8_t* bytes, size_t from) const {
      using Vector = uint64_t __attribute__((vector_size(16)));
      Vector differing{};
#pragma GCC unroll 4
      for (size_t at = from; at < from + kHalf; at += sizeof(Vector)) {
        differing |= (load<Vector>(bytes + at) & load<Vector>(&header_mask[at])) ^ load<Vector>(&headers[at]);
      }
      return (differing[0] | differing[1]) == 0;
    }
  };

  /// An offset at which the layouts differ. Looking at a few such bytes usually leaves only one candidate.
  struct Probe {
    size_t offset = 0;
    /// For each value of the byte, this is the set of layouts that cannot have that value.
    std::array<uint32_t, 256> ruled_out{};
  };

  void choose_probes();
  Probe make_probe(size_t offset) const;

  std::vector<Layout> layouts_;
  /// The set of all `layouts_`.
  uint32_t known_layouts_ = 0;
  std::array<Probe, kProbeCount> probes_{};
};

}  // namespace sightline
