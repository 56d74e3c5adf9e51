#pragma once

#include <cmath>
#include <vector>

#include "core/stacks/call_rows.h"

namespace sightline {

/// A part of an axis, and the least length that can be told apart in it.
struct View {
  double from = 0, until = 0, resolution = 0;
};

/// As many of a thread's calls as can be drawn: of those that are shorter than the grain, the longest one for
/// each depth and grain.
class LevelOfDetail {
 public:
  LevelOfDetail(const View& view, std::vector<CallRow>& rows) : view_(view), rows_(rows) {}

  /// The calls of each depth come in order.
  [[gnu::always_inline]] void add(const CallRow& call) {
    if (call.until < view_.from || call.from > view_.until || call.depth >= kMaxDepth) return;
    if (call.until - call.from >= view_.resolution) return rows_.push_back(call);
    if (call.depth >= open_.size()) open_.resize(call.depth + 1);
    Slot& slot = open_[call.depth];
    if (call.from < slot.from || call.from >= slot.until) {
      const double from = std::floor(call.from / view_.resolution) * view_.resolution;
      slot = {from, from + view_.resolution, rows_.size()};
      return rows_.push_back(call);
    }
    CallRow& row = rows_[slot.row];
    const double count = row.count + call.count;
    const double from = std::min(row.from, call.from);
    const double until = std::max(row.until, call.until);
    if (call.end - call.start > row.end - row.start) row = call;
    row.count = count;
    row.from = from;
    row.until = until;
  }

 private:
  struct Slot {
    double from = 0, until = 0;
    size_t row = 0;
  };

  View view_;
  std::vector<CallRow>& rows_;
  std::vector<Slot> open_;
};

}  // namespace sightline
