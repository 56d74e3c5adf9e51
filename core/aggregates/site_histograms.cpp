#include "core/aggregates/site_histograms.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sightline {
namespace {

constexpr size_t kParts = SiteHistograms::kParts;
/// SPE's counters have 16 bits.
constexpr uint32_t kMaxCycles = 0xffff;
constexpr uint32_t kPerOctave = 32;

/// Numbers the buckets of `latency_bucket` without gaps.
constexpr uint32_t index_of(uint32_t cycles) {
  const int dropped = bits_dropped(cycles);
  return static_cast<uint32_t>(dropped) * kPerOctave + (cycles >> dropped);
}

constexpr uint32_t bucket_at(uint32_t index) {
  const uint32_t dropped = std::max(index / kPerOctave, 1U) - 1;
  return (index - dropped * kPerOctave) << dropped;
}

static_assert(SiteHistograms::kCells == (index_of(kMaxCycles) + 1) * kParts);

constexpr unsigned kCountBits = 53;
static_assert(SiteHistograms::kCells <= uint64_t{1} << (64 - kCountBits));

uint32_t cell_of(uint64_t entry) { return static_cast<uint32_t>(entry >> kCountBits); }
uint64_t count_of(uint64_t entry) { return entry & ((uint64_t{1} << kCountBits) - 1); }

void add_entries(std::vector<uint64_t>& total, ByteView entries) {
  const size_t known = total.size();
  for (size_t from = 0, at = 0; from < entries.size(); from += sizeof(uint64_t)) {
    const auto entry = load<uint64_t>(entries.data() + from);
    while (at < known && cell_of(total[at]) < cell_of(entry)) ++at;
    if (at < known && cell_of(total[at]) == cell_of(entry))
      total[at] += count_of(entry);
    else
      total.push_back(entry);
  }
  std::ranges::inplace_merge(total, total.begin() + static_cast<ptrdiff_t>(known));
}

}  // namespace

void SiteHistograms::add(const std::array<uint32_t, kParts>& cycles) {
  for (size_t part = 0; part < kParts; ++part) {
    const size_t cell = index_of(std::min(cycles[part], kMaxCycles)) * kParts + part;
    ++counts_[cell];
    used_[cell / 64] |= uint64_t{1} << (cell % 64);
  }
}

void SiteHistograms::end_site(ImageId image, uint64_t offset) {
  words_.insert(words_.end(), {offset, 0});
  const size_t first = words_.size();
  for (size_t word = 0; word < used_.size(); ++word) {
    for (uint64_t left = std::exchange(used_[word], 0); left != 0; left &= left - 1) {
      const size_t cell = word * 64 + static_cast<size_t>(std::countr_zero(left));
      words_.push_back(uint64_t{cell} << kCountBits | std::exchange(counts_[cell], 0));
    }
  }
  words_[first - 1] = pair_key(image, static_cast<uint32_t>(words_.size() - first));
}

void SiteHistograms::merge(ByteView bytes) {
  using Header = std::array<uint64_t, 2>;
  while (bytes.size() >= sizeof(Header)) {
    const auto header = load<Header>(bytes.data());
    Total site{static_cast<ImageId>(header[1] >> 32), header[0], {}};
    const ByteView entries =
        bytes.subspan(sizeof(Header), static_cast<uint32_t>(header[1]) * sizeof(uint64_t));
    add_entries(totals_.row_of(site.key(), [&] { return site; }).entries, entries);
    bytes = bytes.subspan(sizeof(Header) + entries.size());
  }
}

std::vector<SiteBucketRow> SiteHistograms::rows() const {
  std::vector<SiteBucketRow> rows;
  for (const Total& site : totals_.rows()) {
    const size_t first = rows.size();
    for (const uint64_t entry : site.entries) {
      const uint32_t bucket = bucket_at(cell_of(entry) / kParts);
      if (rows.size() == first || rows.back().bucket != bucket)
        rows.push_back({site.image, bucket, site.offset});
      rows.back().counts[cell_of(entry) % kParts] = static_cast<double>(count_of(entry));
    }
  }
  return rows;
}

}  // namespace sightline
