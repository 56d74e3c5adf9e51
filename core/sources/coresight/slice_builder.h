// Counts the instructions that one traced CPU runs, and divides them into thread slices. A slice is one
// thread's uninterrupted run on the CPU. Flow, which receives the decoded CoreSight path, decides where a
// slice begins and ends. This class writes the slices to the output, and also the timeline: instructions over
// time, with one lane for each thread on each CPU.
//
// A span is the part of an AUX record that one worker thread decodes. An instruction is selected if it passes
// the user's filters. Times are nanoseconds on perf's clock. Counts in the output are doubles, because
// JavaScript reads them.

#pragma once

#include <utility>

#include "core/sources/coresight/etm_output.h"

namespace sightline {

/// For speed, the decoders add to one counter only, `executed_`. The sums of selected instructions are
/// brought up to date from that counter in `set_selected` and `assign_time`, which are called far less often.
class SliceBuilder {
 public:
  SliceBuilder(int32_t cpu, bool wants_timeline, EtmOutput& output)
      : cpu_(cpu), wants_timeline_(wants_timeline), output_(output) {}

  bool is_open() const { return is_open_; }
  /// The address space of the slice's thread.
  SpaceId space() const { return slice_.space; }
  /// The number of instructions since the span began, whether selected or not.
  uint64_t executed() const { return executed_; }
  /// The number of instructions since the slice began, whether selected or not.
  uint64_t position() const { return executed_ - executed_at_open_; }
  /// 1 while instructions are selected, and otherwise 0, so that hot loops can count without a branch.
  uint64_t weight() const { return weight_; }
  bool is_selected() const { return weight_ != 0; }

  void begin_span(uint32_t span_index) {
    span_index_ = span_index;
    slice_count_ = 0;
    executed_ = 0;
    executed_at_open_ = 0;
    executed_at_last_time_ = 0;
    executed_at_last_sum_ = 0;
  }

  /// Begins a slice, and returns what identifies it in a later pass over the same trace. `view` has the
  /// thread's process and address space. `began` is zero if no timestamp tells.
  SliceLocation open(int32_t tid, const ThreadView& view, Time began) {
    // Slices are put in order by `began`, so it must not go back within a span.
    if (slice_.span == span_index_) began = std::max(began, slice_.began);
    slice_ = {
        .span = span_index_, .cpu = cpu_, .pid = view.pid, .tid = tid, .space = view.space, .began = began};
    is_open_ = true;
    executed_at_open_ = executed_;
    if (wants_timeline_) timeline_lane_ = output_.timeline.lane(cpu_, tid);
    return {span_index_, cpu_, slice_count_++};
  }

  /// Appends the slice to the output. `assign_time` must have been called since the last instruction. The
  /// slice's address ranges and its summary of calls (stack records) must already be in the output.
  void close() {
    is_open_ = false;
    slice_.executed = static_cast<double>(position());
    slice_.instructions = static_cast<double>(std::exchange(selected_in_slice_, 0));
    slice_.ranges_end = static_cast<uint32_t>(output_.ranges.size());
    slice_.stack_end = static_cast<uint32_t>(output_.stack_records.size());
    output_.slices.push_back(slice_);
  }

  /// Drops a slice in which nothing has run.
  void discard() { is_open_ = false; }

  void add_executed(uint64_t instructions) { executed_ += instructions; }
  void add_exception() { slice_.exceptions += static_cast<double>(weight_); }
  void add_cycles(uint32_t count) {
    if (is_selected()) slice_.cycles += count;
  }

  /// Says whether the instructions from here on are selected.
  void set_selected(bool is_selected) {
    sum_selected();
    weight_ = is_selected ? 1 : 0;
  }

  /// Says that the instructions since the previous call ran at `time`.
  void assign_time(Time time) {
    if (executed_ == executed_at_last_time_) return;
    slice_.first = std::min(slice_.first, time);
    slice_.last = std::max(slice_.last, time);
    sum_selected();
    if (wants_timeline_ && selected_without_time_ != 0) {
      output_.timeline.add(timeline_lane_, time, selected_without_time_);
    }
    selected_without_time_ = 0;
    executed_at_last_time_ = executed_;
  }

 private:
  void sum_selected() {
    const uint64_t selected = (executed_ - executed_at_last_sum_) * weight_;
    selected_in_slice_ += selected;
    selected_without_time_ += selected;
    executed_at_last_sum_ = executed_;
  }

  int32_t cpu_;
  bool wants_timeline_;
  EtmOutput& output_;

  uint32_t span_index_ = 0;
  /// The number of slices that have been opened in the span.
  uint32_t slice_count_ = 0;
  bool is_open_ = false;
  ThreadSlice slice_;
  uint32_t timeline_lane_ = 0;

  uint64_t weight_ = 1;
  uint64_t executed_ = 0;
  /// The values of `executed_` at the last calls of `open`, `assign_time` and `sum_selected`.
  uint64_t executed_at_open_ = 0, executed_at_last_time_ = 0, executed_at_last_sum_ = 0;
  /// The number of selected instructions in the open slice, and how many of them `assign_time` has not yet
  /// put on the timeline.
  uint64_t selected_in_slice_ = 0, selected_without_time_ = 0;
};

}  // namespace sightline
