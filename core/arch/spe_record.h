#pragma once

#include <algorithm>
#include <array>

#include "core/base/bytes.h"

namespace sightline {

/// The order is that of OPERATIONS in web/engine.
enum class Operation : uint8_t { kOther, kLoad, kStore, kBranch };

/// Bits of the events packet.
namespace spe_event {
constexpr unsigned kRetired = 1, kL1Access = 2, kL1Refill = 3, kTlbWalk = 5, kNotTaken = 6, kMispredicted = 7,
                   kLastLevelAccess = 8, kLastLevelMiss = 9, kRemote = 10, kL2Access = 19, kL2Miss = 20,
                   kDataSnooped = 23;
}

/// The packets that a record can have, each with its index. A value is also a bit of `SpeRecord::present`.
enum SpeField : uint8_t {
  kPc,
  kTarget,
  kDataVirtual,
  kDataPhysical,
  kPreviousTarget,
  kLatency,
  kIssueLatency,
  kTranslationLatency,
  kContextEl1,
  kContextEl2,
  kOperation,  ///< the class in bits 9:8, the subclass below
  kEvents,
  kDataSource,
  kTicks,
  kUnknownIndex,
  kUnknownPacket,
  kSpeFieldCount,
};

/// One sampled operation, as its packets' payloads. A field that is not `present` is zero.
struct SpeRecord {
  uint32_t present = 0;
  std::array<uint64_t, kSpeFieldCount> fields{};
  uint64_t at = 0;  ///< where it begins in its span

  bool has(SpeField field) const { return bit(present, field); }
  uint64_t get(SpeField field) const { return fields[field]; }

  uint8_t exception_level() const { return static_cast<uint8_t>(bits(fields[kPc], 62, 61)); }

  /// Whether the operation did not retire, as one on the wrong path of a mispredicted branch does not.
  bool is_speculative() const { return has(kEvents) && !bit(fields[kEvents], spe_event::kRetired); }

  /// The cycles from issue to completion. The total also has the wait for the operands, which is the fault of
  /// the operations that produce them.
  int32_t execution_latency() const {
    return std::max(0, static_cast<int32_t>(fields[kLatency]) - static_cast<int32_t>(fields[kIssueLatency]));
  }

  /// The events packet, without the not-taken bit that some cores set on unconditional branches.
  uint64_t events() const {
    constexpr uint64_t kClassAndConditional = 0x301, kUnconditionalBranch = 0x200;
    const bool is_always_taken = (fields[kOperation] & kClassAndConditional) == kUnconditionalBranch;
    return fields[kEvents] & ~(uint64_t{is_always_taken} << spe_event::kNotTaken);
  }

  Operation operation() const {
    static constexpr std::array kByClassAndBit0{Operation::kOther, Operation::kOther,  Operation::kLoad,
                                                Operation::kStore, Operation::kBranch, Operation::kBranch,
                                                Operation::kOther, Operation::kOther};
    const uint64_t type = get(kOperation);
    return kByClassAndBit0[bits(type, 9, 8) << 1 | bits(type, 0, 0)];
  }

  /// The top byte holds NS and EL. A non-secure kernel or hypervisor lives at the top of memory.
  uint64_t instruction_address(SpeField field) const {
    const uint32_t state = bits(get(field), 63, 61);
    return (get(field) & kAddressBits) | uint64_t{bits(0b0110'0000, state, state)} * ~kAddressBits;
  }

  /// The top byte holds the pointer's tag.
  uint64_t data_address() const {
    return (get(kDataVirtual) & kAddressBits) | (bits(get(kDataVirtual), 55, 52) == 0xf ? ~kAddressBits : 0);
  }

  /// The top byte holds NS, whether the access was tag-checked, and the memory tag.
  uint64_t physical_address() const { return get(kDataPhysical) & kAddressBits; }

 private:
  static constexpr uint64_t kAddressBits = (uint64_t{1} << 56) - 1;
};

}  // namespace sightline
