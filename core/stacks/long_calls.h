// Collects the calls that no worker thread sees whole, for the chart and the lists of calls. To list calls,
// workers replay instruction trace, that is, decode it a second time. They do so in independent replay
// segments, each a stretch of one thread's trace on one CPU. A long call is one that reaches across segments,
// so each segment reports only a part of it. A short call lies within one segment.

#pragma once

#include <map>
#include <span>

#include "core/stacks/level_of_detail.h"
#include "core/stacks/replay_segment.h"

namespace sightline {

/// Holds every long call of a capture, and as many of the short ones as a zoomed-out chart can draw.
class LongCalls {
 public:
  explicit LongCalls(std::vector<ReplaySegmentRow> segments) : segments_(std::move(segments)) {}

  /// Adds the output of a replay: parts of long calls, and short calls. Every segment's output must be added
  /// before `finish`, in any order.
  void add(const std::vector<CallRow>& parts, const std::vector<CallRow>& short_calls);
  /// Joins the parts into calls. A call that is still running ends at the end of its thread's trace.
  void finish();

  /// Returns the long calls of the given functions in all threads. An empty list stands for all functions.
  std::vector<CallRow> all(std::span<const FunctionId> functions) const;
  /// Returns the long calls that overlap a half-open range of positions, which count a thread's instructions.
  std::vector<CallRow> within(int32_t tid, double from_position, double until_position) const;

  /// Returns the calls to draw for a thread, from its long calls and the short calls that `add` was given.
  std::vector<CallRow> draw(int32_t tid, const DetailWindow& view) const;
  /// Does the same for a zoomed-in chart, with the given short calls in place of the stored ones. Short calls
  /// of other threads are ignored.
  std::vector<CallRow> draw(int32_t tid, const DetailWindow& view, std::vector<CallRow> short_calls) const;

 private:
  /// After `finish`, both lists are sorted by their start.
  struct Thread {
    std::vector<CallRow> long_calls, short_calls;
  };

  int32_t tid_of(const CallRow& call) const { return segments_.at(call.segment).tid; }
  /// Returns a thread without calls if `tid` is unknown.
  const Thread& find_thread(int32_t tid) const;

  std::vector<ReplaySegmentRow> segments_;
  std::vector<CallRow> parts_;
  std::map<int32_t, Thread> threads_;
};

}  // namespace sightline
