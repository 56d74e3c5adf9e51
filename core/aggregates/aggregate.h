#pragma once

#include <array>

#include "core/base/bytes.h"

namespace sightline {

using AggregateKey = std::array<uint64_t, 3>;

/// Sums by key. A row has `key()` and `merge(other)`, and the same code adds a sample to a piece's table and
/// a piece's table to the total.
///
/// Rows whose keys have no bound, such as cache lines, also have a `cost()`. Their total keeps to a budget by
/// dropping the cheapest.
template <class Row>
class Aggregate {
 public:
  static constexpr size_t kBudget = 100'000;

  bool enabled = false;

  void add(const Row& row) {
    uint32_t& slot = slot_of(row.key());
    if (slot != 0) return rows_[slot - 1].merge(row);
    rows_.push_back(row);
    slot = static_cast<uint32_t>(rows_.size());
  }

  /// For a wide row, of which a sample changes little. `make` gives it empty.
  Row& row_of(const AggregateKey& key, auto make) {
    uint32_t& slot = slot_of(key);
    if (slot == 0) {
      rows_.push_back(make());
      slot = static_cast<uint32_t>(rows_.size());
    }
    return rows_[slot - 1];
  }

  /// Adds the `bytes()` of a piece.
  void merge(ByteView bytes, size_t budget = kBudget) {
    for (size_t at = 0; at + sizeof(Row) <= bytes.size(); at += sizeof(Row))
      add(load<Row>(bytes.data() + at));
    if constexpr (requires(Row row) { row.cost(); }) {
      if (rows_.size() > 2 * budget) keep_costliest(budget);
    }
  }

  const std::vector<Row>& rows() const { return rows_; }
  ByteView bytes() const {
    return {reinterpret_cast<const uint8_t*>(rows_.data()), rows_.size() * sizeof(Row)};
  }

  bool approximate() const { return approximate_; }
  /// The most cost that any one key has lost.
  double error() const { return error_; }

 private:
  /// The operator would call memcmp.
  static bool differ(const AggregateKey& a, const AggregateKey& b) {
    return ((a[0] ^ b[0]) | (a[1] ^ b[1]) | (a[2] ^ b[2])) != 0;
  }

  uint32_t& slot_of(const AggregateKey& key) {
    if (rows_.size() * 2 >= slots_.size()) rehash(std::max<size_t>(1024, slots_.size() * 2));
    return probe(key);
  }

  uint32_t& probe(const AggregateKey& key) {
    constexpr uint64_t kMix = 0x9e3779b97f4a7c15;
    auto at = static_cast<size_t>((((key[0] * kMix + key[1]) * kMix + key[2]) * kMix) >> shift_);
    while (slots_[at] != 0 && differ(rows_[slots_[at] - 1].key(), key)) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void rehash(size_t size) {
    slots_.assign(size, 0);
    shift_ = 64 - std::countr_zero(size);
    for (size_t row = 0; row < rows_.size(); ++row) probe(rows_[row].key()) = static_cast<uint32_t>(row + 1);
  }

  void keep_costliest(size_t count) {
    const auto first_dropped = rows_.begin() + static_cast<ptrdiff_t>(count);
    std::nth_element(rows_.begin(), first_dropped, rows_.end(), [](const Row& a, const Row& b) {
      return a.cost() != b.cost() ? a.cost() > b.cost() : a.key() < b.key();
    });
    approximate_ = true;
    error_ += first_dropped->cost();
    rows_.erase(first_dropped, rows_.end());
    rehash(slots_.size());
  }

  std::vector<Row> rows_;
  std::vector<uint32_t> slots_;  ///< one more than the row's index
  int shift_ = 0;
  bool approximate_ = false;
  double error_ = 0;
};

template <size_t kCount>
void add_each(std::array<double, kCount>& into, const std::array<double, kCount>& from) {
  for (size_t n = 0; n < kCount; ++n) into[n] += from[n];
}

constexpr int bits_dropped(uint32_t cycles) { return std::max(0, 26 - std::countl_zero(cycles)); }

/// The bucket of a histogram of cycles: exact below 64, then 32 to an octave, so that a bucket's middle is
/// within 1.6% of any value in it. Buckets are named by their least value.
constexpr uint32_t latency_bucket(uint32_t cycles) {
  const int dropped = bits_dropped(cycles);
  return cycles >> dropped << dropped;
}

}  // namespace sightline
