// Builds and merges the histograms of the SPE latencies of each site, which is one instruction, identified by
// its image (a mapped binary) and its file offset. A site has one histogram for each kind of latency (total,
// issue, translation and so on). A cell is one bucket of one histogram, and its number is bucket index *
// kLatencyKinds + kind. Most cells are empty, so a site is stored as a sorted list of entries, each of which
// packs the number of a cell and its count into 64 bits.
//
// The SPE decoder in a worker thread calls `add` for each sample of a site, which counts in the dense array
// `counts_`, and then `end_site`, which appends the site's entries to `words_`. `merge` adds such words from
// every worker to the total, and `rows` unpacks the total for the user.

#include "core/aggregates/site_histograms.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace sightline {
namespace {

/// SPE's counters have 16 bits.
constexpr uint32_t kMaxCycles = 0xffff;
constexpr uint32_t kBucketsPerDoubling = 1U << (kLatencyPrecisionBits - 1);

/// Numbers the buckets consecutively, and returns the index of the bucket for `cycles`. As in a
/// floating-point number, only the top `kLatencyPrecisionBits` bits count, so buckets double in width as
/// values double.
constexpr uint32_t bucket_index(uint32_t cycles) {
  const int dropped = bits_dropped(cycles);
  return static_cast<uint32_t>(dropped) * kBucketsPerDoubling + (cycles >> dropped);
}

/// The inverse of `bucket_index`. The first 2 * `kBucketsPerDoubling` buckets hold a single value each, and
/// drop no bits.
constexpr uint32_t lowest_cycles_in_bucket(uint32_t index) {
  const uint32_t dropped = std::max(index / kBucketsPerDoubling, 1U) - 1;
  return (index - dropped * kBucketsPerDoubling) << dropped;
}

static_assert(SiteHistograms::kBuckets == bucket_index(kMaxCycles) + 1);

/// The count takes the low bits of an entry, as many as a double holds exactly.
constexpr unsigned kCountBits = 53;
static_assert(SiteHistograms::kCells <= uint64_t{1} << (64 - kCountBits));

uint32_t cell_of(uint64_t entry) { return static_cast<uint32_t>(entry >> kCountBits); }
uint64_t count_of(uint64_t entry) { return entry & ((uint64_t{1} << kCountBits) - 1); }

/// Merges the sorted `entries` into the sorted `total`, and adds up the counts of equal cells.
void add_entries(std::vector<uint64_t>& total, ByteView entries) {
  const size_t old_size = total.size();
  size_t index = 0;
  for (size_t offset = 0; offset < entries.size(); offset += sizeof(uint64_t)) {
    const auto entry = load<uint64_t>(entries.data() + offset);
    while (index < old_size && cell_of(total[index]) < cell_of(entry)) ++index;
    if (index < old_size && cell_of(total[index]) == cell_of(entry)) {
      total[index] += count_of(entry);
    } else {
      total.push_back(entry);
    }
  }
  // The new cells were appended in order, so two sorted runs remain to be merged.
  std::ranges::inplace_merge(total, total.begin() + static_cast<ptrdiff_t>(old_size));
}

}  // namespace

void SiteHistograms::add(const std::array<uint32_t, kLatencyKinds>& cycles) {
  for (size_t kind = 0; kind < kLatencyKinds; ++kind) {
    const size_t cell = bucket_index(std::min(cycles[kind], kMaxCycles)) * kLatencyKinds + kind;
    ++counts_[cell];
    used_cells_[cell / 64] |= uint64_t{1} << (cell % 64);
  }
}

void SiteHistograms::end_site(ImageId image, uint64_t offset) {
  // A site begins with two words: its offset, and then its image (high half) and its number of entries (low
  // half). The second word is filled in below, when the number of entries is known.
  words_.insert(words_.end(), {offset, 0});
  const size_t first = words_.size();
  for (size_t word = 0; word < used_cells_.size(); ++word) {
    uint64_t remaining = std::exchange(used_cells_[word], 0);
    while (remaining != 0) {
      const size_t cell = word * 64 + static_cast<size_t>(std::countr_zero(remaining));
      words_.push_back(uint64_t{cell} << kCountBits | counts_[cell]);
      counts_[cell] = 0;
      remaining &= remaining - 1;  // This clears the lowest set bit.
    }
  }
  words_[first - 1] = pair_key(image, static_cast<uint32_t>(words_.size() - first));
}

void SiteHistograms::merge(ByteView bytes) {
  using Header = std::array<uint64_t, 2>;
  while (bytes.size() >= sizeof(Header)) {
    const auto [offset, image_and_count] = load<Header>(bytes.data());
    const ImageId image = bits(image_and_count, 63, 32);
    const size_t entry_count = bits(image_and_count, 31, 0);
    const ByteView entries = bytes.subspan(sizeof(Header), entry_count * sizeof(uint64_t));
    SiteTotal empty{image, offset, {}};
    SiteTotal& total = totals_.row_of(empty.key(), [&] { return empty; });
    add_entries(total.entries, entries);
    bytes = bytes.subspan(sizeof(Header) + entries.size());
  }
}

std::vector<SiteBucketRow> SiteHistograms::rows() const {
  std::vector<SiteBucketRow> rows;
  for (const SiteTotal& site : totals_.rows()) {
    const size_t first = rows.size();
    for (const uint64_t entry : site.entries) {
      const uint32_t bucket = lowest_cycles_in_bucket(cell_of(entry) / kLatencyKinds);
      if (rows.size() == first || rows.back().bucket != bucket) {
        rows.push_back({site.image, bucket, site.offset});
      }
      rows.back().counts[cell_of(entry) % kLatencyKinds] = static_cast<double>(count_of(entry));
    }
  }
  return rows;
}

}  // namespace sightline
