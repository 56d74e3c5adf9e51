// Thins a thread's calls down to as many as a chart can draw, since a trace has far more calls than a screen
// has pixels. One `CallRow` can stand for `count` short calls. Its `start` and `end` are then those of the
// longest, while `from` and `until` cover them all. All four are on the chart's axis, which measures time,
// cycles or instructions.

#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/stacks/call_rows.h"

namespace sightline {

/// The part of an axis that a chart shows. `resolution` is the shortest length on the axis that the chart can
/// draw on its own.
struct DetailWindow {
  double from = 0, until = 0, resolution = 0;
};

/// Keeps every visible call that is at least as long as the resolution. For the shorter calls, it divides the
/// axis into cells of that length, separately for each depth of the stack, and keeps the longest call that
/// begins in each cell.
class LevelOfDetail {
 public:
  /// The calls that are kept are appended to `rows`.
  LevelOfDetail(const DetailWindow& view, std::vector<CallRow>& rows) : view_(view), rows_(rows) {}

  /// The calls of each depth must come in the order in which they ran.
  [[gnu::always_inline]] void add(const CallRow& call) {
    if (call.until < view_.from || call.from > view_.until || call.depth >= kMaxDepth) return;
    if (call.until - call.from >= view_.resolution) {
      rows_.push_back(call);
      return;
    }
    if (call.depth >= cell_by_depth_.size()) cell_by_depth_.resize(call.depth + 1);
    Cell& cell = cell_by_depth_[call.depth];
    if (call.from < cell.from || call.from >= cell.until) {
      const double from = std::floor(call.from / view_.resolution) * view_.resolution;
      cell = {from, from + view_.resolution, rows_.size()};
      rows_.push_back(call);
      return;
    }
    // The call begins in the same cell as the previous short call of its depth, so the two share a row.
    CallRow& row = rows_[cell.row];
    const double count = row.count + call.count;
    const double from = std::min(row.from, call.from);
    const double until = std::max(row.until, call.until);
    if (call.end - call.start > row.end - row.start) row = call;
    row.count = count;
    row.from = from;
    row.until = until;
  }

 private:
  struct Cell {
    double from = 0, until = 0;
    /// The index in `rows_` of the call that stands for the cell.
    size_t row = 0;
  };

  DetailWindow view_;
  std::vector<CallRow>& rows_;
  /// The cell in which the latest short call of each depth began.
  std::vector<Cell> cell_by_depth_;
};

}  // namespace sightline
