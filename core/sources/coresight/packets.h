// Reads single packets of ETMv4 and ETE instruction trace for the decoders: their kinds, sizes and payloads.
// It does not follow the program's path. For speed, the functions may read up to 16 bytes
// (StreamBuffer::kSlack) past a packet. `end` is the end of the input.
//
// A trace unit is the hardware that traces one CPU. An atom is the trace's record of whether one branch was
// taken. A sync is an A-Sync packet, at which decoding can resume after damage.

#pragma once

#include <array>
#include <optional>

#include "core/sources/coresight/packet_headers.h"
#include "core/sources/coresight/trace_unit.h"

namespace sightline {

enum class PacketKind : uint8_t {
  kInvalid,
  kAtoms,
  /// An A-Sync, an Overflow or a Discard.
  kExtension,
  kTraceInfo,
  kTimestamp,
  kTraceOn,
  kException,
  kCycleCount,
  kContext,
  kAddress,
  kAddressWithContext,
  /// The address of a taken branch. The two kinds above give the address at which execution goes on.
  kSourceAddress,
  /// A Commit, a Cancel or a Mispredict.
  kSpeculation,
  /// Says that instructions ran without saying which.
  kQ,
  kTransaction,
  /// A packet that says nothing about the path, such as an Ignore, an Event or an Exception Return.
  kIgnored,
};

/// Whether the packet gives the address at which execution goes on.
constexpr bool has_target_address(PacketKind kind) {
  return kind == PacketKind::kAddress || kind == PacketKind::kAddressWithContext;
}

constexpr bool has_context(PacketKind kind) {
  return kind == PacketKind::kContext || kind == PacketKind::kAddressWithContext;
}

/// An exact match repeats a recent address. The other forms replace up to 17, 32 or 64 low bits of the last
/// address.
enum class AddressForm : uint8_t { kNone, kExactMatch, kShort, kLong32, kLong64 };

/// What a packet's first byte says.
struct PacketHeader {
  static constexpr uint8_t kVariableSize = 0;

  /// The oldest atom is bit 0, 1 means taken, and a set bit above the newest marks the end. The value is zero
  /// for a packet without atoms.
  uint32_t atoms = 0;
  PacketKind kind = PacketKind::kInvalid;
  AddressForm address_form = AddressForm::kNone;
  /// Whether the address is one of T32 (Thumb) code.
  bool is_thumb = false;
  /// The packet's size in bytes, with the header.
  uint8_t size = kVariableSize;
};

/// In a field of variable length, each byte has seven bits of the value. This bit says that a byte follows.
constexpr unsigned kContinuationBit = 7;
constexpr uint32_t kValueBits = 0x7f;

struct ContextPayload {
  uint8_t exception_level = 0;
  bool aarch64 = true;
  /// Each is absent if the packet does not carry it.
  std::optional<uint32_t> vmid, context_id;
};

struct ExceptionPayload {
  /// Whether the return address is also the target of the last branch, so that nothing ran in between.
  bool at_branch_target = false;
  /// Whether an address packet follows. None does for ETE's reset and transaction failure.
  bool has_address = true;
  /// The packet's TYPE field, such as `etm::kIrqException`.
  uint32_t type = 0;
};

/// The three most recent addresses, against which address packets are compressed.
class AddressHistory {
 public:
  /// Returns the AArch64 address of a packet that is not cut short, and remembers the address. The packet's
  /// first byte of payload has bits 8:2 of the address.
  [[gnu::always_inline]] uint64_t read(AddressForm form, const uint8_t* packet) {
    uint64_t address = addresses_[0];
    const uint64_t bits_8_to_2 = uint64_t{packet[1] & kValueBits} << 2;
    if (form == AddressForm::kShort) {
      // An optional second byte has bits 16:9. A CPU cannot predict its presence, so this code does not
      // branch on it.
      constexpr uint32_t kFirstByteMask = 0x1ff, kSecondByteMask = 0x1fe00;
      const uint64_t replaced = kFirstByteMask | (packet[1] >> kContinuationBit) * kSecondByteMask;
      address = (address & ~replaced) | ((uint64_t{packet[2]} << 9 | bits_8_to_2) & replaced);
    } else if (form == AddressForm::kExactMatch) {
      address = addresses_[bits(packet[0], 1, 0)];
    } else {
      // The second byte has bits 15:9, and each later one has eight more bits.
      const uint64_t replaced = form == AddressForm::kLong64 ? ~uint64_t{0} : 0xffffffff;
      const uint64_t bits_from_16 = load<uint64_t>(packet + 1) & replaced & ~uint64_t{0xffff};
      address = (address & ~replaced) | bits_from_16 | uint64_t{packet[2] & kValueBits} << 9 | bits_8_to_2;
    }
    addresses_ = {address, addresses_[0], addresses_[1]};
    return address;
  }

