#pragma once

#include "core/analysis/stack_rules.h"
#include "core/base/clock.h"

/// What StackRecorder writes for one stay and StackJoiner reads: a Header, its sections, then its anchors.
/// A section is a Section, its nodes, then its marks. Positions count instructions from the stay's start.
namespace sightline::stack_record {

struct Header {
  uint32_t sections = 0;
  uint32_t anchors = 0;
  Transfer closing = Transfer::kNone;
};

/// A run that needs to know only the top frame that it begins in. It opens with a move that needs more.
struct Section {
  uint64_t position = 0;
  Target target;
  Transfer opening = Transfer::kNone;
  bool counted = false;
  uint32_t nodes = 0;
  uint32_t marks = 0;
  uint32_t top = 0;  ///< the node that is running at the end
};

/// Node 0 is the unknown caller of node 1, the frame that the section begins in. Parents come first.
struct Node {
  uint32_t parent = 0;
  Frame frame = kNoFrame;
  uint64_t instructions = 0;
  uint64_t calls = 0;
  bool seen = false;  ///< whether the trace shows it being entered
};
constexpr uint32_t kCallerNode = 0, kBaseNode = 1;

/// A watched function begins (with its frame) or ends (with kNoFrame).
struct Mark {
  uint64_t position = 0;
  Frame frame = kNoFrame;
  bool seen = false;
  bool counted = false;
};

/// The first and last timestamp at one position. They differ when the thread was off the CPU.
struct Anchor {
  uint64_t position = 0;
  Time arrived = 0, left = 0;
};

}  // namespace sightline::stack_record
