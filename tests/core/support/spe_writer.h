// Writes the packets of Arm's Statistical Profiling Extension (SPE) for tests, so that a test reads like its
// case: `SpeWriter().pc(0x400000).load().latency(77).end()`. It shares no constants with the decoder.

#pragma once

#include "core/base/bytes.h"

namespace sightline::test {

class SpeWriter {
 public:
  /// These are the headers of the Address and Counter packets with INDEX 0.
  static constexpr uint8_t kAddress = 0xb0, kCounter = 0x98;
  /// The first byte of an extended header. Its low two bits are the high bits of the INDEX.
  static constexpr uint8_t kExtended = 0x20;
  /// The bit NS and the position of the field EL in the payload of an instruction's address.
  static constexpr uint64_t kNonSecure = uint64_t{1} << 63;
  static constexpr unsigned kLevelShift = 61;

  /// Writes a header, and then `size` bytes of payload.
  SpeWriter& packet(const Bytes& header, uint64_t payload = 0, unsigned size = 0) {
    bytes.insert(bytes.end(), header.begin(), header.end());
    for (unsigned index = 0; index < size; ++index)
      bytes.push_back(static_cast<uint8_t>(payload >> 8 * index));
    return *this;
  }

  SpeWriter& pc(uint64_t address, uint64_t exception_level = 0) {
    return packet({kAddress}, kNonSecure | exception_level << kLevelShift | address, 8);
  }
  SpeWriter& data_address(uint64_t address) { return packet({kAddress + 2}, address, 8); }
  SpeWriter& physical_address(uint64_t address) { return packet({kAddress + 3}, address, 8); }
  SpeWriter& latency(uint64_t cycles) { return packet({kCounter}, cycles, 2); }
  SpeWriter& load() { return packet({0x49}, 0, 1); }
  SpeWriter& store() { return packet({0x49}, 1, 1); }
  SpeWriter& branch() { return packet({0x4a}, 0, 1); }
  /// `size` is 1, 2, 4 or 8.
  SpeWriter& events(uint64_t mask, unsigned size = 2) {
    return packet({static_cast<uint8_t>(0x42 | std::countr_zero(size) << 4)}, mask, size);
  }
  SpeWriter& data_source(uint8_t source) { return packet({0x43}, source, 1); }
  SpeWriter& context(uint32_t tid) { return packet({0x64}, tid, 4); }
  SpeWriter& padding(size_t count) { return packet(Bytes(count)); }
  /// Either of these two ends a record.
  SpeWriter& timestamp(uint64_t ticks) { return packet({0x71}, ticks, 8); }
  SpeWriter& end() { return packet({0x01}); }

  Bytes bytes;
};

}  // namespace sightline::test
