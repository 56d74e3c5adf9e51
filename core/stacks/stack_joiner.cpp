// Builds each thread's whole call stack, and one call tree, from what the workers recorded. A worker decodes
// a thread slice (one thread's run on one CPU) without knowing the stack on which the slice began. So it
// records sections, which are small call trees. Each section is opened by a transfer of control, such as a
// return, whose effect depends on the unknown stack. Here that effect, a `Move` of pops and pushes, is
// applied to the real stack, and the section's tree is attached at the top. A slice's last transfer is
// carried over: it takes effect when the thread's next slice begins.
//
// `nodes_` is a forest with a tree for each stack that a thread has started. A thread starts a new stack when
// the trace no longer matches its old stack, such as after a gap. `children_` holds one more than the index
// of a node, by parent and frame. `replay_index_` is told the stack of each slice, so that the slice can
// later be decoded again alone. Counted means selected by the query's filter.

#include "core/stacks/stack_joiner.h"

#include "core/base/records.h"
#include "core/stacks/stack_rules.h"

namespace sightline {

using stack_record::Node;
using stack_record::Section;

void StackJoiner::add(const JoinedSlice& slice, ByteView& records) {
  Thread& thread = threads_[slice.tid];
  const auto header = take_record<stack_record::Header>(records);
  // Another address space means an exec, or another thread with the same ID. A stack is also dropped when it
  // has grown far too deep through calls that no return matches.
  const bool drops_stack =
      header.section_count != 0 && (slice.space != thread.space || thread.frames.size() > kRunawayDepth);
  replay_index_.begin_slice(slice.tid, slice.piece, header,
                            {.frames = thread.frames,
                             .unchanged_depth = thread.unchanged_depth,
                             .carried_transfer = thread.carried_transfer,
                             .is_dropped = drops_stack});
  // `pop` lowers this, so at the thread's next slice it is the number of outer frames that were never popped.
  // The replay index shares those frames between the stacks that it stores.
  thread.unchanged_depth = thread.frames.size();
  if (drops_stack) {
    pop(thread, thread.frames.size());
    thread.space = slice.space;
  }

  for (uint32_t index = 0; index < header.section_count; ++index) {
    const auto section = take_record<Section>(records);
    apply_opening_transfer(thread, section, slice.is_counted && section.is_counted);
    attach_section(thread, section, slice.is_counted, records);
  }
  replay_index_.end_slice(header, static_cast<uint64_t>(slice.executed), records);
  thread.carried_transfer = resolve_carried(header.closing_transfer, thread.carried_transfer);
}

/// Applies the transfer whose effect the worker could not know. Afterwards the section's first frame is on
/// top.
void StackJoiner::apply_opening_transfer(Thread& thread, const Section& section, bool is_counted) {
  const Transfer transfer = resolve_carried(section.opening_transfer, thread.carried_transfer);
  const Move move = plan_move_on_whole_stack(transfer, section.target, thread.frames);
  pop(thread, move.pops);
  if (move.push == Move::kNothing) return;

  if (move.push == Move::kNewStack) {
    thread.root = add_root();
    thread.revealed_callers = 0;
    replay_index_.begin_new_stack();
  } else if (move.push == Move::kCaller) {
    reveal_caller(thread, section.target.frame);
  }
  if (move.exception != kNoFrame) push(thread, move.exception, /*is_entry_seen=*/true, is_counted);
  push(thread, section.target.frame, move.push == Move::kSeen, is_counted);
}

/// Handles a return to a function that was entered before the trace began. That makes `frame` the caller of
/// all that has run on the thread's current stack: the old root becomes the node of `frame`, under a new
/// root.
void StackJoiner::reveal_caller(Thread& thread, Frame frame) {
  ++thread.revealed_callers;
  // Each revealed caller makes the whole tree one level deeper, so their number is limited. Beyond the limit,
  // `frame` is pushed under the old root, and does not become the caller of what ran before.
  if (thread.revealed_callers >= kMaxDepth) return;
  const uint32_t caller = thread.root;
  thread.root = add_root();
  nodes_[caller] = {.parent = thread.root, .frame = frame};
  children_[pair_key(thread.root, frame)] = caller + 1;
  replay_index_.reveal_caller(frame);
}

/// `is_entry_seen` says that the trace shows the function being entered, and only then is a call counted. A
/// frame beyond `kMaxDepth` is still put on the stack, but shares the node of its ancestor at that depth.
void StackJoiner::push(Thread& thread, Frame frame, bool is_entry_seen, bool is_counted) {
  const uint32_t node = find_or_add_child(thread.top_node(), frame, thread.nodes.size());
  if (thread.nodes.size() < kMaxDepth) {
    nodes_[node].calls += is_entry_seen && is_counted ? 1 : 0;
    nodes_[node].is_entry_seen |= is_entry_seen;
  }
  thread.frames.push_back(frame);
  thread.nodes.push_back(node);
}

/// Reads the section's nodes from the front of `records`, adds them to the thread's tree, and leaves the
/// thread's stack as it is at the end of the section.
void StackJoiner::attach_section(Thread& thread, const Section& section, bool is_counted, ByteView& records) {
  /// Where one of the section's nodes has ended up.
  struct Attached {
    uint32_t parent_in_section;
    Frame frame;
    uint32_t node;
    /// The number of frames on the stack, with this one.
    size_t depth;
  };

  // The section's own nodes include the frame in which it begins, so that frame is popped first. The
  // section's root stands for that frame's caller, which is then on top of the stack. The caller has a node
  // already, so the root's record is skipped.
  pop(thread, 1);
  take_record<Node>(records);
  std::vector<Attached> attached;
  attached.reserve(section.node_count);
  attached.push_back({/*parent_in_section=*/0, kNoFrame, thread.top_node(), thread.nodes.size()});

  for (uint32_t index = 1; index < section.node_count; ++index) {
    const auto recorded = take_record<Node>(records);
    const Attached parent = attached.at(recorded.parent);
    const uint32_t child = find_or_add_child(parent.node, recorded.frame, parent.depth);
    attached.push_back({recorded.parent, recorded.frame, child, parent.depth + 1});
    Node& node = nodes_[child];
    if (is_counted) node.instructions += recorded.instructions;
    // An ancestor that stands in for deeper frames takes their instructions, but not their calls.
    if (parent.depth >= kMaxDepth) continue;
    if (is_counted) node.calls += recorded.calls;
    node.is_entry_seen |= recorded.is_entry_seen;
  }

  // The path from the node that was running last up to the section's root becomes the top of the stack.
  const size_t final_depth = attached.at(section.top_node).depth;
  thread.frames.resize(final_depth);
  thread.nodes.resize(final_depth);
  uint32_t index = section.top_node;
  while (index != stack_record::kCallerNode) {
    const Attached& running = attached[index];
    thread.frames[running.depth - 1] = running.frame;
    thread.nodes[running.depth - 1] = running.node;
    index = running.parent_in_section;
  }
}

void StackJoiner::pop(Thread& thread, size_t count) {
  thread.frames.resize(thread.frames.size() - count);
  thread.nodes.resize(thread.frames.size());
  thread.unchanged_depth = std::min(thread.unchanged_depth, thread.frames.size());
}

uint32_t StackJoiner::add_root() {
  nodes_.emplace_back();
  return static_cast<uint32_t>(nodes_.size() - 1);
}

/// `depth` is the number of frames below `frame`. From `kMaxDepth` on, this returns the parent itself.
uint32_t StackJoiner::find_or_add_child(uint32_t parent, Frame frame, size_t depth) {
  if (depth >= kMaxDepth) {
    reached_max_depth_ = true;
    return parent;
  }
  uint32_t& index_plus_one = children_[pair_key(parent, frame)];
  if (index_plus_one == 0) {
    nodes_.push_back({.parent = parent, .frame = frame});
    index_plus_one = static_cast<uint32_t>(nodes_.size());
  }
  return index_plus_one - 1;
}

/// Merges the forest into one tree, in which all roots become node 0 and equal call paths become one node.
std::vector<CallTreeNode> StackJoiner::tree() const {
  std::vector<CallTreeNode> tree(1);
  FlatMap<uint32_t> tree_children;
  // This maps each node of the forest to its node in `tree`. It is zero for roots and for unmerged nodes.
  std::vector<uint32_t> merged_into(nodes_.size());

  const auto merge_into_tree = [&](uint32_t index) {
    const Node& node = nodes_[index];
    const uint32_t parent = merged_into[node.parent];
    uint32_t& child = tree_children[pair_key(parent, node.frame)];
    if (child == 0) {
      child = static_cast<uint32_t>(tree.size());
      tree.push_back({.parent = parent, .function = function_of_frame(node.frame)});
    }
    tree[child].self += static_cast<double>(node.instructions);
    tree[child].calls += static_cast<double>(node.calls);
    tree[child].seen |= node.is_entry_seen;
    merged_into[index] = child;
  };

  // A revealed caller can be newer than its children, so a node's ancestors may have to be merged first.
  std::vector<uint32_t> unmerged_path;
  for (uint32_t first = 0; first < nodes_.size(); ++first) {
    uint32_t index = first;
    while (nodes_[index].frame != kNoFrame && merged_into[index] == 0) {
      unmerged_path.push_back(index);
      index = nodes_[index].parent;
    }
    while (!unmerged_path.empty()) {
      merge_into_tree(unmerged_path.back());
      unmerged_path.pop_back();
    }
  }
  return tree;
}

}  // namespace sightline
