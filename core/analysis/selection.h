#pragma once

#include <algorithm>
#include <vector>

#include "core/base/clock.h"
#include "core/image/images.h"

namespace sightline {

/// A stretch of one CPU's instructions, counted from the start of a span.
struct InstructionWindow {
  uint32_t span = 0;
  int32_t cpu = 0;
  double from = 0, until = 0;

  static void columns(auto&& column) {
    column("span", &InstructionWindow::span);
    column("cpu", &InstructionWindow::cpu);
    column("from", &InstructionWindow::from);
    column("until", &InstructionWindow::until);
  }
};

/// What a query counts. An empty list lets everything through.
struct Selection {
  std::vector<int32_t> cpus, pids, tids;
  std::vector<Interval> times;
  /// Sorted. For SPE.
  std::vector<FunctionId> functions;
  /// For trace without time: only what lies in `windows` counts.
  bool by_instructions = false;
  std::vector<InstructionWindow> windows;

  bool has_thread(int32_t cpu, int32_t pid, int32_t tid) const {
    const auto allows = [](const auto& list, int32_t id) {
      return list.empty() || std::ranges::count(list, id) != 0;
    };
    return allows(cpus, cpu) && allows(pids, pid) && allows(tids, tid);
  }

  bool has_time(Time time) const {
    return times.empty() ||
           std::ranges::any_of(times, [&](const Interval& range) { return range.contains(time); });
  }

  bool has_function(FunctionId function) const {
    return functions.empty() || std::ranges::binary_search(functions, function);
  }
};

}  // namespace sightline
