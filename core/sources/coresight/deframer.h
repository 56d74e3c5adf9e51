// Undoes the CoreSight formatter, with which a sink (such as an ETR) interleaves the trace of several CPUs in
// 16-byte frames. The CoreSight Architecture Specification (Arm IHI 0029) defines the frames in its chapter
// "Trace Formatter".

#pragma once

#include <array>

#include "core/base/bytes.h"

namespace sightline {

/// A frame has 15 bytes of payload and then an auxiliary byte. An odd byte of the payload is always data. An
/// even byte with bit 0 set has a new trace ID in its other bits. Any other even byte is data, whose bit 0 is
/// in the auxiliary byte. That byte has one bit for each even byte.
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
  /// Whether the next byte of data belongs to a trace unit.
  bool has_trace_id() const { return is_trace_id(id_); }

  /// Calls `receiver.on_data(id, payload, at, count)` for each run of data, which may be empty, and
  /// `receiver.on_id_change()` after each new ID. The receiver may read 16 bytes from `payload + at`.
  template <class Receiver>
  void unpack(const uint8_t* frame, Receiver& receiver) {
    constexpr uint64_t kBit0OfEvenBytes = 0x0001'0001'0001'0001;
    // Multiplying four bits by this puts one of them in bit 0 of each even byte.
    constexpr uint64_t kScatter = 0x0000'2000'4000'8001;
    const uint8_t auxiliary = frame[kPayloadSize];
    const auto low = load<uint64_t>(frame);
    const auto high = load<uint64_t>(frame + 8);
    // This is the payload as if all of it were data, and then zeros for the receiver to read past its end.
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
        // The auxiliary bit of an ID says that the next byte still belongs to the old ID.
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

  uint8_t id_ = kNullId;
};

}  // namespace sightline
