// Completes the list of clock anchors, the timestamps and pauses between instructions, that is recorded for
// one thread's run on one CPU.

#include "core/stacks/clock_anchor.h"

#include <utility>

namespace sightline {

ClockAnchorRecorder::Recorded ClockAnchorRecorder::finish(uint64_t position) {
  add({.position = position});
  kept_.push_back(merger_.current());

  Recorded recorded{.rate = std::exchange(rate_, {})};
  uint32_t pauses_so_far = 0;
  for (ClockAnchor anchor : kept_) {
    const uint32_t dropped_pauses = anchor.earlier_pauses - pauses_so_far;
    pauses_so_far = anchor.pauses_including_own();
    anchor.earlier_pauses = dropped_pauses;
    const bool is_empty = anchor.last_timestamp == 0 && anchor.pause == Pause::kNone && dropped_pauses == 0;
    if (!is_empty) recorded.anchors.push_back(anchor);
  }
  kept_.clear();
  merger_ = {};
  return recorded;
}

}  // namespace sightline
