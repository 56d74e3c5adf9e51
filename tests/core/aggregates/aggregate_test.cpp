// Checks that an Aggregate, a table of sums by key, stays within its budget of rows without losing the costly
// ones, and that the buckets of latency histograms are as narrow as promised.

#include "core/aggregates/aggregate.h"

#include <gtest/gtest.h>

#include <map>
#include <random>

#include "core/aggregates/memory_rows.h"

namespace sightline::test {
namespace {

TEST(Aggregate, KeepsToItsBudgetAndStatesItsError) {
  constexpr size_t kBudget = 500;
  constexpr uint64_t kHotLines = 20;

  // A quarter of the samples go to a few hot cache lines, and each of the others to a line of its own.
  std::mt19937_64 random(1);
  std::map<uint64_t, double> true_costs;
  Aggregate<CacheLineRow> total;
  for (int piece_index = 0; piece_index < 40; ++piece_index) {
    Aggregate<CacheLineRow> piece;
    for (int sample = 0; sample < 2000; ++sample) {
      const uint64_t line = sample % 4 == 0 ? random() % kHotLines : random();
      const CacheLineRow row{.line = line, .samples = 1, .latency = static_cast<double>(random() % 300)};
      true_costs[line] += row.cost();
      piece.add(row);
    }
    total.merge(piece.bytes(), kBudget);
    ASSERT_LE(total.rows().size(), 2 * kBudget);
  }

  ASSERT_TRUE(total.approximate());
  std::map<uint64_t, double> kept_costs;
  for (const CacheLineRow& row : total.rows()) kept_costs[row.line] = row.cost();
  for (const auto& [line, cost] : true_costs) ASSERT_LE(cost - kept_costs[line], total.error());
  for (uint64_t line = 0; line < kHotLines; ++line) EXPECT_EQ(kept_costs[line], true_costs[line]);
}

TEST(LatencyBucket, IsExactBelow64Cycles) {
  for (uint32_t cycles = 0; cycles < 64; ++cycles) ASSERT_EQ(latency_bucket(cycles), cycles);
}

TEST(LatencyBucket, StartsAtMostOne32ndBelowItsValues) {
  for (uint32_t cycles = 64; cycles <= 0xffff; ++cycles) {
    ASSERT_LE(latency_bucket(cycles), cycles);
    ASSERT_LE(cycles - latency_bucket(cycles), cycles / 32);
  }
}

}  // namespace
}  // namespace sightline::test
