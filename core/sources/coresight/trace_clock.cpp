#include "core/sources/coresight/trace_clock.h"

namespace sightline {

void TraceClock::begin_span(Time closed) {
  // Trace cannot be newer than its record. One damaged timestamp would otherwise stretch the timeline to
  // years.
  constexpr Time kSecond = 1'000'000'000;
  constexpr Time kLongestRecord = Time{24} * 3600 * kSecond;
  plausible_ =
      closed == 0 ? Interval{} : Interval{closed - std::min(closed, kLongestRecord), closed + kSecond};
  ticks_ = 0;
  last_ = 0;
}

TraceClock::Dates TraceClock::dates_at(const uint8_t* packet) const {
  if (!enabled_) return {};
  const uint8_t* end = packet + std::min(kLookAhead, static_cast<size_t>(horizon_ - packet));
  uint64_t previous = ticks_;
  unsigned syncs = 0;
  bool after_exception = false;
  bool in_handler = false;
  for (size_t size = 0; packet < end && syncs < 2 && (size = syntax_.whole_size(packet, end)) != 0;
       packet += size) {
    const PacketKind kind = syntax_.header(*packet).kind;
    if (kind == PacketKind::kTraceOn) break;
    if (kind == PacketKind::kTimestamp) {
      const Time time = usable(PacketSyntax::timestamp(packet, previous));
      if (time == 0) break;
      return {time, in_handler && last_ != 0 ? last_ : time};
    }
    if (kind == PacketKind::kTraceInfo) previous = 0;
    if (kind == PacketKind::kExtension) ++syncs;
    after_exception |= kind == PacketKind::kException;
    in_handler |= after_exception && kind == PacketKind::kAtoms;
  }
  return {last_, last_};
}

}  // namespace sightline
