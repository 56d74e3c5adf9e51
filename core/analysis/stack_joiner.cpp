#include "core/analysis/stack_joiner.h"

#include <stdexcept>

namespace sightline {
namespace {

using stack_record::Anchor;
using stack_record::Mark;
using stack_record::Node;
using stack_record::Section;

template <class T>
T take(ByteView& records) {
  if (records.size() < sizeof(T)) throw std::length_error("a stack record is cut short");
  const T value = load<T>(records.data());
  records = records.subspan(sizeof(T));
  return value;
}

Transfer resolve(Transfer transfer, Transfer pending) {
  if (transfer == Transfer::kCarried) return pending;
  return transfer == Transfer::kLateCarried ? interrupted(pending) : transfer;
}

/// At an anchor, a call begins when the thread left it and ends when the thread arrived there.
Time interpolate(const std::vector<Anchor>& anchors, uint64_t position, bool is_start) {
  if (anchors.empty()) return 0;
  const auto after = std::ranges::lower_bound(anchors, position, {}, &Anchor::position);
  if (after == anchors.end()) return anchors.back().left;
  if (after->position == position && is_start) return after->left;
  if (after == anchors.begin() || after->arrived <= after[-1].left) return after->arrived;
  const Anchor& before = after[-1];
  const double share = static_cast<double>(position - before.position) /
                       static_cast<double>(after->position - before.position);
  return before.left + static_cast<Time>(share * static_cast<double>(after->arrived - before.left));
}

}  // namespace

void StackJoiner::add(const JoinedStay& stay, ByteView& records) {
  Thread& thread = threads_[stay.tid];
  const auto header = take<stack_record::Header>(records);
  if (header.sections != 0 && stay.space != thread.space) {  // an exec, or another thread with the same ID
    pop(thread, thread.frames.size(), thread.position, false);
    thread.space = stay.space;
  }
  for (uint32_t n = 0; n < header.sections; ++n) add_section(thread, stay.counted != 0, records);
  for (uint32_t n = 0; n < header.anchors; ++n) {
    auto anchor = take<Anchor>(records);
    anchor.position += thread.position;
    if (!thread.anchors.empty() && thread.anchors.back().position == anchor.position) {
      thread.anchors.back().left = anchor.left;
    } else {
      thread.anchors.push_back(anchor);
    }
  }
  thread.pending = resolve(header.closing, thread.pending);
  thread.position += static_cast<uint64_t>(stay.executed);
}

void StackJoiner::add_section(Thread& thread, bool counted, ByteView& records) {
  const auto section = take<Section>(records);
  open_section(thread, section, counted && section.counted);
  graft(thread, section, counted, records);
  for (uint32_t n = 0; n < section.marks; ++n) {
    auto mark = take<Mark>(records);
    mark.position += thread.position;
    mark.counted &= counted;
    apply(thread, mark);
  }
}

void StackJoiner::open_section(Thread& thread, const Section& section, bool counted) {
  const Frame frame = section.target.frame;
  const uint64_t position = thread.position + section.position;
  Move move{0, Move::kNewStack};
  if (!thread.frames.empty()) {
    move = plan_move(resolve(section.opening, thread.pending), section.target, thread.frames, true)
               .value_or(move);
  }
  pop(thread, move.pops, position, move.push != Move::kNewStack);
  if (move.push == Move::kNothing) return;

  if (move.push == Move::kNewStack) {
    thread.root = new_root();
    thread.inferred_callers = 0;
    thread.stack_began = position;
  } else if (move.push == Move::kCaller && ++thread.inferred_callers < kMaxDepth) {
    const uint32_t caller = std::exchange(thread.root, new_root());
    nodes_[caller] = {thread.root, frame};
    children_[pair_key(thread.root, frame)] = caller + 1;
  }
  const bool seen = move.push == Move::kSeen;
  const uint32_t node =
      child(thread.nodes.empty() ? thread.root : thread.nodes.back(), frame, thread.nodes.size());
  if (thread.nodes.size() < kMaxDepth) {
    nodes_[node].calls += seen && counted ? 1 : 0;
    nodes_[node].seen |= seen;
  }
  thread.frames.push_back(frame);
  thread.nodes.push_back(node);
  if (is_watched(frame))
    apply(thread, {move.push == Move::kCaller ? thread.stack_began : position, frame, seen, counted});
}

void StackJoiner::graft(Thread& thread, const Section& section, bool counted, ByteView& records) {
  struct Grafted {
    uint32_t parent;
    Frame frame;
    uint32_t node;
    size_t depth;
  };
  thread.frames.pop_back();  // the base frame, which the section's nodes begin with
  thread.nodes.pop_back();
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

void StackJoiner::pop(Thread& thread, size_t count, uint64_t position, bool seen) {
  for (; count != 0; --count) {
    if (is_watched(thread.frames.back())) apply(thread, {position, kNoFrame, seen});
    thread.frames.pop_back();
    thread.nodes.pop_back();
  }
}

void StackJoiner::apply(Thread& thread, const Mark& mark) {
  if (mark.frame != kNoFrame) {
    thread.open_calls.push_back(thread.calls.size());
    thread.calls.push_back({mark});
  } else if (!thread.open_calls.empty()) {
    WatchedCall& call = thread.calls[thread.open_calls.back()];
    call.end = mark.position;
    call.end_seen = mark.seen;
    thread.open_calls.pop_back();
  }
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

std::vector<Call> StackJoiner::calls() const {
  std::vector<Call> calls;
  for (const auto& [tid, thread] : threads_) {
    for (const WatchedCall& call : thread.calls) {
      if (!call.start.counted) continue;
      const uint64_t end = call.end.value_or(thread.position);
      const Time began = interpolate(thread.anchors, call.start.position, true);
      calls.push_back({.function = call.start.frame,
                       .tid = tid,
                       .instructions = static_cast<double>(end - call.start.position),
                       .start = began,
                       .end = std::max(began, interpolate(thread.anchors, end, false)),
                       .start_seen = call.start.seen,
                       .end_seen = call.end_seen});
    }
  }
  return calls;
}

}  // namespace sightline
