// Checks the packed latency histograms of each site, which is one instruction of a binary, against plain
// counting in a std::map. A piece is the part of a capture that one worker decodes, and the pieces merge into
// a total.

#include "core/aggregates/site_histograms.h"

#include <gtest/gtest.h>

#include <map>
#include <random>
#include <set>

namespace sightline::test {
namespace {

constexpr uint32_t kMaxCycles = 0xffff;

/// The five latencies of one sample.
using Latencies = std::array<uint32_t, SiteHistograms::kLatencyKinds>;
/// For an image, an offset and a bucket, the count in each of the five histograms.
using Counts =
    std::map<std::tuple<ImageId, uint64_t, uint32_t>, std::array<double, SiteHistograms::kLatencyKinds>>;

void count_sample(Counts& counts, ImageId image, uint64_t offset, const Latencies& latencies) {
  for (size_t part = 0; part < latencies.size(); ++part) {
    ++counts[{image, offset, latency_bucket(latencies[part])}][part];
  }
}

Counts counts_in(const SiteHistograms& total) {
  Counts counts;
  for (const SiteBucketRow& row : total.rows()) {
    const bool is_new = counts.insert({{row.image, row.offset, row.bucket}, row.counts}).second;
    EXPECT_TRUE(is_new) << "a bucket has two rows";
  }
  return counts;
}

/// Merges pieces of growing size that have many sites in common, and counts the same samples in `expected`.
SiteHistograms merge_random_pieces(Counts& expected) {
  std::mt19937 random(1);
  const auto random_below = [&](uint32_t limit) { return static_cast<uint32_t>(random() % limit); };
  SiteHistograms total;
  for (uint32_t piece_index = 0; piece_index < 20; ++piece_index) {
    SiteHistograms piece;
    for (uint32_t site = 0; site < 100 * piece_index; ++site) {
      const ImageId image = random_below(2);
      // Low offsets recur often, and the shift makes offsets need more than 32 bits.
      const uint64_t offset = uint64_t{random_below(1 + random_below(20 * piece_index))} << 31;
      const uint32_t sample_count = 1 + random_below(5);
      for (uint32_t sample = 0; sample < sample_count; ++sample) {
        const Latencies latencies{random_below(1U << random_below(17)), random_below(70), random_below(2),
                                  kMaxCycles - random_below(3), random_below(900)};
        piece.add(latencies);
        count_sample(expected, image, offset, latencies);
      }
      piece.end_site(image, offset);
    }
    total.merge(piece.bytes());
  }
  return total;
}

TEST(SiteHistograms, PiecesAddUpToAPlainCount) {
  Counts expected;
  const SiteHistograms total = merge_random_pieces(expected);
  EXPECT_EQ(counts_in(total), expected);
}

TEST(SiteHistograms, TheRowsOfAnInstructionFollowEachOther) {
  Counts unused;
  std::set<std::pair<ImageId, uint64_t>> seen_sites;
  std::pair<ImageId, uint64_t> previous_site;
  for (const SiteBucketRow& row : merge_random_pieces(unused).rows()) {
    const std::pair site(row.image, row.offset);
    const bool is_new = seen_sites.insert(site).second;
    ASSERT_TRUE(is_new || site == previous_site);
    previous_site = site;
  }
}

TEST(SiteHistograms, HasABucketForEveryValueOfACounter) {
  constexpr ImageId kImage = 0;
  constexpr uint64_t kOffset = 0;
  Counts expected;
  SiteHistograms piece;
  for (uint32_t cycles = 0; cycles <= kMaxCycles; ++cycles) {
    const Latencies latencies{cycles, cycles, cycles, cycles, cycles};
    piece.add(latencies);
    count_sample(expected, kImage, kOffset, latencies);
  }
  piece.end_site(kImage, kOffset);

  SiteHistograms total;
  total.merge(piece.bytes());
  EXPECT_EQ(counts_in(total), expected);
}

}  // namespace
}  // namespace sightline::test
