// Tests how a call tree is merged, sorted and pruned for display. An expected tree has a line
// "function self/total" for each node, indented by its depth. A "?" marks a function that the trace never
// shows being entered.

#include "core/stacks/call_tree.h"

#include <gtest/gtest.h>

#include <string>

namespace sightline::test {
namespace {

/// A function's ID is the letter that names it. Names are ranked without regard to case, so they can tie.
std::string finished_tree(const std::vector<CallTreeNode>& nodes) {
  const CallTreeBuilder builder(nodes);
  std::vector<uint32_t> ranks;
  for (const FunctionId letter : builder.functions()) ranks.push_back(std::tolower(static_cast<int>(letter)));
  const std::vector<CallTreeRow> rows = builder.build(ranks);

  std::string text;
  std::vector<size_t> depths{0};
  for (const CallTreeRow& row : std::span(rows).subspan(1)) {
    text.append(depths.at(row.parent), ' ');
    depths.push_back(depths.at(row.parent) + 1);
    text += static_cast<char>(builder.functions().at(row.function));
    text += row.inferred != 0 ? "? " : " ";
    text +=
        std::to_string(static_cast<int>(row.self)) + "/" + std::to_string(static_cast<int>(row.total)) + "\n";
  }
  return text;
}

CallTreeNode node(uint32_t parent, FunctionId function, double instructions, bool seen = true) {
  return {.parent = parent, .function = function, .self = instructions, .seen = seen};
}

TEST(CallTree, IsDepthFirstWithChildrenByRank) {
  EXPECT_EQ(finished_tree(
                {{}, node(0, 'm', 1), node(1, 'z', 2), node(1, 'b', 3), node(0, 'a', 4), node(3, 'c', 5)}),
            "a 4/4\nm 1/11\n b 3/8\n  c 5/5\n z 2/2\n");
}

TEST(CallTree, KeepsChildrenOfEqualRankInTheOrderOfTheirAppearance) {
  EXPECT_EQ(finished_tree({{}, node(0, 'a', 1), node(0, 'A', 2)}), "a 1/1\nA 2/2\n");
}

TEST(CallTree, MergesSiblingsOfOneFunctionWithTheirChildren) {
  EXPECT_EQ(finished_tree({{},
                           node(0, 'a', 1, /*seen=*/false),
                           node(0, 'a', 2),
                           node(1, 'b', 3, /*seen=*/false),
                           node(2, 'b', 4, /*seen=*/false)}),
            "a 3/10\n b? 7/7\n");
}

TEST(CallTree, DropsSubtreesInWhichNothingRan) {
  EXPECT_EQ(finished_tree({{}, node(0, 'a', 0), node(1, 'b', 0), node(0, 'c', 0), node(3, 'd', 1)}),
            "c 0/1\n d 1/1\n");
  EXPECT_EQ(finished_tree({{}}), "");
}

}  // namespace
}  // namespace sightline::test
