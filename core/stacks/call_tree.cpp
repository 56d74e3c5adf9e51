// Turns a call tree into the form in which it is shown and exported. The constructor merges siblings of the
// same function into one row, and sums the instructions, or the periods of samples: `self` ran in a row's
// function itself, and `total` includes its callees. `build` then drops the rows in which nothing ran, and
// lists the rest depth first. In every list here, element 0 is the root and a parent comes before its
// children. Nothing recurses, because a tree can be more than a thousand frames deep.

#include "core/stacks/call_tree.h"

#include <algorithm>
#include <tuple>

#include "core/base/flat_map.h"

namespace sightline {

CallTreeBuilder::CallTreeBuilder(std::span<const CallTreeNode> nodes) : rows_(1) {
  // Both maps give zero for a new key. `function_numbers` holds one more than an index into `functions_`.
  FlatMap<uint32_t> function_numbers;
  FlatMap<uint32_t> row_by_parent_and_function;
  std::vector<uint32_t> row_by_node(nodes.size());
  for (size_t index = 1; index < nodes.size(); ++index) {
    const CallTreeNode& node = nodes[index];
    uint32_t& function_number = function_numbers[node.function];
    if (function_number == 0) {
      functions_.push_back(node.function);
      function_number = static_cast<uint32_t>(functions_.size());
    }
    const uint32_t parent = row_by_node[node.parent];
    uint32_t& row = row_by_parent_and_function[pair_key(parent, node.function)];
    if (row == 0) {
      row = static_cast<uint32_t>(rows_.size());
      // A row counts as inferred until one of its nodes shows the function being entered.
      rows_.push_back({.parent = parent,
                       .function = function_number - 1,
                       .inferred = 1,
                       .first_node = static_cast<uint32_t>(index)});
    }
    rows_[row].self += node.self;
    rows_[row].total += node.self;
    rows_[row].calls += node.calls;
    if (node.seen) rows_[row].inferred = 0;
    row_by_node[index] = row;
  }
  // Going backwards completes each row's total before it is added to the parent's total.
  for (size_t row = rows_.size() - 1; row > 0; --row) rows_[rows_[row].parent].total += rows_[row].total;
}

/// For each of `functions_`, `ranks` has the place of its name in sorted order. Siblings are sorted by rank.
std::vector<CallTreeRow> CallTreeBuilder::build(std::span<const uint32_t> ranks) const {
  // Count the nodes that are kept in each subtree, including the subtree's own root.
  std::vector<uint32_t> kept;
  std::vector<uint32_t> subtree_sizes(rows_.size(), 1);
  for (auto row = static_cast<uint32_t>(rows_.size() - 1); row > 0; --row) {
    if (rows_[row].total == 0) continue;
    kept.push_back(row);
    subtree_sizes[rows_[row].parent] += subtree_sizes[row];
  }

  // In this order each node comes after its parent and after the siblings that are to precede it.
  std::ranges::sort(
      kept, {}, [&](uint32_t row) { return std::tuple(rows_[row].parent, ranks[rows_[row].function], row); });

  // Depth first, a node directly follows its parent or else the subtree of its previous sibling.
  std::vector<CallTreeRow> tree(subtree_sizes[0]);
  tree[0] = rows_[0];
  std::vector<uint32_t> tree_indexes(rows_.size());
  std::vector<uint32_t> placed_descendants(rows_.size());
  for (const uint32_t row : kept) {
    const uint32_t parent = rows_[row].parent;
    const uint32_t index = tree_indexes[parent] + 1 + placed_descendants[parent];
    placed_descendants[parent] += subtree_sizes[row];
    tree_indexes[row] = index;
    tree[index] = rows_[row];
    tree[index].parent = tree_indexes[parent];
  }
  return tree;
}

}  // namespace sightline
