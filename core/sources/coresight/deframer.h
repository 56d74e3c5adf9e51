// Separates the CoreSight trace of several CPUs, for the decoder and for the packet list. A sink (the device
// that stores trace, such as an ETR) has a formatter, which interleaves the CPUs' bytes in 16-byte frames and
// tags them with each CPU's trace ID. The CoreSight Architecture Specification (Arm IHI 0029) defines the
// frames in its chapter "Trace Formatter".

#pragma once

#include <array>

#include "core/base/bytes.h"

namespace sightline {

/// A frame has 15 bytes of payload and then an auxiliary byte, which has one bit for each even-numbered byte
/// of the payload. An odd-numbered byte is always data. An even-numbered byte with bit 0 set has a new trace
/// ID in its other bits. With bit 0 clear it is data, and the real bit 0 of that data is its auxiliary bit.
class Deframer {
 public:
  static constexpr size_t kFrameSize = 16;
  /// The number of different trace IDs.
  static constexpr size_t kIdCount = 128;
  /// The data of this ID is padding.
  static constexpr uint8_t kNullId = 0;

  /// Whether the data of this ID is trace, and neither padding nor reserved.
  static constexpr bool is_trace_id(uint8_t id) { return id != kNullId && id < kFirstReservedId; }

  /// Whether the frame is the barrier that Linux's drivers write over the start of a buffer that has wrapped.
  /// It consists of four full frame synchronization packets.
  static bool is_barrier(const uint8_t* frame) {
    constexpr uint64_t kTwoFrameSyncs = 0x7fffffff'7fffffff;
    return load<uint64_t>(frame) == kTwoFrameSyncs && load<uint64_t>(frame + 8) == kTwoFrameSyncs;
  }

  void reset() { id_ = kNullId; }
  /// Whether the next byte of data is some CPU's trace.
  bool has_trace_id() const { return is_trace_id(id_); }

  /// Calls `receiver.on_data(id, payload, at, count)` for each run of one ID's data, and
  /// `receiver.on_id_change()` after each new ID. The run is the `count` bytes, possibly none, from `payload
  /// + at`. The receiver may read 16 bytes from there, however short the run is.
  template <class Receiver>
  void unpack(const uint8_t* frame, Receiver& receiver) {
    constexpr uint64_t kBit0OfEvenBytes = 0x0001'0001'0001'0001;
    // Multiplying a 4-bit number by this constant moves its bits to bits 0, 16, 32 and 48 of the product.
    constexpr uint64_t kScatter = 0x0000'2000'4000'8001;
    const uint8_t auxiliary = frame[kPayloadSize];
    const auto low = load<uint64_t>(frame);
    const auto high = load<uint64_t>(frame + 8);
    // The first two words are the payload as if all of it were data. The other two are zeros, so that the
    // receiver can read past the payload's end.
    const std::array<uint64_t, 4> words{
        (low & ~kBit0OfEvenBytes) | (bits(auxiliary, 3, 0) * kScatter & kBit0OfEvenBytes),
        (high & ~kBit0OfEvenBytes) | (bits(auxiliary, 7, 4) * kScatter & kBit0OfEvenBytes)};
    const auto* payload = reinterpret_cast<const uint8_t*>(words.data());

    // Each new ID ends the run of data that began at `start`.
    size_t start = 0;
    const bool may_have_id = ((low | high) & kBit0OfEvenBytes) != 0;
    if (may_have_id) {
      for (size_t at = 0; at < kPayloadSize; at += 2) {
        if (!bit(frame[at], 0)) continue;
        receiver.on_data(id_, payload, start, at - start);
        start = at + 1;
        // If the auxiliary bit of a new ID is set, the next byte still belongs to the old ID.
        if (start < kPayloadSize && bit(auxiliary, static_cast<unsigned>(at / 2))) {
          receiver.on_data(id_, payload, start, 1);
          ++start;
        }
        id_ = frame[at] >> 1;
        receiver.on_id_change();
      }
    }
    receiver.on_data(id_, payload, start, kPayloadSize - start);
  }

 private:
  static constexpr size_t kPayloadSize = 15;
  static constexpr uint8_t kFirstReservedId = 0x70;

  /// The trace ID to which the next byte of data belongs. It carries over from one frame to the next.
  uint8_t id_ = kNullId;
};

}  // namespace sightline
