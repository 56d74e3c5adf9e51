#include "core/stacks/stack_joiner.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {

using stack_record::Node;
using stack_record::Section;

void StackJoiner::add(const JoinedSlice& slice, ByteView& records) {
  Thread& thread = threads_[slice.tid];
  const auto header = take<stack_record::Header>(records);
  // Another address space means an exec, or another thread with the same ID.
  const bool drops =
      header.sections != 0 && (slice.space != thread.space || thread.frames.size() > kRunawayDepth);
  segments_.begin_slice(
      slice.tid, slice.piece, header,
      {thread.frames, std::exchange(thread.intact, thread.frames.size()), thread.pending, drops});
  if (drops) {
    pop(thread, thread.frames.size());
    thread.space = slice.space;
  }
  for (uint32_t n = 0; n < header.sections; ++n) {
    const auto section = take<Section>(records);
    open_section(thread, section, slice.counted != 0 && section.counted);
    graft(thread, section, slice.counted != 0, records);
  }
  segments_.end_slice(header, static_cast<uint64_t>(slice.executed), records);
  thread.pending = resolve(header.closing, thread.pending);
}

void StackJoiner::open_section(Thread& thread, const Section& section, bool counted) {
  const Frame frame = section.target.frame;
  const Move move = plan_whole_move(resolve(section.opening, thread.pending), section.target, thread.frames);
  pop(thread, move.pops);
  if (move.push == Move::kNothing) return;

  if (move.push == Move::kNewStack) {
    thread.root = new_root();
    thread.inferred_callers = 0;
    segments_.lose_stack();
  } else if (move.push == Move::kCaller && ++thread.inferred_callers < kMaxDepth) {
    const uint32_t caller = std::exchange(thread.root, new_root());
    nodes_[caller] = {thread.root, frame};
    children_[pair_key(thread.root, frame)] = caller + 1;
    segments_.reveal_caller(frame);
  }
  if (move.exception != kNoFrame) push(thread, move.exception, true, counted);
  push(thread, frame, move.push == Move::kSeen, counted);
}

void StackJoiner::push(Thread& thread, Frame frame, bool seen, bool counted) {
  const uint32_t node =
      child(thread.nodes.empty() ? thread.root : thread.nodes.back(), frame, thread.nodes.size());
  if (thread.nodes.size() < kMaxDepth) {
    nodes_[node].calls += seen && counted ? 1 : 0;
    nodes_[node].seen |= seen;
  }
  thread.frames.push_back(frame);
  thread.nodes.push_back(node);
}

void StackJoiner::graft(Thread& thread, const Section& section, bool counted, ByteView& records) {
  struct Grafted {
    uint32_t parent;
    Frame frame;
    uint32_t node;
    size_t depth;
  };
  pop(thread, 1);  // the base frame, which the section's nodes begin with
  take<Node>(records);
  std::vector<Grafted> grafted{
      {0, kNoFrame, thread.nodes.empty() ? thread.root : thread.nodes.back(), thread.nodes.size()}};
  grafted.reserve(section.nodes);
  for (uint32_t n = 1; n < section.nodes; ++n) {
    const auto local = take<Node>(records);
    const Grafted parent = grafted.at(local.parent);
    grafted.push_back(
        {local.parent, local.frame, child(parent.node, local.frame, parent.depth), parent.depth + 1});
    Node& node = nodes_[grafted.back().node];
    if (counted) node.instructions += local.instructions;
    if (parent.depth >= kMaxDepth) continue;
    if (counted) node.calls += local.calls;
    node.seen |= local.seen;
  }

  const size_t depth = grafted.at(section.top).depth;
  thread.frames.resize(depth);
  thread.nodes.resize(depth);
  for (uint32_t at = section.top; at != stack_record::kCallerNode; at = grafted[at].parent) {
    thread.frames[grafted[at].depth - 1] = grafted[at].frame;
    thread.nodes[grafted[at].depth - 1] = grafted[at].node;
  }
}

void StackJoiner::pop(Thread& thread, size_t count) {
  thread.frames.resize(thread.frames.size() - count);
  thread.nodes.resize(thread.frames.size());
  thread.intact = std::min(thread.intact, thread.frames.size());
}

uint32_t StackJoiner::new_root() {
  nodes_.emplace_back();
  return static_cast<uint32_t>(nodes_.size() - 1);
}

uint32_t StackJoiner::child(uint32_t parent, Frame frame, size_t depth) {
  if (depth >= kMaxDepth) {
    reached_max_depth_ = true;
    return parent;
  }
  uint32_t& number = children_[pair_key(parent, frame)];
  if (number == 0) {
    nodes_.push_back({parent, frame});
    number = static_cast<uint32_t>(nodes_.size());
  }
  return number - 1;
}

std::vector<CallTreeNode> StackJoiner::tree() const {
  constexpr uint32_t kUnplaced = ~uint32_t{0};
  std::vector<CallTreeNode> tree(1);
  FlatMap<uint32_t> children;
  std::vector<uint32_t> places(nodes_.size(), kUnplaced);
  std::vector<uint32_t> path;
  for (uint32_t leaf = 0; leaf < nodes_.size(); ++leaf) {
    // An inferred caller is newer than its children, so a parent may not have been placed yet.
    uint32_t at = leaf;
    for (; nodes_[at].frame != kNoFrame && places[at] == kUnplaced; at = nodes_[at].parent)
      path.push_back(at);
    for (uint32_t parent = nodes_[at].frame == kNoFrame ? 0 : places[at]; !path.empty(); path.pop_back()) {
      const Node& node = nodes_[path.back()];
      uint32_t& place = children[pair_key(parent, node.frame)];
      if (place == 0) {
        place = static_cast<uint32_t>(tree.size());
        tree.push_back({parent, node.frame & ~kOpaque});
      }
      tree[place].instructions += static_cast<double>(node.instructions);
      tree[place].calls += static_cast<double>(node.calls);
      if (node.seen) tree[place].seen = 1;
      parent = places[path.back()] = place;
    }
  }
  return tree;
}

}  // namespace sightline
