#include "core/aggregates/timeline.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace sightline::test {
namespace {

TEST(Timeline, PartsMergeToTheBinsOfTheWhole) {
  // After 104 days a double would have lost these nanoseconds.
  constexpr Time kStart = Time{1} << 60;
  std::mt19937 random(1);
  std::vector<TimelineBin> events;
  std::array<Timeline, 3> parts;
  for (int n = 0; n < 20'000; ++n) {
    const size_t part = random() % parts.size();
    const TimelineBin event{static_cast<int32_t>(random() % 3), 5, kStart + random() % (1000U << 4 * part),
                            2};
    events.push_back(event);
    parts[part].add(parts[part].lane(event.cpu, event.tid), event.time, 2);
  }
  Timeline merged;
  for (Timeline& part : parts) {
    for (const TimelineBin& bin : part.bins())
      merged.add(merged.lane(bin.cpu, bin.tid), bin.time, static_cast<uint64_t>(bin.weight));
  }

  ASSERT_EQ(merged.shift(), 8U);
  std::map<std::pair<int32_t, Time>, double> expected;
  std::map<std::pair<int32_t, Time>, double> actual;
  for (const TimelineBin& event : events) expected[{event.cpu, event.time / 256 * 256}] += event.weight;
  for (const TimelineBin& bin : merged.bins()) actual[{bin.cpu, bin.time}] = bin.weight;
  EXPECT_EQ(actual, expected);
}

}  // namespace
}  // namespace sightline::test
