// Trace has a timestamp or a cycle count only now and then, so to time calls, the clock is interpolated
// between clock anchors. An anchor ties a position, the number of instructions that a thread has run, to the
// timestamps that were traced there. Anchors also mark pauses, the times in which the thread's own code did
// not run, such as system calls. This file defines anchors and collects them, and `ClockInterpolator` reads
// the clock from them.
//
// A running sum of cycle counts is treated as a timestamp too. A tick is the unit of the timestamps, and so
// either a nanosecond or a cycle.

#pragma once

#include <algorithm>
#include <vector>

#include "core/base/clock.h"
#include "core/stacks/frames.h"

namespace sightline {

/// What calls are measured in.
enum class Axis : uint8_t { kTime, kCycles, kInstructions };
/// The number of axes that have timestamps, which are time and cycles. Arrays of this size are indexed by
/// axis.
constexpr size_t kTimestampedAxes = 2;
constexpr auto kTimeAxis = static_cast<size_t>(Axis::kTime);
constexpr auto kCycleAxis = static_cast<size_t>(Axis::kCycles);
/// The timestamp at which a thread starts on the axis of cycles, since zero would mean no timestamp.
constexpr Time kFirstCycle = 1;

/// The timestamps and the pause traced between two consecutive instructions. Zero means no timestamp.
///
///   traced, in order   first_timestamp   last_timestamp   has_timestamp_after_pause
///   10, 12             10                12               false
///   10, pause          10                10               false
///   pause, 50          0                 50               true
///   10, pause, 50      10                50               true
///
/// Several pauses at one position count as one, which is taken to end at the last timestamp.
struct ClockAnchor {
  /// The number of instructions that ran before the anchor.
  uint64_t position = 0;
  Time first_timestamp = 0;
  Time last_timestamp = 0;
  /// How many pauses came before this anchor. An anchor that has been through `ClockAnchorMerger` counts all
  /// of them. One on its way there counts only those since the previous anchor, whose own anchors were
  /// dropped.
  uint32_t earlier_pauses = 0;
  Pause pause = Pause::kNone;
  bool has_timestamp_after_pause = false;
  /// Whether the interval since the previous anchor has been added to an `InstructionRate` already.
  /// `ClockAnchorRecorder` does that before it drops any anchors in between.
  bool is_interval_in_rate = false;

  bool is_timestamped() const { return first_timestamp != 0 || has_timestamp_after_pause; }
  /// Returns the number of pauses up to and including this anchor's.
  uint32_t pauses_including_own() const { return earlier_pauses + (pause == Pause::kNone ? 0 : 1); }

  /// Returns when the next instruction began, or zero if that is unknown. Without a pause, any time between
  /// the first and the last timestamp counts as a part of that next instruction, so that no time is lost.
  Time departure() const {
    if (pause == Pause::kNone) return first_timestamp;
    return has_timestamp_after_pause ? last_timestamp : 0;
  }

  /// Adds what was traced later at the same position.
  void merge(const ClockAnchor& later) {
    if (pause == Pause::kNone && first_timestamp == 0) first_timestamp = later.first_timestamp;
    has_timestamp_after_pause |=
        later.has_timestamp_after_pause || (pause != Pause::kNone && later.last_timestamp != 0);
    if (later.last_timestamp != 0) last_timestamp = later.last_timestamp;
    // Of several reasons for one pause, the highest value of `Pause` is the one to report.
    pause = std::max(pause, later.pause);
  }
};

constexpr ClockAnchor timestamp_anchor(uint64_t position, Time timestamp) {
  return {.position = position, .first_timestamp = timestamp, .last_timestamp = timestamp};
}

/// Measures how fast instructions usually run, from pairs of timestamps that have no pause between them.
struct InstructionRate {
  uint64_t ticks = 0, instructions = 0;

  /// Adds the interval between two consecutive timestamped anchors. The interval is ignored if it has a
  /// pause, if the clock went backwards, or if `to.is_interval_in_rate` says that it was measured
  /// already.
  void add(const ClockAnchor& from, const ClockAnchor& to) {
    const bool is_usable = !to.is_interval_in_rate && from.departure() != 0 &&
                           to.first_timestamp >= from.departure() &&
                           to.earlier_pauses == from.pauses_including_own();
    if (!is_usable) return;
    ticks += to.first_timestamp - from.departure();
    instructions += to.position - from.position;
  }

  /// Without any measurement, an instruction is taken to last one tick.
  double ticks_per_instruction() const {
    return instructions == 0 ? 1 : static_cast<double>(ticks) / static_cast<double>(instructions);
  }
};

/// Merges the timestamps and pauses at each position into one anchor, and numbers the pauses.
class ClockAnchorMerger {
 public:
  ClockAnchorMerger() = default;
  explicit ClockAnchorMerger(const ClockAnchor& current) : current_(current) {}

  /// Returns the anchor at the latest position, into which more may still be merged.
  const ClockAnchor& current() const { return current_; }

  /// Anchors must come in ascending order of position. When the position changes, `on_complete` is called
  /// with the merged anchor of the previous position. Its `earlier_pauses` counts all earlier pauses.
  void add(const ClockAnchor& anchor, auto&& on_complete) {
    if (anchor.position == current_.position) {
      current_.merge(anchor);
      return;
    }
    on_complete(current_);
    const uint32_t earlier_pauses = current_.pauses_including_own() + anchor.earlier_pauses;
    current_ = anchor;
    current_.earlier_pauses = earlier_pauses;
  }

 private:
  ClockAnchor current_;
};

/// Reduces the anchors of a thread slice (one thread's run on one CPU) to at most four, which the thread's
/// neighbouring slices need for their interpolation: the anchors at the slice's two ends, and the first and
/// last timestamped anchors in between.
class ClockAnchorRecorder {
 public:
  struct Recorded {
    /// The anchors are in the form that `ClockAnchorMerger::add` takes.
    std::vector<ClockAnchor> anchors;
    /// The rate that was measured between the timestamps that were dropped.
    InstructionRate rate;
  };

  void add(const ClockAnchor& anchor) {
    merger_.add(anchor, [&](const ClockAnchor& complete) { keep_if_needed(complete); });
  }

  /// Ends the slice after `position` instructions, and gets ready for the next one.
  Recorded finish(uint64_t position);

 private:
  void keep_if_needed(const ClockAnchor& anchor) {
    // `kept_` begins with the anchor at position 0 and the first timestamped anchor after it.
    constexpr size_t kKeptAtStart = 2;
    // An anchor that has only a pause is dropped. The `earlier_pauses` of later anchors still count it.
    if (anchor.position != 0 && !anchor.is_timestamped()) return;
    if (kept_.size() < kKeptAtStart) {
      kept_.push_back(anchor);
      return;
    }
    // The third element holds the latest timestamped anchor. The interval since the previous timestamped
    // anchor goes into the rate now, because that previous anchor may be overwritten.
    rate_.add(kept_.back(), anchor);
    kept_.resize(kKeptAtStart + 1);
    kept_.back() = anchor;
    kept_.back().is_interval_in_rate = true;
  }

  ClockAnchorMerger merger_;
  std::vector<ClockAnchor> kept_;
  InstructionRate rate_;
};

}  // namespace sightline
