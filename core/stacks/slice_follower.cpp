// Ends a thread slice, which is one thread's run on one CPU. Trace is decoded in two passes. The first
// (`is_recording_`) writes a stack record for each slice: a header, the slice's calls, and then its clock
// anchors, the timestamps near its ends, for time and for cycles. The second (`replay_`) times the calls of a
// replay segment, which is a series of consecutive slices.

#include "core/stacks/slice_follower.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {

/// `closing_transfer` is how control left the slice's last block, and `position` is its number of
/// instructions. `is_cut` means that the slice ends only because the worker's part of the trace does.
void SliceFollower::end_slice(Transfer closing_transfer, bool is_cut, uint64_t position) {
  if (replay_) {
    const bool is_segment_complete = replay_->end_slice(closing_transfer, position);
    if (is_segment_complete) replay_.reset();
  }
  stack_record::Header header = std::exchange(header_, {});
  if (!is_recording_) return;

  header.closing_transfer = closing_transfer;
  header.is_cut = is_cut;
  std::array<ClockAnchorRecorder::Recorded, kTimestampedAxes> clocks;
  for (size_t axis = 0; axis < kTimestampedAxes; ++axis) {
    clocks[axis] = anchor_recorders_[axis].finish(position);
    header.anchor_counts[axis] = static_cast<uint32_t>(clocks[axis].anchors.size());
    header.rates[axis] = clocks[axis].rate;
  }
  stack_recorder_.finish(header, position, records_);
  for (const ClockAnchorRecorder::Recorded& clock : clocks) append_records(records_, clock.anchors);
}

void SliceFollower::forget_slice() {
  header_ = {};
  anchor_recorders_.fill({});
}

}  // namespace sightline
