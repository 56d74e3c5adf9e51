#pragma once

#include <map>

#include "core/analysis/stack_record.h"
#include "core/base/flat_map.h"
#include "core/image/address_spaces.h"

namespace sightline {

/// Whose record comes next.
struct JoinedStay {
  int32_t tid = -1;
  SpaceId space = 0;
  double executed = 0;
  uint8_t counted = 1;  ///< zero for a stay outside the selection, which only moves the stack

  static void columns(auto&& column) {
    column("tid", &JoinedStay::tid);
    column("space", &JoinedStay::space);
    column("executed", &JoinedStay::executed);
    column("counted", &JoinedStay::counted);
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

struct Call {
  FunctionId function = 0;
  int32_t tid = -1;
  double instructions = 0;
  Time start = 0, end = 0;
  uint8_t start_seen = 0, end_seen = 0;

  static void columns(auto&& column) {
    column("function", &Call::function);
    column("tid", &Call::tid);
    column("instructions", &Call::instructions);
    column("start", &Call::start);
    column("end", &Call::end);
    column("startSeen", &Call::start_seen);
    column("endSeen", &Call::end_seen);
  }
};

/// Replays the stays of each thread, in order, on its whole stack.
class StackJoiner {
 public:
  /// Deeper frames are charged to their ancestor at this depth.
  static constexpr size_t kMaxDepth = 1024;

  explicit StackJoiner(std::vector<Frame> watched) : watched_(std::move(watched)) {}

  /// Takes the stay's record off the front of `records`.
  void add(const JoinedStay& stay, ByteView& records);

  std::vector<CallTreeNode> tree() const;
  /// By thread, in the order in which they began. Those that are still running end with the trace.
  std::vector<Call> calls() const;
  bool reached_max_depth() const { return reached_max_depth_; }

 private:
  struct WatchedCall {
    stack_record::Mark start;
    std::optional<uint64_t> end;
    bool end_seen = false;
  };

  struct Thread {
    SpaceId space = 0;
    uint64_t position = 0;
    Transfer pending = Transfer::kResume;
    /// The node above the stack. It becomes a frame when the thread returns to a caller that we never saw.
    uint32_t root = 0;
    size_t inferred_callers = 0;
    uint64_t stack_began = 0;
    std::vector<Frame> frames;
    std::vector<uint32_t> nodes;
    std::vector<WatchedCall> calls;
    std::vector<size_t> open_calls;
    std::vector<stack_record::Anchor> anchors;
  };

  void add_section(Thread& thread, bool counted, ByteView& records);
  void open_section(Thread& thread, const stack_record::Section& section, bool counted);
  void graft(Thread& thread, const stack_record::Section& section, bool counted, ByteView& records);
  void pop(Thread& thread, size_t count, uint64_t position, bool seen);
  static void apply(Thread& thread, const stack_record::Mark& mark);
  uint32_t new_root();
  uint32_t child(uint32_t parent, Frame frame, size_t depth);
  bool is_watched(Frame frame) const { return std::ranges::count(watched_, frame) != 0; }

  std::vector<Frame> watched_;
  std::map<int32_t, Thread> threads_;
  std::vector<stack_record::Node> nodes_;  ///< a forest: a root has no frame
  FlatMap<uint32_t> children_;
  bool reached_max_depth_ = false;
};

}  // namespace sightline
