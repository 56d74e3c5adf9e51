#include "core/analysis/pace.h"

#include <utility>

namespace sightline {

std::vector<Knot> PaceRecorder::finish(uint64_t position, Rate& rate) {
  add({position});
  kept_.push_back(merger_.open());
  std::vector<Knot> knots;
  uint32_t pauses = 0;
  for (Knot knot : kept_) {
    const uint32_t dropped = knot.pauses - std::exchange(pauses, knot.pauses_through());
    knot.pauses = dropped;
    if (knot.last != 0 || knot.pause != Pause::kNone || dropped != 0) knots.push_back(knot);
  }
  rate = std::exchange(rate_, {});
  kept_.clear();
  merger_ = {};
  return knots;
}

PaceReader::PaceReader(const Scale& scale, const Boundary& start)
    : scale_(scale),
      merger_(start.at),
      before_(start.before),
      is_dated_(start.before.is_stamped() || start.at.is_stamped() || start.after.is_stamped()) {}

void PaceReader::push(const Knot& knot) {
  knots_.push_back(knot);
  if (knot.is_stamped()) stamped_until_ = knot.position;
}

void PaceReader::finish(const Boundary& end) {
  push(merger_.open());
  if (end.at.position != merger_.open().position) push(end.at);
  if (end.after.is_stamped()) push(end.after);
}

void PaceReader::drop_passed() {
  knots_.erase(knots_.begin(), knots_.begin() + static_cast<ptrdiff_t>(std::exchange(next_, 0)));
}

Knot PaceReader::next_stamped() const {
  const auto rest = std::span(knots_).subspan(next_);
  const auto found = std::ranges::find_if(rest, &Knot::is_stamped);
  return found == rest.end() ? Knot{} : *found;
}

void PaceReader::pass() {
  if (!std::exchange(has_run_, true)) run_ = run_between(before_, next_stamped());
  const Knot& knot = knots_[next_++];
  const double arrived = run_.at(knot.position, knot.pauses);
  if (knot.is_stamped()) run_ = run_between(knot, next_stamped());
  passed_ = knot.position;
  pauses_ = knot.pauses_through();
  reading_ = {arrived, run_.at(passed_, pauses_), arrived - paused_};
  paused_ += reading_.left - arrived;
}

PaceReader::Run PaceReader::run_between(const Knot& from, const Knot& to) const {
  const auto reading = [&](Time time) {
    return static_cast<double>(static_cast<int64_t>(time - scale_.origin));
  };
  const auto end_at = [&](const Knot& knot, bool is_after_pause) {
    return Run{static_cast<double>(knot.position), reading(is_after_pause ? knot.left() : knot.first),
               static_cast<double>(is_after_pause ? knot.pauses_through() : knot.pauses), scale_.rate};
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
