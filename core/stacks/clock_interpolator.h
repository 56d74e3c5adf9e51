// From a thread's positions, which count its instructions, to a clock: timestamps or cycle counts.
#pragma once

#include <array>
#include <cmath>
#include <utility>
#include <vector>

#include "core/base/clock.h"
#include "core/stacks/stack_rules.h"

namespace sightline {

/// The order is that of AXES in web/engine. The first two have stamps.
enum class Axis : uint8_t { kTime, kCycles, kInstructions };
constexpr size_t kStampedAxes = 2;
/// The stamp of a thread's start on the axis of cycles.
constexpr Time kFirstCycle = 1;

/// All that happened between two instructions. A stamp is never zero.
struct ClockAnchor {
  uint64_t position = 0;
  Time first = 0;       ///< the first stamp, unless a pause came before it
  Time last = 0;        ///< the last stamp
  uint32_t pauses = 0;  ///< how many knots before this one have a pause
  Pause pause = Pause::kNone;
  bool resumed = false;  ///< whether a stamp followed the pause
  bool bridged = false;  ///< whether the stamps before it have been dropped, and are in a Rate already

  bool is_stamped() const { return first != 0 || resumed; }
  uint32_t pauses_through() const { return pauses + (pause == Pause::kNone ? 0 : 1); }
  /// When the next instruction began, or zero. A stall without a pause is part of that instruction.
  Time left() const { return pause == Pause::kNone ? first : resumed ? last : 0; }

  void merge(const ClockAnchor& later) {
    if (pause == Pause::kNone && first == 0) first = later.first;
    resumed |= later.resumed || (pause != Pause::kNone && later.last != 0);
    if (later.last != 0) last = later.last;
    pause = std::max(pause, later.pause);
  }
};

/// How fast instructions run between stamps that have no pause between them.
struct Rate {
  uint64_t ticks = 0, instructions = 0;

  void add(const ClockAnchor& from, const ClockAnchor& to) {
    if (to.bridged || from.left() == 0 || to.first < from.left() || to.pauses != from.pauses_through())
      return;
    ticks += to.first - from.left();
    instructions += to.position - from.position;
  }

  /// Without evidence, an instruction takes one tick.
  double per_instruction() const {
    return instructions == 0 ? 1 : static_cast<double>(ticks) / static_cast<double>(instructions);
  }
};

/// Merges the stamps and pauses at each position into one knot, and numbers the pauses.
class ClockAnchorMerger {
 public:
  ClockAnchorMerger() = default;
  explicit ClockAnchorMerger(const ClockAnchor& open) : open_(open) {}

  const ClockAnchor& open() const { return open_; }

  /// `knot.pauses` counts those that were dropped since the knot before. `on_final` gets each complete knot.
  void add(const ClockAnchor& anchor, auto&& on_final) {
    if (anchor.position == open_.position) return open_.merge(anchor);
    on_final(open_);
    const uint32_t pauses = open_.pauses_through() + anchor.pauses;
    open_ = anchor;
    open_.pauses = pauses;
  }

 private:
  ClockAnchor open_;
};

/// Keeps of one stay's knots those that the stays around it need: the ones at its ends, and the nearest
/// stamps.
class ClockAnchorRecorder {
 public:
  void add(const ClockAnchor& anchor) {
    merger_.add(anchor, [&](const ClockAnchor& done) { keep(done); });
  }

  /// The knots are as ClockAnchorMerger takes them. It is then ready for the next stay.
  std::vector<ClockAnchor> finish(uint64_t position, Rate& rate);

 private:
  void keep(const ClockAnchor& anchor) {
    if (anchor.position != 0 && !anchor.is_stamped()) return;
    if (kept_.size() < 2) return kept_.push_back(anchor);
    rate_.add(kept_.back(), anchor);
    kept_.resize(3);
    kept_.back() = anchor;
    kept_.back().bridged = true;
  }

  ClockAnchorMerger merger_;
  std::vector<ClockAnchor> kept_;
  Rate rate_;
};

/// A knot, with the nearest stamped ones on either side. Where there is none, that one is not stamped.
struct Boundary {
  ClockAnchor before, at, after;
};

struct Scale {
  Axis axis = Axis::kInstructions;
  Time origin = 0;  ///< readings count from here, and so fit a double
  double rate = 1;
};

/// The clock between two instructions. Readings are whole ticks.
struct Reading {
  double arrived = 0, left = 0;  ///< they differ across a pause
  double work = 0;               ///< a clock that stands still in pauses
};

/// Reads the clock at ascending positions between two boundaries.
///
/// Instructions share the time between two stamps evenly. If pauses lie between them too, instructions get no
/// more than their usual rate, and the pauses share the rest.
class ClockInterpolator {
 public:
  ClockInterpolator(const Scale& scale, const Boundary& start);

  /// For what lies strictly between the boundaries.
  void add(const ClockAnchor& anchor) {
    merger_.add(anchor, [&](const ClockAnchor& done) { push(done); });
  }
  void finish(const Boundary& end);

  /// Positions below this can be read before `finish`.
  uint64_t known_until() const { return is_dated_ ? stamped_until_ : ~uint64_t{0}; }
  /// Whether the thread has any stamp. If not, all readings are zero.
  bool is_dated() const { return is_dated_ || scale_.axis == Axis::kInstructions; }

  Reading at(uint64_t position) {
    if (scale_.axis == Axis::kInstructions) {
      const auto count = static_cast<double>(position);
      return {count, count, count};
    }
    while (next_ < anchors_.size() && anchors_[next_].position <= position) pass();
    if (position == passed_) return reading_;
    const double now = run_.at(position, pauses_);
    return {now, now, now - paused_};
  }

  void drop_passed();

 private:
  /// From one stamp to the next.
  struct Run {
    double position = 0, time = 0, pauses = 0;
    double rate = 0, pause_length = 0;

    double at(uint64_t here, uint32_t pauses_passed) const {
      return time + std::nearbyint(rate * (static_cast<double>(here) - position) +
                                   pause_length * (pauses_passed - pauses));
    }
  };

  void push(const ClockAnchor& anchor);
  void pass();
  Run run_between(const ClockAnchor& from, const ClockAnchor& to) const;
  ClockAnchor next_stamped() const;

  Scale scale_;
  ClockAnchorMerger merger_;
  ClockAnchor before_;
  bool is_dated_;
  std::vector<ClockAnchor> anchors_;
  size_t next_ = 0;
  uint64_t stamped_until_ = 0;

  bool has_run_ = false;
  Run run_;
  uint64_t passed_ = ~uint64_t{0};
  uint32_t pauses_ = 0;
  double paused_ = 0;
  Reading reading_;
};

}  // namespace sightline
