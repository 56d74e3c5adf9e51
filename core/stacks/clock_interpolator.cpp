#include "core/stacks/clock_interpolator.h"

#include <utility>

namespace sightline {

std::vector<ClockAnchor> ClockAnchorRecorder::finish(uint64_t position, Rate& rate) {
  add({position});
  kept_.push_back(merger_.open());
  std::vector<ClockAnchor> anchors;
  uint32_t pauses = 0;
  for (ClockAnchor anchor : kept_) {
    const uint32_t dropped = anchor.pauses - std::exchange(pauses, anchor.pauses_through());
    anchor.pauses = dropped;
    if (anchor.last != 0 || anchor.pause != Pause::kNone || dropped != 0) anchors.push_back(anchor);
  }
  rate = std::exchange(rate_, {});
  kept_.clear();
  merger_ = {};
  return anchors;
}

ClockInterpolator::ClockInterpolator(const Scale& scale, const Boundary& start)
    : scale_(scale),
      merger_(start.at),
      before_(start.before),
      is_dated_(start.before.is_stamped() || start.at.is_stamped() || start.after.is_stamped()) {}

void ClockInterpolator::push(const ClockAnchor& anchor) {
  anchors_.push_back(anchor);
  if (anchor.is_stamped()) stamped_until_ = anchor.position;
}

void ClockInterpolator::finish(const Boundary& end) {
  push(merger_.open());
  if (end.at.position != merger_.open().position) push(end.at);
  if (end.after.is_stamped()) push(end.after);
}

void ClockInterpolator::drop_passed() {
  anchors_.erase(anchors_.begin(), anchors_.begin() + static_cast<ptrdiff_t>(std::exchange(next_, 0)));
}

ClockAnchor ClockInterpolator::next_stamped() const {
  const auto rest = std::span(anchors_).subspan(next_);
  const auto found = std::ranges::find_if(rest, &ClockAnchor::is_stamped);
  return found == rest.end() ? ClockAnchor{} : *found;
}

void ClockInterpolator::pass() {
  if (!std::exchange(has_run_, true)) run_ = run_between(before_, next_stamped());
  const ClockAnchor& anchor = anchors_[next_++];
  const double arrived = run_.at(anchor.position, anchor.pauses);
  if (anchor.is_stamped()) run_ = run_between(anchor, next_stamped());
  passed_ = anchor.position;
  pauses_ = anchor.pauses_through();
  reading_ = {arrived, run_.at(passed_, pauses_), arrived - paused_};
  paused_ += reading_.left - arrived;
}

ClockInterpolator::Run ClockInterpolator::run_between(const ClockAnchor& from, const ClockAnchor& to) const {
  const auto reading = [&](Time time) {
    return static_cast<double>(static_cast<int64_t>(time - scale_.origin));
  };
  const auto end_at = [&](const ClockAnchor& anchor, bool is_after_pause) {
    return Run{static_cast<double>(anchor.position), reading(is_after_pause ? anchor.left() : anchor.first),
               static_cast<double>(is_after_pause ? anchor.pauses_through() : anchor.pauses), scale_.rate};
  };
  Run start = end_at(from, from.left() != 0);
  const Run end = end_at(to, to.first == 0);
  if (!to.is_stamped()) return from.is_stamped() ? start : Run{};
  if (!from.is_stamped()) return end;

  const double length = std::max(0.0, end.time - start.time);
  const double instructions = end.position - start.position;
  const double pauses = end.pauses - start.pauses;
  start.rate = pauses > 0 ? std::min(scale_.rate, length / instructions) : length / instructions;
  if (pauses > 0) start.pause_length = (length - start.rate * instructions) / pauses;
  return start;
}

}  // namespace sightline
