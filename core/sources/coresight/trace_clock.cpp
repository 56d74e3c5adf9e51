// The parts of TraceClock that decide which of a CPU's CoreSight timestamps to believe, and that read ahead
// for the next one. A timestamp packet comes after the instructions to which it applies. Times are
// nanoseconds on perf's clock, and zero means unknown. A span is the part of an AUX record that one worker
// decodes.

#include "core/sources/coresight/trace_clock.h"

namespace sightline {

void TraceClock::begin_span(Time record_time) {
  // Trace cannot be newer than its AUX record, nor very much older. Without these limits, one damaged
  // timestamp would stretch the timeline to years.
  constexpr Time kSecond = 1'000'000'000;
  constexpr Time kMaxRecordDuration = Time{24} * 3600 * kSecond;
  plausible_times_ = {};
  if (record_time != 0) {
    plausible_times_ = {record_time - std::min(record_time, kMaxRecordDuration), record_time + kSecond};
  }
  last_ticks_ = 0;
  last_time_ = 0;
}

/// Returns when the instructions from `packet` on ran, and the time at which to look up their mappings. Both
/// come from the next timestamp, or from the last one if tracing pauses first or no usable one comes before
/// the second A-Sync (a packet of the kind kExtension).
TraceClock::Times TraceClock::times_at(const uint8_t* packet) const {
  if (!is_enabled_) return {};
  const uint8_t* end = packet + std::min(kMaxLookAhead, static_cast<size_t>(buffer_end_ - packet));
  uint64_t previous_ticks = last_ticks_;
  unsigned syncs = 0;
  bool saw_exception = false;
  bool has_handler_run = false;
  while (packet < end && syncs < 2) {
    const size_t size = syntax_.whole_size(packet, end);
    const PacketKind kind = syntax_.header(*packet).kind;
    if (size == 0 || kind == PacketKind::kTraceOn) break;
    if (kind == PacketKind::kTimestamp) {
      const Time time = to_plausible_time(PacketSyntax::timestamp(packet, previous_ticks));
      if (time == 0) break;
      // An exception handler that runs before the timestamp may be an `exec`, which replaces the mappings.
      // The code before it needs the old ones, so they are looked up at the previous timestamp.
      return {.instructions = time, .mappings = has_handler_run && last_time_ != 0 ? last_time_ : time};
    }
    if (kind == PacketKind::kTraceInfo) previous_ticks = 0;
    if (kind == PacketKind::kExtension) ++syncs;
    saw_exception |= kind == PacketKind::kException;
    has_handler_run |= saw_exception && kind == PacketKind::kAtoms;
    packet += size;
  }
  return {last_time_, last_time_};
}

}  // namespace sightline
