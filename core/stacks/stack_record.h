#pragma once

#include "core/stacks/replay_segment.h"

/// What SliceFollower writes for one stay and StackJoiner reads: a Header, its sections, then its knots.
/// A section is a Section and then its nodes.
namespace sightline::stack_record {

struct Header {
  SliceLocation place;
  uint32_t sections = 0;
  std::array<uint32_t, kStampedAxes> anchors{};
  std::array<Rate, kStampedAxes> rates{};
  uint64_t cycles = 0;
  Transfer closing = Transfer::kNone;
  bool is_cut = false;
};

/// A run that needs to know only the top frame that it begins in. It opens with a move that needs more.
struct Section {
  Target target;
  Transfer opening = Transfer::kNone;
  bool counted = false;
  uint32_t nodes = 0;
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

}  // namespace sightline::stack_record
