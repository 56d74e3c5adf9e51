// Completes the list of clock anchors of a thread slice, which is one thread's run on one CPU. An anchor
// holds the timestamps and the pause (such as a system call) that were traced at one position, which is a
// count of instructions. The recorder keeps only the anchors near the two ends of the slice. The pauses of
// the anchors that it drops survive as a count in the next anchor that it keeps.

#include "core/stacks/clock_anchor.h"

#include <utility>

namespace sightline {

ClockAnchorRecorder::Recorded ClockAnchorRecorder::finish(uint64_t position) {
  // An empty anchor at the end completes any anchor before it. The anchor at the end is always kept.
  add({.position = position});
  kept_.push_back(merger_.current());

  Recorded recorded{.rate = std::exchange(rate_, {})};
  // In `kept_`, `earlier_pauses` counts from the start of the slice. In the result it counts only the pauses
  // dropped since the previous anchor, so that the lists of several slices can be appended to each other.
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
