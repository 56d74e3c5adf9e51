// What a replay gives. Positions count a thread's instructions, and readings are on the request's axis.
#pragma once

#include "core/stacks/stack_rules.h"

namespace sightline {

/// A call, a pause, or one leg's part of a call.
struct CallRow {
  enum Flag : uint8_t {
    kStartSeen = 1,
    kEndSeen = 2,
    kCounted = 4,  ///< it began inside the selection
    kNested = 8,   ///< inside another call of its function
    kMissing = 16,
    kOpens = 32,
    kCloses = 64,
  };

  uint32_t segment = 0;  ///< in which it began
  FunctionId function = 0;
  uint32_t depth = 0;
  uint8_t flags = 0;
  double position = 0, end_position = 0;
  double start = 0, end = 0;
  double instructions = 0, work = 0;  ///< with its callees, and without pauses and exception handlers
  /// In a sketch, the calls that it stands for as their longest, and where they lie.
  double count = 1, from = 0, until = 0;

  bool has(uint8_t all) const { return (flags & all) == all; }

  static void columns(auto&& column) {
    column("segment", &CallRow::segment);
    column("function", &CallRow::function);
    column("depth", &CallRow::depth);
    column("flags", &CallRow::flags);
    column("position", &CallRow::position);
    column("endPosition", &CallRow::end_position);
    column("start", &CallRow::start);
    column("end", &CallRow::end);
    column("instructions", &CallRow::instructions);
    column("work", &CallRow::work);
    column("count", &CallRow::count);
    column("from", &CallRow::from);
    column("until", &CallRow::until);
  }
};

/// Node 0 is the root. Parents come first.
struct TimedNode {
  uint32_t parent = 0;
  FunctionId function = 0;
  double instructions = 0, work = 0, paused = 0, calls = 0;
  /// Of the calls that are counted, seen whole, not nested, and lie in one leg.
  double whole_calls = 0, whole_work = 0;

  static void columns(auto&& column) {
    column("parent", &TimedNode::parent);
    column("function", &TimedNode::function);
    column("instructions", &TimedNode::instructions);
    column("work", &TimedNode::work);
    column("paused", &TimedNode::paused);
    column("calls", &TimedNode::calls);
    column("wholeCalls", &TimedNode::whole_calls);
    column("wholeWork", &TimedNode::whole_work);
  }
};

/// Instructions that ran one after the other, in one frame.
struct Stretch {
  double position = 0;
  uint32_t instructions = 0, size = 0;
  uint64_t address = 0, offset = 0;  ///< at run time, and in the image's file
  ImageId image = 0;
  uint32_t depth = 0;
  Pause pause = Pause::kNone;  ///< before it
  double arrived = 0, start = 0, end = 0;

  static void columns(auto&& column) {
    column("position", &Stretch::position);
    column("instructions", &Stretch::instructions);
    column("size", &Stretch::size);
    column("address", &Stretch::address);
    column("offset", &Stretch::offset);
    column("image", &Stretch::image);
    column("depth", &Stretch::depth);
    column("pause", &Stretch::pause);
    column("arrived", &Stretch::arrived);
    column("start", &Stretch::start);
    column("end", &Stretch::end);
  }
};

}  // namespace sightline
