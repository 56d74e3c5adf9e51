// A leg is a run of stays that follow each other both on their CPU, within one span, and in their thread.
// With its entry, a worker can replay a leg alone, on the whole stack and with the right clock.
#pragma once

#include "core/stacks/clock_interpolator.h"

namespace sightline {

/// Where a stay lies in its piece. `number` counts the stays of its CPU in its span.
struct SliceLocation {
  uint32_t span = 0;
  int32_t cpu = 0;
  uint32_t number = 0;

  auto operator<=>(const SliceLocation&) const = default;
};

/// Its stacks follow it, each a count and then frames, outermost first: the stack that it begins on, and
/// then, for each time that it loses track, the callers that later returns reveal.
struct ReplayEntry {
  uint32_t segment = 0;
  SliceLocation place;
  uint32_t slices = 0;
  int32_t tid = -1;
  uint64_t position = 0, executed = 0;
  uint64_t cycles = 0;  ///< the thread's, before it
  Transfer pending = Transfer::kResume;
  bool drops_stack = false;  ///< after an exec, or at runaway depth
  Pause pause = Pause::kNone;
  uint32_t stacks = 0;
  uint32_t unrevealed = 0;  ///< how many frames of the first stack no return has reached yet
  Boundary start, end;
};

struct ReplaySegmentRow {
  int32_t tid = -1, cpu = -1;
  uint32_t piece = 0;
  uint32_t span = 0, slice = 0;  ///< of its SliceLocation
  double position = 0, executed = 0;
  double from = 0, until = 0;  ///< with the pause before it
  uint8_t dated = 0;

  static void columns(auto&& column) {
    column("tid", &ReplaySegmentRow::tid);
    column("cpu", &ReplaySegmentRow::cpu);
    column("piece", &ReplaySegmentRow::piece);
    column("span", &ReplaySegmentRow::span);
    column("slice", &ReplaySegmentRow::slice);
    column("position", &ReplaySegmentRow::position);
    column("executed", &ReplaySegmentRow::executed);
    column("from", &ReplaySegmentRow::from);
    column("until", &ReplaySegmentRow::until);
    column("dated", &ReplaySegmentRow::dated);
  }
};

}  // namespace sightline
