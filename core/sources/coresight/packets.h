#pragma once

#include <array>
#include <optional>

#include "core/sources/coresight/trace_unit.h"

namespace sightline {

enum class PacketKind : uint8_t {
  kInvalid,
  kAtoms,
  kExtension,  ///< a sync, an overflow or a discard
  kTraceInfo,
  kTimestamp,
  kTraceOn,
  kException,
  kCycleCount,
  kContext,
  kAddress,
  kAddressWithContext,
  kSourceAddress,
  kSpeculation,
  kQ,
  kTransaction,
  kInert,  ///< says nothing about the path: padding, events, markers, exception returns
};

enum class AddressForm : uint8_t { kNone, kMatch, kShort, kLong32, kLong64 };

/// What a packet's first byte says.
struct PacketHeader {
  /// The oldest atom is bit 0, E is 1, and one more set bit follows the newest.
  uint32_t atoms = 0;
  PacketKind kind = PacketKind::kInvalid;
  AddressForm address = AddressForm::kNone;
  bool thumb = false;  ///< IS1
  uint8_t size = 0;    ///< zero where the payload decides
};

constexpr size_t kSyncSize = 12;
constexpr uint8_t kOverflowPayload = 0x05, kDiscardPayload = 0x03;

struct ContextPayload {
  uint8_t exception_level = 0;
  bool aarch64 = true;
  std::optional<uint32_t> vmid, context_id;
};

struct ExceptionPayload {
  /// Its address is also the target of the last branch, so nothing ran in between.
  bool at_branch_target = false;
  /// ETE's reset and transaction failure have no address.
  bool has_address = true;
  uint32_t type = 0;
};

/// The three addresses that packets are compressed against.
class AddressHistory {
 public:
  void clear() { addresses_ = {}; }

  /// Reads the AArch64 address of a whole packet.
  [[gnu::always_inline]] uint64_t read(AddressForm form, const uint8_t* packet) {
    uint64_t address = addresses_[0];
    const uint64_t low = uint64_t{packet[1] & 0x7fU} << 2;
    if (form == AddressForm::kShort) {
      // Whether there is a second byte cannot be predicted, so it makes a mask.
      const uint64_t carried = 0x1ff | (packet[1] >> 7U) * 0x1fe00U;
      address = (address & ~carried) | ((uint64_t{packet[2]} << 9 | low) & carried);
    } else if (form == AddressForm::kMatch) {
      address = addresses_[packet[0] & 3];
    } else {
      const uint64_t carried = form == AddressForm::kLong64 ? ~uint64_t{0} : 0xffffffff;
      const uint64_t high = load<uint64_t>(packet + 1) & carried & ~uint64_t{0xffff};
      address = (address & ~carried) | high | uint64_t{packet[2] & 0x7fU} << 9 | low;
    }
    addresses_ = {address, addresses_[0], addresses_[1]};
    return address;
  }

 private:
  std::array<uint64_t, 3> addresses_{};
};

/// The layout of ETMv4 and ETE instruction trace packets, for one trace unit. Readers may look up to
/// StreamBuffer::kSlack bytes past a packet.
class PacketSyntax {
 public:
  explicit PacketSyntax(const TraceUnit& unit);

  const TraceUnit& unit() const { return unit_; }
  const PacketHeader& header(uint8_t byte) const { return headers_[byte]; }

  /// Zero for an invalid packet, and for an overflow or discard: what follows is useless until the next sync.
  /// More than `end - packet` for one that is cut short.
  size_t size(const uint8_t* packet, const uint8_t* end) const {
    const PacketHeader& header = headers_[*packet];
    if (header.size != 0) return header.size;
    if (header.kind == PacketKind::kAddress) return address_size(header, packet);
    if (*packet == kPlainTimestamp) return 1 + timestamp_size(packet + 1);
    return variable_size(packet, end);
  }

  static size_t address_size(const PacketHeader& header, const uint8_t* packet) {
    return header.size != 0 ? header.size : 2 + (packet[1] >> 7U);
  }

  /// The size of a packet that is valid and whole, else zero.
  size_t whole_size(const uint8_t* packet, const uint8_t* end) const {
    const size_t bytes = size(packet, end);
    return bytes <= static_cast<size_t>(end - packet) ? bytes : 0;
  }

  static constexpr uint8_t kPlainTimestamp = 0x02;

  static size_t timestamp_size(const uint8_t* field) {
    return static_cast<size_t>(std::countr_zero(~load<uint64_t>(field) & 0x8080808080808080)) / 8 + 1;
  }

  /// A packet carries only the low bits that have changed since `previous`.
  [[gnu::always_inline]] static uint64_t timestamp(const uint8_t* packet, uint64_t previous) {
    if (!bit(packet[1], 7)) return (previous & ~uint64_t{0x7f}) | packet[1];
    uint64_t value = 0;
    for (unsigned shift = 0; shift < 56;) {
      const uint8_t byte = *++packet;
      value |= uint64_t{byte & 0x7fU} << shift;
      shift += 7;
      if (!bit(byte, 7)) return previous >> shift << shift | value;
    }
    return value | uint64_t{packet[1]} << 56;
  }

  /// Nothing for the one-byte packet that says that the context is unchanged.
  std::optional<ContextPayload> context(const uint8_t* packet) const;
  ExceptionPayload exception(const uint8_t* packet) const;
  /// Nothing where the trace unit did not know the count.
  std::optional<uint32_t> cycles_above_threshold(const uint8_t* packet, const uint8_t* end) const;
  static uint32_t cycle_threshold(const uint8_t* trace_info, const uint8_t* end);

 private:
  void define(unsigned first, unsigned last, PacketKind kind, uint8_t size);
  void define_addresses(PacketKind kind, AddressForm form, unsigned first, unsigned last, uint8_t size);
  void define_atoms();
  size_t variable_size(const uint8_t* packet, const uint8_t* end) const;
  size_t context_size(uint8_t info) const;
  size_t context_offset(uint8_t header) const;

  TraceUnit unit_;
  std::array<PacketHeader, 256> headers_{};
};

}  // namespace sightline
