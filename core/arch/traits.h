// Turns the Operation Type packet of an SPE sample into traits: one bit for each property of the operation,
// such as being a load, atomic or conditional. Filters and tables use the traits, so that they need not know
// the packet's many encodings, which are in spe_encodings.h. The packet has a class of two bits (other, load
// or store, or branch), and a subclass, its payload byte, whose meaning depends on the class.

#pragma once

#include "core/arch/spe_encodings.h"
#include "core/arch/spe_record.h"

namespace sightline {

/// TypeScript receives these bits, so their order matters. The first four bits are in the order of the enum
/// Operation.
namespace trait {
constexpr uint32_t kOther = 1U << 0;
constexpr uint32_t kLoad = 1U << 1;
constexpr uint32_t kStore = 1U << 2;
constexpr uint32_t kBranch = 1U << 3;
constexpr uint32_t kAtomic = 1U << 4;
constexpr uint32_t kExclusive = 1U << 5;
constexpr uint32_t kAcquireRelease = 1U << 6;
constexpr uint32_t kSimd = 1U << 7;
constexpr uint32_t kFloat = 1U << 8;
constexpr uint32_t kSve = 1U << 9;
constexpr uint32_t kSme = 1U << 10;
constexpr uint32_t kPredicated = 1U << 11;
/// A gather or a scatter.
constexpr uint32_t kGather = 1U << 12;
/// An access to a memory tag.
constexpr uint32_t kTag = 1U << 13;
/// A part of a memory copy or memory set instruction.
constexpr uint32_t kMemcpy = 1U << 14;
/// An access to the Guarded Control Stack.
constexpr uint32_t kGcs = 1U << 15;
constexpr uint32_t kConditional = 1U << 16;
constexpr uint32_t kIndirect = 1U << 17;
constexpr uint32_t kCall = 1U << 18;
constexpr uint32_t kReturn = 1U << 19;

/// Returns `traits` if bit `index` of the subclass is set, and otherwise none.
constexpr uint32_t if_bit(uint8_t subclass, unsigned index, uint32_t traits) {
  return bit(subclass, index) ? traits : 0;
}

constexpr uint32_t of_other_operation(uint8_t subclass) {
  if (spe::kSveOperation.matches(subclass))
    return kSve | if_bit(subclass, 2, kPredicated) | if_bit(subclass, 1, kFloat);
  if (spe::kSmeOperation.matches(subclass)) return kSme | if_bit(subclass, 1, kFloat);
  if (!spe::kOtherOperation.matches(subclass)) return 0;
  return if_bit(subclass, 2, kSimd) | if_bit(subclass, 1, kFloat) | if_bit(subclass, 0, kConditional);
}

constexpr uint32_t of_access(uint8_t subclass) {
  if (spe::kSveAccess.matches(subclass))
    return kSve | if_bit(subclass, 2, kPredicated) | if_bit(subclass, 7, kGather);
  if (spe::kExtendedAccess.matches(subclass)) {
    return if_bit(subclass, 2, kAtomic) | if_bit(subclass, 3, kExclusive) |
           if_bit(subclass, 4, kAcquireRelease);
  }
  if (spe::kSimdFpAccess.matches(subclass)) return kSimd;
  if (spe::kTagAccess.matches(subclass)) return kTag;
  if (spe::kMemoryCopyOrSet.matches(subclass)) return kMemcpy;
  if (spe::kGcsAccess.matches(subclass)) return kGcs;
  return 0;
}

constexpr uint32_t of_branch(uint8_t subclass) {
  uint32_t traits =
      if_bit(subclass, 0, kConditional) | if_bit(subclass, 1, kIndirect) | if_bit(subclass, 2, kGcs);
  if (spe::kCallBranch.matches(subclass)) traits |= kCall;
  if (spe::kReturnBranch.matches(subclass)) traits |= kReturn;
  return traits;
}

}  // namespace trait

/// `type` is a record's field kOperation: the class in bits 9:8, and the subclass in bits 7:0.
constexpr uint32_t operation_type_traits(uint32_t type) {
  const auto subclass = static_cast<uint8_t>(type);
  switch (type >> spe_class::kShift) {
    case spe_class::kOther:
      return trait::kOther | trait::of_other_operation(subclass);
    case spe_class::kLoadOrStore:
      return (bit(subclass, 0) ? trait::kStore : trait::kLoad) | trait::of_access(subclass);
    case spe_class::kBranch:
      return trait::kBranch | trait::of_branch(subclass);
    default:
      return trait::kOther;
  }
}

/// Looks the traits up in a table of all types, which have two bits of class and eight of subclass.
inline uint32_t record_traits(const SpeRecord& record) {
  static constexpr auto kByType = [] {
    std::array<uint32_t, 1024> traits{};
    for (uint32_t type = 0; type < traits.size(); ++type) traits[type] = operation_type_traits(type);
    return traits;
  }();
  return kByType[bits(record.get(kOperation), 9, 0)];
}

/// Returns the effective vector length (EVL) of an SVE operation, in bits.
constexpr uint32_t sve_vector_bits(uint8_t subclass) { return 32U << bits(subclass, 6, 4); }

}  // namespace sightline
