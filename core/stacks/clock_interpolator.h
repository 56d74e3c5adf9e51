// Estimates the time or the cycle count at any position of a thread, where a position is the number of
// instructions that the thread has run. Calls are timed with it, because trace has a timestamp only now and
// then. The estimate rests on clock anchors, which are the timestamps and pauses that the trace has between
// instructions. A pause is a time in which the thread's own code did not run, such as a system call. The axis
// is what is measured (time, cycles or instructions), and a tick is its unit.

#pragma once

#include <cmath>
#include <vector>

#include "core/stacks/clock_anchor.h"

namespace sightline {

/// The anchor at which a part of a thread's trace begins or ends, with the nearest timestamped anchors on
/// either side. If one side has no timestamp, the anchor for that side is empty.
struct ClockBoundary {
  ClockAnchor before, at, after;
};

/// How positions are turned into numbers on an axis.
struct Scale {
  Axis axis = Axis::kInstructions;
  /// Readings count from this timestamp, so that they fit a double exactly.
  Time origin = 0;
  /// The usual number of ticks for one instruction.
  double rate = 1;
};

/// The clock between two instructions, in whole ticks.
struct ClockReading {
  /// When the earlier instruction ended, and when the later one began. They differ only across a pause.
  double arrived = 0, departed = 0;
  /// A clock that stands still during pauses. Only its differences have a meaning.
  double work = 0;
};

/// Reads the clock at ascending positions between two boundaries.
///
/// The instructions between two timestamps share that time evenly. If pauses lie between the timestamps too,
/// each instruction gets at most `Scale::rate` ticks, and the pauses share the rest evenly.
class ClockInterpolator {
 public:
  ClockInterpolator(const Scale& scale, const ClockBoundary& start);

  /// Adds an anchor, in ascending order of position. The anchor must lie strictly between the two boundaries.
  void add(const ClockAnchor& anchor) {
    merger_.add(anchor, [&](const ClockAnchor& complete) { enqueue(complete); });
  }
  /// Is called after the last `add`, and makes all positions up to the end readable.
  void finish(const ClockBoundary& end);

  /// Before `finish`, only positions below the returned one can be read, because the timestamp that follows
  /// the later positions is not known yet.
  uint64_t readable_until() const { return has_timestamps_ ? last_timestamped_position_ : ~uint64_t{0}; }
  /// Returns false if the axis needs timestamps and the thread has none. All readings are then zero.
  bool has_clock() const { return has_timestamps_ || scale_.axis == Axis::kInstructions; }

  /// `position` must not be lower than in the previous call.
  ClockReading read(uint64_t position) {
    if (scale_.axis == Axis::kInstructions) {
      const auto count = static_cast<double>(position);
      return {count, count, count};
    }
    // Passing an anchor stores the reading at that anchor, and starts a new `line_` if it has a timestamp. A
    // position between anchors has no pause, and is read from the line.
    while (next_anchor_ < anchors_.size() && anchors_[next_anchor_].position <= position) pass_next_anchor();
    if (position == passed_position_) return passed_reading_;
    const double now = line_.time_at(position, passed_pauses_);
    return {now, now, now - paused_time_};
  }

  /// Frees the anchors that lie before the last position that was read.
  void drop_passed_anchors();

 private:
  /// The clock from one timestamp to the next, as a linear function of the instructions and pauses passed.
  struct Line {
    /// One point on the line.
    double position = 0, time = 0, pauses = 0;
    double ticks_per_instruction = 0, ticks_per_pause = 0;

    double time_at(uint64_t wanted_position, uint32_t pauses_passed) const {
      return time + std::nearbyint(ticks_per_instruction * (static_cast<double>(wanted_position) - position) +
                                   ticks_per_pause * (pauses_passed - pauses));
    }
  };

  void enqueue(const ClockAnchor& anchor);
  void pass_next_anchor();
  Line line_through(const ClockAnchor& anchor, bool is_after_pause) const;
  Line line_between(const ClockAnchor& from, const ClockAnchor& to) const;
  ClockAnchor next_timestamped_anchor() const;

  Scale scale_;
  /// Joins the anchors at one position into one, which it holds back until an anchor at a later position
  /// comes.
  ClockAnchorMerger merger_;
  /// The `before` of the start boundary, from which the first line runs.
  ClockAnchor before_start_;
  /// Whether the thread has any timestamp. The start boundary tells, as it has the nearest on either side.
  bool has_timestamps_;
  /// The anchors, one for each position that has any. `read` has passed those before the index
  /// `next_anchor_`.
  std::vector<ClockAnchor> anchors_;
  size_t next_anchor_ = 0;
  uint64_t last_timestamped_position_ = 0;

  // The remaining members describe the clock at the last anchor that the readings have passed.
  bool has_line_ = false;
  Line line_;
  uint64_t passed_position_ = ~uint64_t{0};
  uint32_t passed_pauses_ = 0;
  /// The sum of the durations of all pauses passed.
  double paused_time_ = 0;
  ClockReading passed_reading_;
};

}  // namespace sightline
