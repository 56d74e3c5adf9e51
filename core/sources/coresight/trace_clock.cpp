// The parts of TraceClock that decide which of a CPU's CoreSight timestamps to believe, and that read ahead
// for the next timestamp. A timestamp packet comes after the instructions to which it applies, but the
// decoder needs their time before it follows them, to choose the thread's mappings and to filter by time.
// Ticks are the raw values of timestamps. Times are nanoseconds on perf's clock, and zero means unknown.

#include "core/sources/coresight/trace_clock.h"

namespace sightline {

/// Starts on trace from an AUX record that the kernel closed at `record_time`.
void TraceClock::begin_span(Time record_time) {
  // Trace cannot be newer than its AUX record, apart from an error of the clocks, nor very much older.
  // Without these limits, one damaged timestamp would stretch the timeline to years.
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
/// normally come from the next timestamp. They come from the last timestamp if the search first meets a
/// restart of tracing, damage, a second A-Sync packet (of the kind kExtension) or the limit of its reach.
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
      // The code before the handler needs the old mappings, so they are looked up at the previous timestamp.
      return {.instructions = time, .mappings = has_handler_run && last_time_ != 0 ? last_time_ : time};
    }
    // A timestamp has only the low bits that differ from the previous one, or from 0 after a Trace Info
    // packet.
    if (kind == PacketKind::kTraceInfo) previous_ticks = 0;
    if (kind == PacketKind::kExtension) ++syncs;
    saw_exception |= kind == PacketKind::kException;
    // Atoms are the outcomes of branches, so they show that code has run.
    has_handler_run |= saw_exception && kind == PacketKind::kAtoms;
    packet += size;
  }
  return {last_time_, last_time_};
}

}  // namespace sightline
