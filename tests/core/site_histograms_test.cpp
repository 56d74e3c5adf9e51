#include "core/aggregates/site_histograms.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace sightline::test {
namespace {

using Counts = std::map<std::tuple<ImageId, uint64_t, uint32_t>, std::array<double, SiteHistograms::kParts>>;

Counts counts_of(const SiteHistograms& total) {
  Counts counts;
  for (const SiteBucketRow& row : total.rows())
    EXPECT_TRUE(counts.insert({{row.image, row.offset, row.bucket}, row.counts}).second);
  return counts;
}

TEST(SiteHistograms, PiecesAddUpToAPlainCount) {
  std::mt19937 random(1);
  const auto below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  Counts truth;
  SiteHistograms total;
  for (uint32_t piece = 0; piece < 20; ++piece) {
    SiteHistograms part;
    for (uint32_t n = 0; n < 100 * piece; ++n) {
      const ImageId image = below(2);
      const uint64_t offset = uint64_t{below(1 + below(20 * piece))} << 31;
      for (uint32_t left = 1 + below(5); left > 0; --left) {
        const std::array cycles{below(1U << below(17)), below(70), below(2), 0xffff - below(3), below(900)};
        part.add(cycles);
        for (size_t at = 0; at < cycles.size(); ++at)
          ++truth[{image, offset, latency_bucket(cycles[at])}][at];
      }
      part.end_site(image, offset);
    }
    total.merge(part.bytes());
  }
  EXPECT_EQ(counts_of(total), truth);

  std::set<std::pair<ImageId, uint64_t>> left;
  const std::vector<SiteBucketRow> rows = total.rows();
  for (size_t n = 1; n < rows.size(); ++n) {
    const std::pair before(rows[n - 1].image, rows[n - 1].offset);
    if (before != std::pair(rows[n].image, rows[n].offset)) left.insert(before);
    ASSERT_FALSE(left.contains({rows[n].image, rows[n].offset})) << "an instruction's rows lie apart";
  }
}

TEST(SiteHistograms, HasABucketForEveryValueOfACounter) {
  Counts truth;
  SiteHistograms part;
  for (uint32_t cycles = 0; cycles <= 0xffff; ++cycles) {
    part.add({cycles, cycles, cycles, cycles, cycles});
    for (double& count : truth[{0, 0, latency_bucket(cycles)}]) ++count;
  }
  part.end_site(0, 0);
  SiteHistograms total;
  total.merge(part.bytes());
  EXPECT_EQ(counts_of(total), truth);
}

}  // namespace
}  // namespace sightline::test
