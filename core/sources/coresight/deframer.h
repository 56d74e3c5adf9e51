#pragma once

#include <array>

#include "core/base/bytes.h"

namespace sightline {

/// Undoes the CoreSight formatter. A frame holds 15 bytes of data or trace IDs, and a byte of flags. The even
/// bytes are IDs where bit 0 is set; for data, the flags supply that bit.
class Deframer {
 public:
  static constexpr size_t kFrameSize = 16;
  static constexpr uint8_t kNoSource = 0;

  /// Whether bytes with this ID are trace, and not padding or one of the reserved IDs.
  static constexpr bool is_source(uint8_t id) { return id != kNoSource && id < 0x70; }

  /// What a driver writes over the start of a buffer that has wrapped.
  static bool is_barrier(const uint8_t* frame) {
    constexpr uint64_t kTwoFrameSyncs = 0x7fffffff7fffffff;
    return load<uint64_t>(frame) == kTwoFrameSyncs && load<uint64_t>(frame + 8) == kTwoFrameSyncs;
  }

  void reset() { id_ = kNoSource; }
  bool has_source() const { return is_source(id_); }

  /// Calls `sink.write(id, bytes, at, count)`, where 16 bytes can be read at `bytes + at`, and
  /// `sink.id_begins()`.
  template <class Sink>
  void unpack(const uint8_t* frame, Sink& sink) {
    constexpr uint64_t kEvenBytes = 0x0001000100010001;
    constexpr uint64_t kSpread = 0x0000200040008001;  // times four flags, puts one in each even byte
    const uint8_t flags = frame[15];
    const auto low = load<uint64_t>(frame);
    const auto high = load<uint64_t>(frame + 8);
    const std::array<uint64_t, 4> words{(low & ~kEvenBytes) | ((flags & 15U) * kSpread & kEvenBytes),
                                        (high & ~kEvenBytes) | ((flags >> 4U) * kSpread & kEvenBytes)};
    const auto* data = reinterpret_cast<const uint8_t*>(words.data());

    size_t start = 0;
    if (((low | high) & kEvenBytes) != 0) {
      for (size_t at = 0; at < 15; at += 2) {
        if (!bit(frame[at], 0)) continue;
        sink.write(id_, data, start, at - start);
        start = at + 1;
        // The flag of an ID says that one more byte belongs to the old source.
        if (at < 14 && bit(flags, static_cast<unsigned>(at / 2))) sink.write(id_, data, start++, 1);
        id_ = frame[at] >> 1;
        sink.id_begins();
      }
    }
    sink.write(id_, data, start, 15 - start);
  }

 private:
  uint8_t id_ = kNoSource;
};

}  // namespace sightline
