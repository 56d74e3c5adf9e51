// One record of Arm's Statistical Profiling Extension (SPE): what the CPU has noted about one sampled
// operation. The layouts of the payloads are those of the Arm ARM (DDI 0487), "Statistical Profiling
// Extension Sample Record Specification". core/sources/spe assembles records from packets, and all analyses
// of SPE read them. `bits(x, high, low)` is the field x[high:low].

#pragma once

#include <algorithm>
#include <array>

#include "core/base/bytes.h"

namespace sightline {

/// The kind of a sampled operation. TypeScript receives these values, so their order matters.
enum class Operation : uint8_t { kOther, kLoad, kStore, kBranch };

/// The bit numbers of the Events packet.
namespace spe_event {
enum Bit : uint8_t {
  kException = 0,
  kRetired = 1,
  kL1Access = 2,
  kL1Refill = 3,
  kTlbAccess = 4,
  kTlbWalk = 5,
  kNotTaken = 6,
  kMispredicted = 7,
  kLastLevelAccess = 8,
  kLastLevelMiss = 9,
  /// The access went to another socket.
  kRemote = 10,
  kMisaligned = 11,
  kTransactional = 16,
  kPartialPredicate = 17,
  kEmptyPredicate = 18,
  kL2Access = 19,
  kL2Miss = 20,
  kCacheDataModified = 21,
  kRecentlyFetched = 22,
  kDataSnooped = 23,
  kStreamingSve = 24,
  /// The operation ran on a Streaming Mode Compute Unit, which several cores can share.
  kSmcu = 25,
};
}  // namespace spe_event

/// The packets that a record can have. Each value is an index into `SpeRecord::fields`, and the number of a
/// bit of `SpeRecord::present`.
enum SpeField : uint8_t {
  // These are the Address packets, in the order of their INDEX field.
  kPc,
  kTarget,
  kDataVirtual,
  kDataPhysical,
  kPreviousBranchTarget,
  // These are the Counter packets, in the order of their INDEX field. They count cycles in 16 bits: from
  // dispatch to completion, from dispatch to issue, and for the address translation.
  kLatency,
  kIssueLatency,
  kTranslationLatency,
  // These are the Context packets, with CONTEXTIDR_EL1 and CONTEXTIDR_EL2.
  kContextEl1,
  kContextEl2,
  /// The Operation Type packet. We keep its header's CLASS in bits 9:8, above its payload, the SUBCLASS.
  kOperation,
  kEvents,
  kDataSource,
  /// The Timestamp packet, in ticks of the system counter.
  kTimestampTicks,
  /// A known kind of packet with an INDEX that we do not know.
  kUnknownIndex,
  kUnknownPacket,
  kSpeFieldCount,
};

/// The values of the CLASS of an Operation Type packet. `kShift` is the lowest bit of the CLASS in the field
/// kOperation.
namespace spe_class {
constexpr uint32_t kOther = 0, kLoadOrStore = 1, kBranch = 2;
constexpr unsigned kShift = 8;
}  // namespace spe_class

struct SpeRecord {
  /// An Address packet has 56 bits of address. Its top byte holds flags or a tag.
  static constexpr unsigned kTopByteShift = 56;
  static constexpr uint64_t kAddressMask = (uint64_t{1} << kTopByteShift) - 1;

  /// A bit for each SpeField that the record has.
  uint32_t present = 0;
  /// The packets' payloads. A field that is not present is zero.
  std::array<uint64_t, kSpeFieldCount> fields{};
  /// Where the record begins, in bytes from the start of its span, which is the part of an AUX record's data
  /// that one worker thread decodes.
  uint64_t span_offset = 0;

  bool has(SpeField field) const { return bit(present, field); }
  uint64_t get(SpeField field) const { return fields[field]; }
  int32_t cycles(SpeField counter) const { return static_cast<int32_t>(fields[counter]); }

  uint8_t exception_level() const { return static_cast<uint8_t>(bits(fields[kPc], 62, 61)); }

  /// Whether the operation did not retire, for instance because it followed a mispredicted branch.
  bool is_speculative() const { return has(kEvents) && !bit(fields[kEvents], spe_event::kRetired); }

  /// Returns the cycles from issue to completion. Unlike the total latency, this leaves out the wait for the
  /// operands, which earlier operations cause.
  int32_t execution_latency() const { return std::max(0, cycles(kLatency) - cycles(kIssueLatency)); }

  /// Returns the Events packet, without the not-taken bit that some cores set on unconditional branches.
  uint64_t events() const {
    // Bit 0 of a branch's subclass is COND, which is set for a conditional branch.
    constexpr uint64_t kClassAndCond = 0b11U << spe_class::kShift | 1U;
    constexpr uint64_t kUnconditionalBranch = spe_class::kBranch << spe_class::kShift;
    const bool is_unconditional_branch = (fields[kOperation] & kClassAndCond) == kUnconditionalBranch;
    return fields[kEvents] & ~(uint64_t{is_unconditional_branch} << spe_event::kNotTaken);
  }

  Operation operation() const {
    // Bit 0 of the subclass tells a store from a load. A table spares a branch that cannot be predicted.
    static constexpr std::array kByClassAndBit0{Operation::kOther, Operation::kOther,  Operation::kLoad,
                                                Operation::kStore, Operation::kBranch, Operation::kBranch,
                                                Operation::kOther, Operation::kOther};
    const uint64_t type = get(kOperation);
    return kByClassAndBit0[bits(type, 9, 8) << 1 | bits(type, 0, 0)];
  }

  /// Returns the whole address of kPc, kTarget or kPreviousBranchTarget. The packet's top byte holds NS
  /// (non-secure) and EL (the exception level) in place of the address's top byte. A non-secure kernel or
  /// hypervisor lives at the top of memory, where the top byte is 0xff.
  uint64_t instruction_address(SpeField field) const {
    constexpr uint32_t kNonSecureEl1 = 0b101, kNonSecureEl2 = 0b110;
    constexpr uint32_t kStatesAtTop = 1U << kNonSecureEl1 | 1U << kNonSecureEl2;
    const uint32_t ns_and_el = bits(get(field), 63, 61);
    // `kStatesAtTop` has a bit set for each value of NS:EL whose code lies at the top. Looking the bit up and
    // multiplying avoids a branch.
    const uint64_t is_at_top = bits(kStatesAtTop, ns_and_el, ns_and_el);
    return (get(field) & kAddressMask) | is_at_top * ~kAddressMask;
  }

  /// Returns the virtual address of the data, without the pointer's tag that its top byte holds.
  uint64_t data_address() const {
    const bool is_kernel = bits(get(kDataVirtual), 55, 52) == 0xf;
    return (get(kDataVirtual) & kAddressMask) | (is_kernel ? ~kAddressMask : 0);
  }

  /// Returns the physical address of the data without the packet's top byte, which holds NS, whether the
  /// access was tag-checked, and the memory tag.
  uint64_t physical_address() const { return get(kDataPhysical) & kAddressMask; }
};

}  // namespace sightline
