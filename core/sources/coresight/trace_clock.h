#pragma once

#include "core/base/clock.h"
#include "core/sources/coresight/packets.h"

namespace sightline {

/// Dates one source's trace. A timestamp follows the instructions that it dates, so this reads ahead.
class TraceClock {
 public:
  /// Reading ahead stops after this many bytes, or at the second sync.
  static constexpr size_t kLookAhead = size_t{64} << 10;

  struct Dates {
    Time instructions = 0;
    /// Differs when an exception handler runs before the timestamp: it may be an `exec`.
    Time mappings = 0;
  };

  TraceClock(const PacketSyntax& syntax, const Clock& clock)
      : syntax_(syntax),
        clock_(clock),
        enabled_(syntax.unit().dated != 0 && syntax.unit().has_timestamps()) {}

  bool enabled() const { return enabled_; }
  /// The last usable timestamp, or zero.
  Time last() const { return last_; }
  uint64_t ticks() const { return ticks_; }

  void begin_span(Time closed);
  /// Where the bytes that are at hand end.
  void set_horizon(const uint8_t* horizon) { horizon_ = horizon; }

  /// The first timestamp after a Trace Info packet is not compressed.
  void trace_info() { ticks_ = 0; }

  /// Returns whether the timestamp is usable.
  bool timestamp(uint64_t ticks) {
    ticks_ = ticks;
    const Time time = usable(ticks);
    if (time != 0) last_ = time;
    return time != 0;
  }

  /// The dates of what runs from `packet` on: the next timestamp, unless tracing pauses first; else the last.
  Dates dates_at(const uint8_t* packet) const;

 private:
  Time usable(uint64_t ticks) const {
    if (!enabled_ || ticks == 0) return 0;
    const Time time = clock_.to_time(ticks);
    return plausible_.contains(time) ? time : 0;
  }

  const PacketSyntax& syntax_;
  Clock clock_;
  bool enabled_;
  const uint8_t* horizon_ = nullptr;
  Interval plausible_;
  uint64_t ticks_ = 0;
  Time last_ = 0;
};

}  // namespace sightline
