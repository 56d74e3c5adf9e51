// What the class and subclass of an operation packet say.
#pragma once

#include "core/arch/spe_record.h"

namespace sightline {

/// Bits. The order is that of TRAITS in web/core/enums.ts, and begins with that of Operation.
namespace trait {
constexpr uint32_t kOther = 1U << 0, kLoad = 1U << 1, kStore = 1U << 2, kBranch = 1U << 3, kAtomic = 1U << 4,
                   kExclusive = 1U << 5, kAcquireRelease = 1U << 6, kSimd = 1U << 7, kFloat = 1U << 8,
                   kSve = 1U << 9, kSme = 1U << 10, kPredicated = 1U << 11, kGather = 1U << 12,
                   kTag = 1U << 13, kMemcpy = 1U << 14, kGcs = 1U << 15, kConditional = 1U << 16,
                   kIndirect = 1U << 17, kCall = 1U << 18, kReturn = 1U << 19;
}

/// `type` is the field kOperation.
constexpr uint32_t traits_of_type(uint32_t type) {
  using namespace trait;
  const auto is = [&](uint32_t mask, uint32_t value) { return (type & mask) == value; };
  const auto when = [&](unsigned index, uint32_t traits) { return bit(type, index) ? traits : 0; };
  switch (bits(type, 9, 8)) {
    case 0:
      if (is(0x89, 0x08)) return kOther | kSve | when(2, kPredicated) | when(1, kFloat);
      if (is(0x89, 0x88)) return kOther | kSme | when(1, kFloat);
      return is(0xf8, 0) ? kOther | when(2, kSimd) | when(1, kFloat) | when(0, kConditional) : kOther;
    case 1: {
      const uint32_t access = bit(type, 0) ? kStore : kLoad;
      if (is(0x0a, 0x08)) return access | kSve | when(2, kPredicated) | when(7, kGather);
      if (is(0xe2, 0x02)) return access | when(2, kAtomic) | when(3, kExclusive) | when(4, kAcquireRelease);
      if (is(0xfe, 0x04)) return access | kSimd;
      if (is(0xfe, 0x14)) return access | kTag;
      if (is(0xfa, 0x20)) return access | kMemcpy;
      return is(0xfa, 0x40) ? access | kGcs : access;
    }
    case 2: {
      const uint32_t purpose = bits(type, 4, 3) == 1 ? kCall : bits(type, 4, 3) == 2 ? kReturn : 0;
      return kBranch | when(0, kConditional) | when(1, kIndirect) | when(2, kGcs) | purpose;
    }
    default:
      return kOther;
  }
}

inline uint32_t traits_of(const SpeRecord& record) {
  static constexpr auto kByType = [] {
    std::array<uint32_t, 1024> traits{};
    for (uint32_t type = 0; type < traits.size(); ++type) traits[type] = traits_of_type(type);
    return traits;
  }();
  return kByType[bits(record.get(kOperation), 9, 0)];
}

}  // namespace sightline
