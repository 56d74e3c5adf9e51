// Puts a call tree into the form in which it is shown and exported: depth first, with children in the order
// of their names, with totals, and without the subtrees in which nothing ran. `columns` lists the fields that
// TypeScript receives.

#pragma once

#include <span>
#include <vector>

#include "core/symbols/images.h"

namespace sightline {

/// A node of the unsorted input tree. Node 0 is the root, and a parent comes before its children.
struct CallTreeNode {
  uint32_t parent = 0;
  FunctionId function = 0;
  /// The instructions that ran in the function itself, or the periods of the samples there.
  double self = 0;
  double calls = 0;
  /// Whether the trace shows the function being entered.
  bool seen = false;
};

/// A node of the finished tree. Row 0 is the root, and has no function.
struct CallTreeRow {
  uint32_t parent = 0;
  /// An index into `CallTreeBuilder::functions`.
  uint32_t function = 0;
  /// The instructions or periods in the function itself, and in the function and its callees together.
  double self = 0, total = 0;
  double calls = 0;
  /// This is 1 if the trace never shows the function being entered from this parent, as when it was already
  /// running when the trace began.
  uint8_t inferred = 0;
  /// The index of the first input node that was merged into this row.
  uint32_t first_node = 0;

  static void columns(auto&& column) {
    column("parent", &CallTreeRow::parent);
    column("function", &CallTreeRow::function);
    column("self", &CallTreeRow::self);
    column("total", &CallTreeRow::total);
    column("calls", &CallTreeRow::calls);
    column("inferred", &CallTreeRow::inferred);
  }
};

/// Only the TypeScript side knows the names of functions. So TypeScript looks up the IDs that `functions`
/// returns, and passes the order of their names to `build`.
class CallTreeBuilder {
 public:
  /// Siblings that have the same function are merged.
  explicit CallTreeBuilder(std::span<const CallTreeNode> nodes);

  /// Returns each function of the given nodes once, in the order of their first appearance.
  const std::vector<FunctionId>& functions() const { return functions_; }

  /// For each of `functions`, `ranks` has the place of its name in sorted order. Siblings are sorted by rank.
  /// Siblings of equal rank stay in the order of their first appearance.
  std::vector<CallTreeRow> build(std::span<const uint32_t> ranks) const;

 private:
  std::vector<FunctionId> functions_;
  /// The merged nodes, in the order of their first appearance.
  std::vector<CallTreeRow> rows_;
};

}  // namespace sightline
