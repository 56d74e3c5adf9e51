// Checks that timelines, histograms of activity over time, merge exactly even when their bins differ in
// width.

#include "core/aggregates/timeline.h"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <random>

namespace sightline::test {
namespace {

TEST(Timeline, PartsMergeToTheBinsOfTheWhole) {
  // A double cannot tell nanoseconds apart at a time this late.
  constexpr Time kStart = Time{1} << 60;
  constexpr std::array<Time, 3> kPartDurations{1'000, 16'000, 256'000};
  // This is the narrowest width at which 1,024 bins cover the longest part.
  constexpr Time kBinWidth = 256;
  constexpr int32_t kTid = 5;
  constexpr uint64_t kWeight = 2;
  using WeightsByCpuAndTime = std::map<std::pair<int32_t, Time>, double>;

  std::mt19937 random(1);
  std::array<Timeline, kPartDurations.size()> parts;
  WeightsByCpuAndTime expected;
  for (int event = 0; event < 20'000; ++event) {
    const size_t part = random() % parts.size();
    const auto cpu = static_cast<int32_t>(random() % 3);
    const Time time = kStart + random() % kPartDurations[part];
    parts[part].add(parts[part].lane(cpu, kTid), time, kWeight);
    expected[{cpu, time / kBinWidth * kBinWidth}] += kWeight;
  }

  Timeline merged;
  for (Timeline& part : parts) {
    for (const TimelineBin& bin : part.bins()) {
      merged.add(merged.lane(bin.cpu, bin.tid), bin.time, static_cast<uint64_t>(bin.weight));
    }
  }

  ASSERT_EQ(Time{1} << merged.shift(), kBinWidth);
  WeightsByCpuAndTime actual;
  for (const TimelineBin& bin : merged.bins()) actual[{bin.cpu, bin.time}] = bin.weight;
  EXPECT_EQ(actual, expected);
}

}  // namespace
}  // namespace sightline::test
