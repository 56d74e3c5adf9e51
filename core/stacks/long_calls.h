#pragma once

#include <map>

#include "core/stacks/level_of_detail.h"
#include "core/stacks/replay_segment.h"

namespace sightline {

/// The calls that reach across legs, which no worker sees whole, and a sketch of all others.
class LongCalls {
 public:
  explicit LongCalls(std::vector<ReplaySegmentRow> segments) : segments_(std::move(segments)) {}

  /// Takes a replay's output. Every leg must come, in any order.
  void add(const std::vector<CallRow>& parts, const std::vector<CallRow>& detail);
  /// Joins the parts. Calls that are still running end with their thread's trace.
  void finish();

  /// Of all threads; with `functions`, only of those.
  std::vector<CallRow> all(std::span<const FunctionId> functions) const;
  /// Those that run an instruction in these positions.
  std::vector<CallRow> within(int32_t tid, double from, double until) const;
  /// A sketch of the thread's long calls with `others`; without those, with the sketch that is kept.
  std::vector<CallRow> draw(int32_t tid, const View& view, const std::vector<CallRow>* others) const;

 private:
  struct Thread {
    std::vector<CallRow> calls, detail;  ///< by start
  };

  std::vector<ReplaySegmentRow> segments_;
  std::vector<CallRow> parts_;
  std::map<int32_t, Thread> threads_;
};

}  // namespace sightline
