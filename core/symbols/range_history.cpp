// Says which of a series of overlapping address ranges showed at an address after a given number of steps. A
// part is what shows of one range, or of a hole, until another range overlaps it. The ranges are first
// divided into parts, and a segment tree then finds the newest part that contains an address.

#include "core/symbols/range_history.h"

#include <algorithm>
#include <iterator>
#include <map>

namespace sightline {

/// Each of `ranges` is one step. `parts_` only grows, and `part_counts_[n]` is its size after n steps.
RangeHistory::RangeHistory(std::span<const Range> ranges) {
  divide_into_parts(ranges);
  build_tree();
}

void RangeHistory::divide_into_parts(std::span<const Range> ranges) {
  // These are the parts that show, by their first address. They always cover the whole address space.
  std::map<uint64_t, Part> showing;
  const auto add = [&](const Part& part) {
    if (part.start >= part.end) return;
    parts_.push_back(part);
    showing[part.start] = part;
  };

  add({.start = 0, .end = ~uint64_t{0}, .range = kNoRange});
  part_counts_.push_back(1);
  for (uint32_t index = 0; index < ranges.size(); ++index) {
    const auto [start, end] = ranges[index];
    const auto first = std::prev(showing.upper_bound(start));
    const auto after_last = showing.lower_bound(end);
    const Part lowest = first->second;
    const Part highest = std::prev(after_last)->second;
    showing.erase(first, after_last);
    // What remains of the overlapped parts on either side is added as new parts. So the newest part that
    // contains an address is always the one that shows there, and has the right bounds.
    add({lowest.start, start, lowest.range});
    add({start, end, index});
    add({end, highest.end, highest.range});
    part_counts_.push_back(static_cast<uint32_t>(parts_.size()));
  }
}

/// Each leaf stands for the addresses from one of `bounds_` to the next. The leaves are the second half of
/// `nodes_`, and node n has the parent n / 2. A node lists indices of `parts_`, in ascending order.
void RangeHistory::build_tree() {
  for (const Part& part : parts_) bounds_.push_back(part.start);
  bounds_.push_back(~uint64_t{0});
  std::ranges::sort(bounds_);
  bounds_.erase(std::ranges::unique(bounds_).begin(), bounds_.end());

  nodes_.resize(2 * bounds_.size());
  for (uint32_t index = 0; index < parts_.size(); ++index) {
    size_t low = leaf_of(parts_[index].start);
    size_t high = leaf_of(parts_[index].end);
    // The part contains the nodes from `low` up to `high`. Those whose sibling it contains too are left to
    // their parent.
    for (; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) nodes_[low++].push_back(index);
      if (high % 2 == 1) nodes_[--high].push_back(index);
    }
  }
}

size_t RangeHistory::leaf_of(uint64_t address) const {
  const auto bound = std::prev(std::ranges::upper_bound(bounds_, address));
  return bounds_.size() + static_cast<size_t>(bound - bounds_.begin());
}

const RangeHistory::Part& RangeHistory::part_at(uint64_t address, size_t steps) const {
  // Every part that contains the address is listed in its leaf or in an ancestor of that leaf.
  uint32_t newest = 0;
  for (size_t node = leaf_of(address); node > 0; node /= 2) {
    const std::vector<uint32_t>& parts = nodes_[node];
    const auto too_new = std::ranges::lower_bound(parts, part_counts_[steps]);
    if (too_new != parts.begin()) newest = std::max(newest, *std::prev(too_new));
  }
  return parts_[newest];
}

}  // namespace sightline
