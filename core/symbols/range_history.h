// Remembers a series of address ranges, each of which covers whatever lay there before, and says which of
// them showed at an address after any number of steps. AddressSpaces uses it for the code of JIT compilers,
// which reuse addresses far too often for a whole map to be built each time. For n ranges, it takes
// O(n log n) memory, and a look-up takes O(log² n) time.

#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace sightline {

class RangeHistory {
 public:
  static constexpr uint32_t kNoRange = ~uint32_t{0};

  /// The addresses from `start` up to `end`. It must not be empty.
  struct Range {
    uint64_t start = 0;
    uint64_t end = 0;
  };

  /// What shows of one range, or of a hole between ranges, until another range overlaps it.
  struct Part {
    uint64_t start = 0;
    uint64_t end = 0;
    /// The index of the range, or kNoRange for a hole.
    uint32_t range = kNoRange;
  };

  explicit RangeHistory(std::span<const Range> ranges);

  /// Returns the part that shows at `address` after the first `steps` ranges have been applied.
  const Part& part_at(uint64_t address, size_t steps) const;

 private:
  void divide_into_parts(std::span<const Range> ranges);
  void build_tree();
  size_t leaf_of(uint64_t address) const;

  /// The parts in the order in which they came to be. A range adds itself, and what remains of the parts that
  /// it cuts at its two ends. So the newest part that contains an address is the one that shows there.
  std::vector<Part> parts_;
  /// The index is a number of steps, and the value is how many parts there were after them.
  std::vector<uint32_t> part_counts_;
  /// The sorted addresses at which some part begins or ends. Each begins one leaf of the tree.
  std::vector<uint64_t> bounds_;
  /// A segment tree, in which node n has the children 2n and 2n + 1. A node lists the parts, in ascending
  /// order, that contain all of its leaves and not all of its parent's.
  std::vector<std::vector<uint32_t>> nodes_;
};

}  // namespace sightline
