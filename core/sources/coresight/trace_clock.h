// Tells the time within one CPU's ETMv4 or ETE trace, so that the decoder can choose a thread's mappings,
// filter by time and fill the timeline. A timestamp packet comes after the instructions to which it applies,
// so the clock reads ahead in the trace to time what is about to run. Ticks are the raw values of timestamps.
// Times are nanoseconds on perf's clock, and zero means unknown.

#pragma once

#include "core/base/clock.h"
#include "core/sources/coresight/packets.h"

namespace sightline {

class TraceClock {
 public:
  /// Reading ahead stops after this many bytes, or at the second A-Sync packet. The stream buffers that much
  /// trace before it decodes, so that times do not depend on the sizes of the chunks in which trace arrives.
  static constexpr size_t kMaxLookAhead = size_t{64} << 10;

  struct Times {
    /// When the coming instructions ran.
    Time instructions = 0;
    /// The time at which to look up the thread's mappings. It differs from `instructions` if an exception
    /// handler runs before the next timestamp. The previous timestamp is used then, because the handler may
    /// be an `exec` that replaces the mappings.
    Time mappings = 0;
  };

  TraceClock(const PacketSyntax& syntax, const Clock& clock)
      : syntax_(syntax),
        clock_(clock),
        is_enabled_(syntax.unit().on_perf_clock != 0 && syntax.unit().has_timestamps()) {}

  /// Whether the trace has timestamps that can be converted to perf's clock.
  bool is_enabled() const { return is_enabled_; }
  /// The time of the last usable timestamp, or zero.
  Time last_time() const { return last_time_; }
  /// The ticks of the last timestamp. The next timestamp packet has only the low bits that differ from them.
  uint64_t last_ticks() const { return last_ticks_; }

  /// Starts on the trace of an AUX record that the kernel closed at `record_time`, which may be zero.
  void begin_span(Time record_time);
  /// Says how far the clock may read ahead.
  void set_buffer_end(const uint8_t* end) { buffer_end_ = end; }

  /// The first timestamp after a Trace Info packet is not compressed.
  void on_trace_info() { last_ticks_ = 0; }

  /// Notes a timestamp, and returns whether it is usable (see `to_plausible_time`).
  bool on_timestamp(uint64_t ticks) {
    last_ticks_ = ticks;
    const Time time = to_plausible_time(ticks);
    if (time != 0) last_time_ = time;
    return time != 0;
  }

  /// Returns the times of what runs from `packet` on. They come from the next timestamp, or from the last one
  /// if tracing is interrupted first or no usable timestamp is in reach. If the clock is enabled, `packet`
  /// must lie in the buffer whose end `set_buffer_end` has given.
  Times times_at(const uint8_t* packet) const;

 private:
  /// Returns zero for a timestamp that cannot be converted, or is too far from the time of its AUX record.
  Time to_plausible_time(uint64_t ticks) const {
    if (!is_enabled_ || ticks == 0) return 0;
    const Time time = clock_.to_time(ticks);
    return plausible_times_.contains(time) ? time : 0;
  }

  const PacketSyntax& syntax_;
  Clock clock_;
  bool is_enabled_;
  const uint8_t* buffer_end_ = nullptr;
  Interval plausible_times_;
  uint64_t last_ticks_ = 0;
  Time last_time_ = 0;
};

}  // namespace sightline
