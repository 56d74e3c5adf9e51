// Times and intervals on perf's clock, and the conversion of a hardware counter's ticks to that clock. The
// timestamps in CoreSight trace and SPE records are such ticks. A struct's `columns` names its fields for the
// exchange with TypeScript.

#pragma once

#include <cstdint>

namespace sightline {

/// Nanoseconds on perf's clock. Zero means that the time is unknown.
using Time = uint64_t;
constexpr Time kForever = ~Time{0};

/// The times from `from` up to, but not including, `until`. The same struct also serves for ranges of
/// addresses and of instruction counts.
struct Interval {
  Time from = 0;
  Time until = kForever;

  bool contains(Time time) const { return time >= from && time < until; }

  static void columns(auto&& column) {
    column("from", &Interval::from);
    column("until", &Interval::until);
  }
};

/// Converts ticks to perf's time. The fields are `time_shift`, `time_mult`, `time_zero`, `time_cycles` and
/// `time_mask` of PERF_RECORD_TIME_CONV, which `struct perf_event_mmap_page` in linux/perf_event.h explains.
/// The default values leave ticks as they are.
struct Clock {
  uint32_t shift = 0;
  uint64_t multiplier = 1;
  uint64_t zero = 0;
  uint64_t cycles = 0;
  uint64_t mask = ~uint64_t{0};

  Time to_time(uint64_t ticks) const {
    // The counter may be narrower than 64 bits, and may have wrapped since it had the value `cycles`.
    ticks = cycles + ((ticks - cycles) & mask);
    // This is zero + (ticks * multiplier >> shift), in two parts so that the product does not overflow.
    const uint64_t fraction = ticks & ((uint64_t{1} << shift) - 1);
    return zero + (ticks >> shift) * multiplier + (fraction * multiplier >> shift);
  }

  static void columns(auto&& column) {
    column("shift", &Clock::shift);
    column("multiplier", &Clock::multiplier);
    column("zero", &Clock::zero);
    column("cycles", &Clock::cycles);
    column("mask", &Clock::mask);
  }
};

}  // namespace sightline
