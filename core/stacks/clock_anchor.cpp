// Finishes the list of clock anchors of a thread slice, which is one thread's run on one CPU. Trace has a
// timestamp only now and then, so the time of an instruction is interpolated between anchors. An anchor holds
// the timestamps that were traced after a certain number of instructions, and says whether the thread paused
// there, that is, ran untraced code or did not run, as in a system call.
//
// The recorder keeps only the anchors near the two ends of the slice, which the neighbouring slices need for
// their own interpolation. The pauses of the anchors that it drops are counted in the next one that it keeps.

#include "core/stacks/clock_anchor.h"

#include <utility>

namespace sightline {

ClockAnchorRecorder::Recorded ClockAnchorRecorder::finish(uint64_t position) {
  // `merger_` holds an anchor back until a later position comes, so an empty anchor at the end flushes it.
  // The anchor at the end goes into `kept_` too, but the loop below omits it if it is still empty.
  add({.position = position});
  kept_.push_back(merger_.current());

  // `rate_` has the usual time of an instruction, as measured between the dropped timestamps.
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
