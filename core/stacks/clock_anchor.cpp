// Finishes the list of clock anchors of a thread slice, which is one thread's run on one CPU. Trace has a
// timestamp only now and then, so the time of an instruction is interpolated between anchors. An anchor holds
// the timestamps that were traced at one position, that is, after a certain number of instructions. It also
// says whether the thread paused there: ran untraced code, as in a system call, or did not run at all.
//
// Only the anchors near the two ends of the slice are kept, in `kept_`, because the neighbouring slices need
// those for their own interpolation. The pauses of dropped anchors are counted in the `earlier_pauses` of the
// next anchor that is kept.

#include "core/stacks/clock_anchor.h"

#include <utility>

namespace sightline {

/// `position` is the slice's number of instructions. Afterwards the recorder is ready for the next slice.
ClockAnchorRecorder::Recorded ClockAnchorRecorder::finish(uint64_t position) {
  // `merger_` passes an anchor on only when a later position comes, so an empty anchor is added at the end of
  // the slice. That last anchor goes into `kept_` too, but the loop below omits it if it is still empty.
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