 private:
  /// The newest comes first.
  std::array<uint64_t, 3> addresses_{};
};

/// The packets of one trace unit. Which ones exist, and how long they are, depends on its registers.
class PacketSyntax {
 public:
  static constexpr uint8_t kLongAddress32Size = 5, kLongAddress64Size = 9, kMaxTimestampSize = 10;

  explicit PacketSyntax(const TraceUnit& unit);

  const TraceUnit& unit() const { return unit_; }
  const PacketHeader& header(uint8_t byte) const { return headers_[byte]; }

  /// Returns the packet's size, which is more than `end - packet` if the packet is cut short. It is zero for
  /// an invalid packet, an Overflow or a Discard, after which the trace is useless until the next sync.
  size_t size(const uint8_t* packet, const uint8_t* end) const {
    const PacketHeader& header = headers_[*packet];
    if (header.size != PacketHeader::kVariableSize) return header.size;
    if (header.kind == PacketKind::kAddress) return short_address_size(packet);
    if (etm::kTimestamp.matches(*packet)) return timestamp_size(packet);
    return variable_size(packet, end);
  }

  /// Returns the size of a packet that is valid and not cut short, and zero for any other.
  size_t whole_size(const uint8_t* packet, const uint8_t* end) const {
    const size_t bytes = size(packet, end);
    return bytes <= static_cast<size_t>(end - packet) ? bytes : 0;
  }

  /// Whether the 12 bytes at `packet` are a sync: eleven zeros and then 0x80.
  static bool is_sync(const uint8_t* packet) {
    return load<uint64_t>(packet) == 0 && load<uint32_t>(packet + 8) == uint32_t{etm::kSyncLastByte} << 24;
  }

  static size_t short_address_size(const uint8_t* packet) { return 2 + (packet[1] >> kContinuationBit); }

  /// Returns the size of a packet of the kind kAddress.
  static size_t address_size(const PacketHeader& header, const uint8_t* packet) {
    return header.size != PacketHeader::kVariableSize ? header.size : short_address_size(packet);
  }

  /// Returns the size of a Timestamp packet's header and time, without any cycle count. The time ends with
  /// its first byte that lacks the continuation bit, or with its ninth byte.
  static size_t timestamp_size(const uint8_t* packet) {
    constexpr uint64_t kContinuationBits = 0x8080'8080'8080'8080;
    const int continued_bytes = std::countr_zero(~load<uint64_t>(packet + 1) & kContinuationBits) / 8;
    return 2 + static_cast<size_t>(continued_bytes);
  }

  /// Returns a Timestamp packet's ticks. The packet replaces only some low bits of the `previous` ticks.
  [[gnu::always_inline]] static uint64_t timestamp(const uint8_t* packet, uint64_t previous) {
    const uint8_t* byte = packet + 1;
    if (!bit(*byte, kContinuationBit)) return (previous & ~uint64_t{kValueBits}) | *byte;
    // The ninth byte has no continuation bit, and all the remaining eight bits.
    constexpr unsigned kNinthByteShift = 56;
    uint64_t ticks = 0;
    for (unsigned shift = 0; shift < kNinthByteShift; ++byte) {
      ticks |= uint64_t{*byte & kValueBits} << shift;
      shift += 7;
      if (!bit(*byte, kContinuationBit)) return previous >> shift << shift | ticks;
    }
    return ticks | uint64_t{*byte} << kNinthByteShift;
  }

  /// Returns nothing for the packet that says that the context is unchanged.
  std::optional<ContextPayload> context(const uint8_t* packet) const;
  ExceptionPayload exception(const uint8_t* packet) const;
  /// Returns a Cycle Count packet's cycles less the threshold, or nothing if the trace unit did not know
  /// them.
  std::optional<uint32_t> cycles_above_threshold(const uint8_t* packet, const uint8_t* end) const;
  /// Returns a Trace Info packet's threshold, the number of cycles to add to each later cycle count.
  static uint32_t cycle_threshold(const uint8_t* trace_info, const uint8_t* end);

 private:
  void define(etm::Headers headers, PacketKind kind, uint8_t size = PacketHeader::kVariableSize);
  void define_address(etm::Headers headers, PacketKind kind, AddressForm form,
                      uint8_t size = PacketHeader::kVariableSize);
  void define_optional_packets();
  void define_atoms();
  size_t variable_size(const uint8_t* packet, const uint8_t* end) const;
  /// Returns where the context's information byte lies in a packet with this header.
  size_t context_offset(uint8_t header) const;
  size_t context_size(uint8_t info) const;

  TraceUnit unit_;
  std::array<PacketHeader, 256> headers_{};
};

}  // namespace sightline
