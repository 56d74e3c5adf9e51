// Decides whether the instructions that one traced CPU is running are within a query's Selection, its filters
// by CPU, thread, exception level, time, function and instruction count. Flow, which receives the decoded
// CoreSight path, keeps it up to date. Each filter is evaluated only when what it depends on changes.

#pragma once

#include "core/aggregates/selection.h"
#include "core/sources/coresight/thread_tracker.h"

namespace sightline {

class TraceSelector {
 public:
  TraceSelector(const Selection& selection, int32_t cpu) : selection_(selection), cpu_(cpu) {}

  /// Whether the answer can change from one block of instructions to the next.
  bool needs_every_block() const { return selection_.by_instructions || !selection_.functions.empty(); }
  bool filters_by_time() const { return !selection_.times.empty(); }

  /// Finds the range of this CPU's instructions that the query selects in a span, the part of an AUX record
  /// that is being decoded. If the query lists none, the range is empty.
  void begin_span(uint32_t span_index) {
    const auto windows =
        std::ranges::equal_range(selection_.windows, span_index, {}, &InstructionWindow::span);
    const auto window = std::ranges::find(windows, cpu_, &InstructionWindow::cpu);
    window_ = window == windows.end() ? InstructionWindow{} : *window;
  }

  void set_context(const ThreadTracker& thread, Time time) {
    is_context_selected_ = selection_.has_thread(cpu_, thread.view().pid, thread.tid()) &&
                           selection_.has_exception_level(thread.exception_level()) &&
                           selection_.has_time(time);
  }

  /// `frame` is the function in which the next block begins, with kMissingCodeBit set if its binary is
  /// missing.
  void set_frame(Frame frame) {
    if (frame == frame_) return;
    frame_ = frame;
    is_frame_selected_ = selection_.has_function(frame & ~kMissingCodeBit);
  }

  /// Whether the next instruction is selected, given that `executed` instructions of the span have run.
  bool is_selected(uint64_t executed) const {
    if (!is_context_selected_ || !is_frame_selected_) return false;
    const auto index = static_cast<double>(executed);
    return !selection_.by_instructions || (index >= window_.from && index < window_.until);
  }

 private:
  const Selection& selection_;
  int32_t cpu_;
  InstructionWindow window_;
  Frame frame_ = kNoFrame;
  bool is_context_selected_ = true;
  bool is_frame_selected_ = true;
};

}  // namespace sightline
