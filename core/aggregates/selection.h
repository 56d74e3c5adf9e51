#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/base/clock.h"
#include "core/symbols/images.h"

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

/// Offsets or variables of one image. Half-open.
struct ImageRange {
  ImageId image = 0;
  uint64_t from = 0, until = 0;

  bool contains(ImageId id, uint64_t value) const { return id == image && value >= from && value < until; }

  static void columns(auto&& column) {
    column("image", &ImageRange::image);
    column("from", &ImageRange::from);
    column("until", &ImageRange::until);
  }
};

/// For SPE. Zero or an empty list lets everything through.
struct SampleFilter {
  uint32_t traits = 0, levels = 0;  ///< any of these bits
  uint64_t events = 0;              ///< all of these
  uint32_t min_latency = 0;
  std::vector<Interval> addresses;  ///< of data
  std::vector<ImageRange> code, objects;
  /// Counts the operations that did not retire, in place of those that did.
  bool speculative = false;
};

/// What a query counts. An empty list lets everything through.
struct Selection {
  std::vector<int32_t> cpus, pids, tids;
  std::vector<Interval> times;
  /// Sorted. Trace goes by the frame in which a block begins.
  std::vector<FunctionId> functions;
  uint32_t exception_levels = 0;  ///< a bit for each
  std::optional<SampleFilter> samples;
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

  bool has_exception_level(uint8_t level) const {
    return exception_levels == 0 || bit(exception_levels, level);
  }

  bool has_function(FunctionId function) const {
    return functions.empty() || std::ranges::binary_search(functions, function);
  }
};

}  // namespace sightline
