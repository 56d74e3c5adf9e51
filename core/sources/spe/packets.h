#pragma once

#include <optional>

#include "core/arch/spe_record.h"

namespace sightline {

/// What an SPE packet's header says.
struct SpePacket {
  enum Role : uint8_t { kField, kLastField, kEnd, kPadding, kExtended };

  uint64_t mask = 0;  ///< of the payload
  uint16_t constant = 0;
  uint8_t size = 1;  ///< with the header
  SpeField field = kUnknownPacket;
  Role role = kField;
};

constexpr SpePacket describe_spe_header(uint8_t header) {
  if (header == 0x00) return {.role = SpePacket::kPadding};
  if (header == 0x01) return {.role = SpePacket::kEnd};
  if ((header & 0xfc) == 0x20) return {.role = SpePacket::kExtended};
  if (header < 0x40) return {};

  const unsigned bytes = 1U << bits(header, 5, 4);
  SpePacket packet{.mask = ~uint64_t{0} >> (64 - 8 * bytes), .size = static_cast<uint8_t>(1 + bytes)};
  const auto indexed = [](SpeField first, unsigned index, unsigned count) {
    return index < count ? static_cast<SpeField>(first + index) : kUnknownIndex;
  };
  if (header == 0x71) {
    packet.field = kTicks;
    packet.role = SpePacket::kLastField;
  } else if ((header & 0xcf) == 0x42) {
    packet.field = kEvents;
  } else if ((header & 0xcf) == 0x43) {
    packet.field = kDataSource;
  } else if ((header & 0xfc) == 0x64) {
    packet.field = indexed(kContextEl1, bits(header, 1, 0), 2);
  } else if ((header & 0xfc) == 0x48) {
    packet.field = kOperation;
    packet.constant = static_cast<uint16_t>(bits(header, 1, 0) << 8);
  } else if ((header & 0xf8) == 0xb0) {
    packet.field = indexed(kPc, bits(header, 2, 0), 5);
  } else if ((header & 0xf8) == 0x98) {
    packet.field = indexed(kLatency, bits(header, 2, 0), 3);
  }
  return packet;
}

constexpr std::array<SpePacket, 256> kSpePackets = [] {
  std::array<SpePacket, 256> packets;
  for (unsigned header = 0; header < packets.size(); ++header)
    packets[header] = describe_spe_header(static_cast<uint8_t>(header));
  return packets;
}();

/// `position` is the header's in the trace.
inline SpePacket describe_extended(const uint8_t* header, uint64_t position) {
  const uint32_t high_index = bits(header[0], 1, 0);
  if (header[1] == 0x00) {  // an alignment packet
    const uint64_t alignment = uint64_t{2} << high_index;
    return {.size = static_cast<uint8_t>(2 + (-(position + 2) & (alignment - 1))), .field = kUnknownIndex};
  }
  SpePacket packet = kSpePackets[header[1]];
  if (packet.role != SpePacket::kField) packet = {};
  if (high_index != 0 && packet.field != kUnknownPacket) packet.field = kUnknownIndex;
  ++packet.size;
  return packet;
}

/// Assembles records from packets. It can stop after any packet and go on with later bytes.
class SpeParser {
 public:
  enum class Status : uint8_t { kRecord, kCorrupt, kNeedsMore };

  const SpeRecord& record() const { return record_; }
  bool between_records() const { return !inside_; }
  void reset() { inside_ = false; }

  static const uint8_t* skip_padding(const uint8_t* at, const uint8_t* end) {
    for (; at < end; at += 8) {
      if (const auto word = load<uint64_t>(at); word != 0)
        return std::min(end, at + std::countr_zero(word) / 8);
    }
    return end;
  }

  /// Reads to the end of one record and moves `cursor` past what it used. Alignment packets count from
  /// `end_position`, which is where `end` lies in the trace.
  Status parse(const uint8_t*& cursor, const uint8_t* end, uint64_t end_position) {
    if (!inside_) record_ = {};
    uint32_t present = record_.present;
    uint32_t repeated = inside_ ? repeated_ : 0;
    const uint8_t* at = cursor;
    bool ended = false;
    while (at < end && !ended) {
      const SpePacket* packet = &kSpePackets[*at];
      const uint8_t* payload = at + 1;
      SpePacket extended;
      if (packet->role >= SpePacket::kEnd) [[unlikely]] {
        if (packet->role == SpePacket::kPadding) {
          at = skip_padding(at, end);
          continue;
        }
        if (packet->role == SpePacket::kEnd) {
          ended = true;
          ++at;
          continue;
        }
        extended = describe_extended(at, end_position - static_cast<uint64_t>(end - at));
        packet = &extended;
        ++payload;
      }
      if (packet->size > end - at) break;
      const uint32_t field = 1U << packet->field;
      repeated |= present & field;
      present |= field;
      record_.fields[packet->field] = (load<uint64_t>(payload) & packet->mask) | packet->constant;
      at += packet->size;
      ended = packet->role == SpePacket::kLastField;
    }
    cursor = at;
    record_.present = present;
    repeated_ = repeated;
    inside_ = !ended;
    return !ended ? Status::kNeedsMore : is_sound(record_, repeated) ? Status::kRecord : Status::kCorrupt;
  }

 private:
  /// SPE has no checksum. Damage shows as fields that come twice, or as unknown packets in a record that
  /// lacks the basic ones. Only an operation that did not retire may lack its PC.
  static bool is_sound(const SpeRecord& record, uint32_t repeated) {
    constexpr uint32_t kMayRepeat = 1U << kUnknownIndex | 1U << kUnknownPacket;
    if ((repeated & ~kMayRepeat) != 0) return false;
    if (!record.has(kPc)) return record.is_speculative() && !record.has(kUnknownPacket);
    return !record.has(kUnknownPacket) || record.has(kOperation);
  }

  SpeRecord record_;
  uint32_t repeated_ = 0;
  bool inside_ = false;
};

/// SPE has no sync packet. This finds the first offset from which several sound records follow, or nothing.
std::optional<size_t> guess_record_start(ByteView bytes);

}  // namespace sightline
