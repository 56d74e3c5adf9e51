// Compares RangeHistory with painting each range onto an array that has a cell for each address.

#include "core/symbols/range_history.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace sightline::test {
namespace {

TEST(RangeHistory, ShowsWhatPaintingShowsAfterEachStep) {
  constexpr uint64_t kAddresses = 120;
  std::mt19937 random(1);
  std::vector<RangeHistory::Range> ranges;
  for (int count = 0; count < 200; ++count) {
    const uint64_t start = random() % (kAddresses - 20);
    ranges.push_back({start, start + 1 + random() % 16});
  }
  const RangeHistory history(ranges);

  std::vector<uint32_t> cells(kAddresses, RangeHistory::kNoRange);
  for (uint32_t steps = 0; steps < ranges.size(); ++steps) {
    for (uint64_t address = 0; address < kAddresses; ++address) {
      uint64_t start = address;
      uint64_t end = address;
      while (start > 0 && cells[start - 1] == cells[address]) --start;
      while (end < kAddresses && cells[end] == cells[address]) ++end;
      const RangeHistory::Part& part = history.part_at(address, steps);
      ASSERT_EQ(part.range, cells[address]);
      ASSERT_EQ(part.start, start);
      ASSERT_EQ(std::min(part.end, kAddresses), end);
    }
    for (uint64_t address = ranges[steps].start; address < ranges[steps].end; ++address)
      cells[address] = steps;
  }
}

}  // namespace
}  // namespace sightline::test
