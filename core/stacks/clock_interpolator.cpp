// Estimates a thread's clock at any position, which is a count of its instructions, so that calls can be
// timed although trace has few timestamps. An anchor holds what was traced at one position: timestamps, and
// perhaps a pause, a time in which the thread's own code did not run. A `ClockBoundary` is the anchor `at`
// one end of the range to be read, with the nearest timestamped anchors `before` and `after` it.
//
// From each timestamped anchor to the next, the clock is a `Line`, a linear function of the instructions and
// pauses passed. The caller reads positions in ascending order, and each timestamped anchor that it passes
// starts a new line. Times are in ticks (nanoseconds or cycles) since `scale_.origin`, and `scale_.rate` is
// the usual number of ticks for one instruction.
//
// An anchor's `first_timestamp` is the one before its pause, and `departure()` is the one after the pause.
// Either is zero if the trace lacks it, and without a pause they are equal. `earlier_pauses` is a running
// count of the pauses before the anchor. There is at most one anchor at each position.

#include "core/stacks/clock_interpolator.h"

#include <span>

namespace sightline {

ClockInterpolator::ClockInterpolator(const Scale& scale, const ClockBoundary& start)
    : scale_(scale),
      merger_(start.at),
      before_start_(start.before),
      has_timestamps_(start.before.is_timestamped() || start.at.is_timestamped() ||
                      start.after.is_timestamped()) {}

void ClockInterpolator::enqueue(const ClockAnchor& anchor) {
  anchors_.push_back(anchor);
  if (anchor.is_timestamped()) last_timestamped_position_ = anchor.position;
}

/// Queues the last anchors. `merger_` still holds the latest one, since it passes an anchor on only when a
/// later position comes. The timestamp beyond the end gives the last line its slope.
void ClockInterpolator::finish(const ClockBoundary& end) {
  enqueue(merger_.current());
  if (end.at.position != merger_.current().position) enqueue(end.at);
  if (end.after.is_timestamped()) enqueue(end.after);
}

void ClockInterpolator::drop_passed_anchors() {
  anchors_.erase(anchors_.begin(), anchors_.begin() + static_cast<ptrdiff_t>(next_anchor_));
  next_anchor_ = 0;
}

/// Returns an empty anchor if no timestamp lies ahead.
ClockAnchor ClockInterpolator::next_timestamped_anchor() const {
  const auto ahead = std::span(anchors_).subspan(next_anchor_);
  const auto found = std::ranges::find_if(ahead, &ClockAnchor::is_timestamped);
  return found == ahead.end() ? ClockAnchor{} : *found;
}

/// Moves past one anchor, and notes the clock there. `work` is the clock less all pauses so far.
void ClockInterpolator::pass_next_anchor() {
  if (!has_line_) {
    line_ = line_between(before_start_, next_timestamped_anchor());
    has_line_ = true;
  }
  const ClockAnchor& anchor = anchors_[next_anchor_];
  ++next_anchor_;

  // The thread arrives at the anchor on the old line, and departs from the anchor, after any pause, on the
  // new line.
  const double arrived = line_.time_at(anchor.position, anchor.earlier_pauses);
  if (anchor.is_timestamped()) line_ = line_between(anchor, next_timestamped_anchor());
  passed_position_ = anchor.position;
  passed_pauses_ = anchor.pauses_including_own();
  const double departed = line_.time_at(passed_position_, passed_pauses_);
  passed_reading_ = {.arrived = arrived, .departed = departed, .work = arrived - paused_time_};
  paused_time_ += departed - arrived;
}

/// Returns the line that has the usual rate and passes through one timestamp of the anchor: the timestamp
/// after the anchor's pause, or the timestamp before it.
ClockInterpolator::Line ClockInterpolator::line_through(const ClockAnchor& anchor,
                                                        bool is_after_pause) const {
  const Time timestamp = is_after_pause ? anchor.departure() : anchor.first_timestamp;
  const uint32_t pauses = is_after_pause ? anchor.pauses_including_own() : anchor.earlier_pauses;
  return {.position = static_cast<double>(anchor.position),
          // The difference is signed, so that a timestamp before the origin gives a negative time.
          .time = static_cast<double>(static_cast<int64_t>(timestamp - scale_.origin)),
          .pauses = static_cast<double>(pauses),
          .ticks_per_instruction = scale_.rate};
}

/// If only one of the anchors has a timestamp, the line extrapolates from that timestamp at the usual rate.
/// If neither has, the line is zero everywhere.
ClockInterpolator::Line ClockInterpolator::line_between(const ClockAnchor& from,
                                                        const ClockAnchor& to) const {
  // The line runs between the two timestamps that lie nearest to each other: the timestamp after the pause of
  // `from`, and the timestamp before the pause of `to`. An anchor that lacks this timestamp gives its other
  // one.
  Line start = line_through(from, /*is_after_pause=*/from.departure() != 0);
  const Line end = line_through(to, /*is_after_pause=*/to.first_timestamp == 0);
  if (!to.is_timestamped()) return from.is_timestamped() ? start : Line{};
  if (!from.is_timestamped()) return end;

  // A clock that goes backwards is taken to stand still.
  const double duration = std::max(0.0, end.time - start.time);
  const double instructions = end.position - start.position;
  const double pauses = end.pauses - start.pauses;
  start.ticks_per_instruction = duration / instructions;
  if (pauses > 0) {
    // The trace does not say how long a pause lasted. So the instructions take no longer than they usually
    // do, and the pauses share the rest of the time evenly.
    start.ticks_per_instruction = std::min(scale_.rate, start.ticks_per_instruction);
    start.ticks_per_pause = (duration - start.ticks_per_instruction * instructions) / pauses;
  }
  return start;
}

}  // namespace sightline
