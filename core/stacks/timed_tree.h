#pragma once

#include "core/base/flat_map.h"
#include "core/stacks/call_rows.h"

namespace sightline {

/// The call tree of the legs that a piece replays, with the longest call of each node.
class TimedTree {
 public:
  uint32_t child(uint32_t parent, Frame frame) {
    if (const uint32_t* known = children_.find_at_once(pair_key(parent, frame))) return *known;
    uint32_t& number = children_[pair_key(parent, frame)];
    if (number == 0) number = add(parent, frame & ~kOpaque);
    return number;
  }

  TimedNode& operator[](uint32_t node) { return nodes_[node]; }
  bool is_nested(uint32_t node) const { return longest_[node].has(CallRow::kNested); }

  void note_whole(uint32_t node, const CallRow& call) {
    if (++nodes_[node].whole_calls == 1 || call.work > longest_[node].work) longest_[node] = call;
    nodes_[node].whole_work += call.work;
  }

  const std::vector<TimedNode>& nodes() const { return nodes_; }
  /// By node. It means something only where the node has whole calls.
  const std::vector<CallRow>& longest() const { return longest_; }

 private:
  uint32_t add(uint32_t parent, FunctionId function) {
    uint32_t outer = parent;
    while (outer != 0 && nodes_[outer].function != function) outer = nodes_[outer].parent;
    nodes_.push_back({parent, function});
    longest_.emplace_back().flags = outer == 0 ? 0 : CallRow::kNested;
    return static_cast<uint32_t>(nodes_.size() - 1);
  }

  std::vector<TimedNode> nodes_{1};
  std::vector<CallRow> longest_{1};
  FlatMap<uint32_t> children_;
};

}  // namespace sightline
