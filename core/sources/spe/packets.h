// Says what a packet of Arm's Statistical Profiling Extension (SPE) is, from its header: its size, and which
// field of a sample's record its payload fills. The parser and the packet list look headers up here. A header
// is short (one byte) or extended (two bytes). Its INDEX says which address, counter or context the packet
// holds. `bits(x, high, low)` is the field x[high:low].

#pragma once

#include "core/arch/spe_encodings.h"
#include "core/arch/spe_record.h"

namespace sightline {

struct SpePacket {
  /// What a packet does to the record. The parser relies on kField and kLastField, which fill a field, being
  /// lower than the other roles.
  enum Role : uint8_t {
    kField,
    /// A Timestamp packet fills a field and also ends the record.
    kLastField,
    kEnd,
    kPadding,
    /// The byte is the first of an extended header. See `describe_extended_header`.
    kExtended,
  };

  /// Which of the 64 bits after the header are payload.
  uint64_t payload_mask = 0;
  /// The bits of the field that come from the header. Only an Operation Type packet has such bits, which are
  /// its class.
  uint16_t header_bits = 0;
  /// The size in bytes, with the header.
  uint8_t size = 1;
  SpeField field = kUnknownPacket;
  Role role = kField;

  /// Returns the field's value. This reads eight bytes, whatever the payload's size.
  uint64_t read(const uint8_t* payload) const {
    return (load<uint64_t>(payload) & payload_mask) | header_bits;
  }
};

constexpr SpePacket describe_short_header(uint8_t header) {
  if (header == spe::kPaddingByte) return {.role = SpePacket::kPadding};
  if (spe::kEndPacket.matches(header)) return {.role = SpePacket::kEnd};
  if (spe::kExtendedHeader.matches(header)) return {.role = SpePacket::kExtended};
  if (spe::kHeaderOnlyPacket.matches(header)) return {};

  // Every other header gives its payload's size, so that a packet that we do not know can be skipped.
  const unsigned payload_bytes = 1U << bits(header, 5, 4);
  SpePacket packet{.payload_mask = ~uint64_t{0} >> (64 - 8 * payload_bytes),
                   .size = static_cast<uint8_t>(1 + payload_bytes)};
  const auto indexed_field = [](SpeField first, SpeField last, unsigned index) {
    return first + index <= last ? static_cast<SpeField>(first + index) : kUnknownIndex;
  };
  if (spe::kTimestampPacket.matches(header)) {
    packet.field = kTimestampTicks;
    packet.role = SpePacket::kLastField;
  } else if (spe::kEventsPacket.matches(header)) {
    packet.field = kEvents;
  } else if (spe::kDataSourcePacket.matches(header)) {
    packet.field = kDataSource;
  } else if (spe::kContextPacket.matches(header)) {
    packet.field = indexed_field(kContextEl1, kContextEl2, bits(header, 1, 0));
  } else if (spe::kOperationTypePacket.matches(header)) {
    packet.field = kOperation;
    packet.header_bits = static_cast<uint16_t>(bits(header, 1, 0) << spe_class::kShift);
  } else if (spe::kAddressPacket.matches(header)) {
    packet.field = indexed_field(kPc, kPreviousBranchTarget, bits(header, 2, 0));
  } else if (spe::kCounterPacket.matches(header)) {
    packet.field = indexed_field(kLatency, kTranslationLatency, bits(header, 2, 0));
  }
  return packet;
}

/// Describes the packet for each value of its first byte.
constexpr std::array<SpePacket, 256> kSpePackets = [] {
  std::array<SpePacket, 256> packets;
  for (unsigned header = 0; header < packets.size(); ++header) {
    packets[header] = describe_short_header(static_cast<uint8_t>(header));
  }
  return packets;
}();

/// `header` points to the two bytes of the header. `position` is their offset in the data of the AUX record.
/// An Alignment packet pads that offset to a multiple of a power of two.
inline SpePacket describe_extended_header(const uint8_t* header, uint64_t position) {
  constexpr unsigned kHeaderSize = 2;
  const uint32_t high_index = bits(header[0], 1, 0);
  if (header[1] == spe::kAlignmentByte) {
    const uint64_t alignment = uint64_t{2} << high_index;
    const uint64_t padding = -(position + kHeaderSize) & (alignment - 1);
    // The parser ignores kUnknownIndex, whereas it can take kUnknownPacket for a sign of damage.
    return {.size = static_cast<uint8_t>(kHeaderSize + padding), .field = kUnknownIndex};
  }
  // The second byte is encoded like a short header. If it is one that ends a record or extends a header, the
  // packet is taken to be unknown and to have no payload. Every INDEX that we know fits in a short header.
  SpePacket packet = kSpePackets[header[1]];
  if (packet.role != SpePacket::kField) packet = {};
  if (high_index != 0 && packet.field != kUnknownPacket) packet.field = kUnknownIndex;
  ++packet.size;
  return packet;
}

/// Returns the first byte that is not a Padding packet, or `end`. It reads up to seven bytes past `end`.
inline const uint8_t* skip_padding(const uint8_t* at, const uint8_t* end) {
  for (; at < end; at += sizeof(uint64_t)) {
    const auto word = load<uint64_t>(at);
    if (word != 0) return std::min(end, at + std::countr_zero(word) / 8);
  }
  return end;
}

}  // namespace sightline
