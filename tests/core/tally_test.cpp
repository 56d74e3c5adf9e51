#include <gtest/gtest.h>

#include <map>
#include <random>

#include "core/aggregates/memory_rows.h"

namespace sightline::test {
namespace {

TEST(Aggregate, KeepsToItsBudgetAndStatesItsError) {
  constexpr size_t kBudget = 500;
  std::mt19937_64 random(1);
  std::map<uint64_t, double> truth;
  Aggregate<LineRow> total;
  for (int piece = 0; piece < 40; ++piece) {
    Aggregate<LineRow> part;
    for (int n = 0; n < 2000; ++n) {
      const LineRow row{.line = n % 4 == 0 ? random() % 20 : random(),
                        .samples = 1,
                        .latency = static_cast<double>(random() % 300)};
      truth[row.line] += row.cost();
      part.add(row);
    }
    total.merge(part.bytes(), kBudget);
    ASSERT_LE(total.rows().size(), 2 * kBudget);
  }

  ASSERT_TRUE(total.approximate());
  std::map<uint64_t, double> kept;
  for (const LineRow& row : total.rows()) kept[row.line] = row.cost();
  for (const auto& [line, cost] : truth) ASSERT_LE(cost - kept[line], total.error());
  for (uint64_t hot = 0; hot < 20; ++hot) EXPECT_EQ(kept[hot], truth[hot]);
}

TEST(Aggregate, ALatencyBucketIsNarrow) {
  for (uint32_t cycles = 0; cycles <= 0xffff; ++cycles) {
    ASSERT_LE(latency_bucket(cycles), cycles);
    ASSERT_LE(cycles - latency_bucket(cycles), cycles < 64 ? 0 : cycles / 32);
  }
}

}  // namespace
}  // namespace sightline::test
