// Puts thread slices, each one thread's run on one CPU, into the order in which they ran, so that a thread
// can be followed as it migrates between CPUs. Slices arrive by piece, the few megabytes of trace that one
// worker decodes. After each piece, `add` works out the earliest time that a slice of any later piece can
// have, and returns the waiting slices before that time.
//
// A segment is the trace of one AUX record, and a span is the part of a segment that lies in one piece. The
// plan lists all spans before decoding starts. For each span, it gives the time of the AUX record (`closed`),
// a time before which none of the segment's slices began (`earliest`), and whether several CPUs can have
// written to the segment (`is_shared`).

#include "core/stacks/slice_order.h"

#include <algorithm>
#include <ranges>
#include <tuple>

namespace sightline {

SliceOrder::SliceOrder(std::vector<PlannedSpan> plan) : plan_(std::move(plan)) {
  const size_t piece_count = plan_.empty() ? 0 : plan_.back().piece + 1;
  first_spans_.resize(piece_count);
  earliest_of_new_segments_.resize(piece_count);
  // Going backwards leaves each piece with its first span, and with the minimum over all later pieces too.
  Time earliest = kForever;
  for (const size_t index : std::views::iota(size_t{0}, plan_.size()) | std::views::reverse) {
    const PlannedSpan& span = plan_[index];
    if (span.starts_segment != 0) earliest = std::min(earliest, span.earliest);
    first_spans_.at(span.piece) = index;
    earliest_of_new_segments_.at(span.piece) = earliest;
  }
}

std::vector<SliceId> SliceOrder::add(uint32_t piece, std::span<const PieceSlice> slices) {
  const std::vector<Time> times = start_times(piece, slices);
  for (uint32_t row = 0; row < slices.size(); ++row) {
    const PieceSlice& slice = slices[row];
    const uint32_t segment = span_of(piece, slice.span).segment;
    if (current_segment_ != segment) {
      current_segment_ = segment;
      last_time_by_cpu_.clear();
    }
    // Within a segment, a CPU's slices keep their order even if its timestamps go backwards.
    Time& time = last_time_by_cpu_[slice.cpu];
    time = std::max(time, times[row]);
    waiting_.push_back({.time = time, .segment = segment, .cpu = slice.cpu, .id = {piece, row}});
  }
  return release_before(earliest_time_from(piece + 1));
}

/// A slice without a timestamp, whose `began` is zero, gets the time of the next slice of its CPU in its
/// span. If no such slice follows, it gets the time of its AUX record.
std::vector<Time> SliceOrder::start_times(uint32_t piece, std::span<const PieceSlice> slices) const {
  std::vector<Time> times(slices.size());
  std::map<int32_t, Time> next_time_by_cpu;
  for (const size_t row : std::views::iota(size_t{0}, slices.size()) | std::views::reverse) {
    const PieceSlice& slice = slices[row];
    if (row + 1 < slices.size() && slices[row + 1].span != slice.span) next_time_by_cpu.clear();
    Time& time = next_time_by_cpu.try_emplace(slice.cpu, span_of(piece, slice.span).closed).first->second;
    if (slice.began != 0) time = slice.began;
    times[row] = time;
  }
  return times;
}

/// Returns a time such that every waiting slice before it precedes all slices of `piece` and later pieces.
Time SliceOrder::earliest_time_from(uint32_t piece) const {
  if (piece >= first_spans_.size()) return kForever;
  const PlannedSpan& first_span = span_of(piece, /*span_index=*/0);
  if (first_span.starts_segment != 0) return earliest_of_new_segments_[piece];

  // The piece begins in the middle of a segment, whose remaining slices set a limit too.
  Time earliest_of_continued_segment = first_span.earliest;
  if (first_span.is_shared == 0 && current_segment_ == first_span.segment) {
    // With one CPU in the segment, the remaining slices sort after that CPU's latest slice, even if they have
    // the same time. So the limit is 1 ns after that slice.
    const auto last = last_time_by_cpu_.find(first_span.cpu);
    if (last != last_time_by_cpu_.end() && last->second != kForever) {
      earliest_of_continued_segment = last->second + 1;
    }
  }
  return std::min(earliest_of_new_segments_[piece], earliest_of_continued_segment);
}

std::vector<SliceId> SliceOrder::release_before(Time limit) {
  const auto must_wait = [&](const WaitingSlice& slice) { return slice.time >= limit; };
  return release(std::ranges::partition(waiting_, must_wait));
}

/// Removes `released` from `waiting_`, and returns their IDs in order. They must be the last elements of
/// `waiting_`, which is where the partition in `release_before` puts them.
std::vector<SliceId> SliceOrder::release(std::span<WaitingSlice> released) {
  std::ranges::sort(released, {}, [](const WaitingSlice& slice) {
    return std::tuple(slice.time, slice.segment, slice.cpu, slice.id.piece, slice.id.row);
  });
  std::vector<SliceId> ids(released.size());
  std::ranges::transform(released, ids.begin(), &WaitingSlice::id);
  waiting_.resize(waiting_.size() - released.size());
  return ids;
}

}  // namespace sightline
