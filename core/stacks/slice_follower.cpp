// Ends a thread slice, which is one thread's run on one CPU. In a first pass over the trace, that writes the
// slice's stack record in the format of stack_record.h.

#include "core/stacks/slice_follower.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {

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
