#pragma once

#include <map>

#include "core/base/flat_map.h"
#include "core/stacks/replay_index.h"
#include "core/symbols/address_spaces.h"

namespace sightline {

/// Whose record comes next.
struct JoinedSlice {
  int32_t tid = -1;
  SpaceId space = 0;
  double executed = 0;
  uint8_t counted = 1;  ///< zero for a stay outside the selection, which only moves the stack
  uint32_t piece = 0;

  static void columns(auto&& column) {
    column("tid", &JoinedSlice::tid);
    column("space", &JoinedSlice::space);
    column("executed", &JoinedSlice::executed);
    column("counted", &JoinedSlice::counted);
    column("piece", &JoinedSlice::piece);
  }
};

/// Node 0 is the root of all threads. Parents come first.
struct CallTreeNode {
  uint32_t parent = 0;
  FunctionId function = 0;
  double instructions = 0;
  double calls = 0;
  uint8_t seen = 0;  ///< zero for an inferred frame

  static void columns(auto&& column) {
    column("parent", &CallTreeNode::parent);
    column("function", &CallTreeNode::function);
    column("instructions", &CallTreeNode::instructions);
    column("calls", &CallTreeNode::calls);
    column("seen", &CallTreeNode::seen);
  }
};

/// Replays the stays of each thread, in order, on its whole stack.
class StackJoiner {
 public:
  /// A stack that unmatched calls have made deeper than this is dropped when its thread's next stay begins.
  static constexpr size_t kRunawayDepth = size_t{1} << 17;

  /// Takes the stay's record off the front of `records`.
  void add(const JoinedSlice& slice, ByteView& records);

  std::vector<CallTreeNode> tree() const;
  ReplayIndex& segments() { return segments_; }
  bool reached_max_depth() const { return reached_max_depth_; }

 private:
  struct Thread {
    SpaceId space = 0;
    Transfer pending = Transfer::kResume;
    /// The node above the stack. It becomes a frame when the thread returns to a caller that we never saw.
    uint32_t root = 0;
    size_t inferred_callers = 0;
    std::vector<Frame> frames;
    std::vector<uint32_t> nodes;
    size_t intact = 0;  ///< the least depth since its last stay began
  };

  void open_section(Thread& thread, const stack_record::Section& section, bool counted);
  void graft(Thread& thread, const stack_record::Section& section, bool counted, ByteView& records);
  void push(Thread& thread, Frame frame, bool seen, bool counted);
  static void pop(Thread& thread, size_t count);
  uint32_t new_root();
  uint32_t child(uint32_t parent, Frame frame, size_t depth);

  std::map<int32_t, Thread> threads_;
  std::vector<stack_record::Node> nodes_;  ///< a forest: a root has no frame
  FlatMap<uint32_t> children_;
  ReplayIndex segments_;
  bool reached_max_depth_ = false;
};

}  // namespace sightline
