// Sorts a call tree for JavaScript, which alone knows the names of the functions that it is sorted by. The
// trees of instruction trace and of ordinary samples both pass through here.

#pragma once

#include "core/stacks/call_tree.h"
#include "wasm/tables.h"

namespace sightline::wasm {

/// A JavaScript function that is given the IDs of a tree's functions, and returns the place of each function
/// in the order of their names.
using RankFunctions = Input<TypeScript<"(functions: Uint32Array) => ArrayLike<number>">>;

inline std::vector<CallTreeRow> sorted_call_tree(std::span<const CallTreeNode> nodes,
                                                 const RankFunctions& rank_functions) {
  const CallTreeBuilder builder(nodes);
  const auto functions = to_js(builder.functions());
  return builder.build(Conversion<std::vector<uint32_t>>::read(rank_functions(functions)));
}

}  // namespace sightline::wasm
