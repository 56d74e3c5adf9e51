// The table of sums over the SPE samples of each function. The decoder adds every selected sample to it,
// whatever else the query asks for, so its rows are small. The decoder looks up a function's row number once
// and caches the number, which saves a hash look-up for each sample. `columns` lists the fields that
// TypeScript receives.

#pragma once

#include <vector>

#include "core/arch/data_sources.h"
#include "core/base/flat_map.h"

namespace sightline {

/// The sums over the samples of one function. Latencies are in cycles.
struct SampleProfileRow {
  uint32_t function = 0;
  /// The numbers of samples that walked the translation tables, and that were mispredicted.
  uint32_t tlb_walks = 0;
  uint32_t mispredicts = 0;
  /// The number of sampled operations that did not retire. They are in none of the other sums.
  uint32_t speculative = 0;
  /// The sum of the total latencies.
  double latency = 0;
  /// The number of samples of each Operation: other, load, store and branch.
  std::array<uint32_t, 4> operations{};
  /// The number of loads that each MemoryLevel (L1, L2, DRAM and so on) served. All other operations count
  /// under kUnknown.
  std::array<uint32_t, kMemoryLevelCount> levels{};
  /// For the samples in each element of `levels`, the sum of their execution latencies, which are the cycles
  /// from issue to completion.
  std::array<double, kMemoryLevelCount> executions{};

  static void columns(auto&& column) {
    column("function", &SampleProfileRow::function);
    column("tlbWalks", &SampleProfileRow::tlb_walks);
    column("mispredicts", &SampleProfileRow::mispredicts);
    column("speculative", &SampleProfileRow::speculative);
    column("latency", &SampleProfileRow::latency);
    column("operations", &SampleProfileRow::operations);
    column("levels", &SampleProfileRow::levels);
    column("executions", &SampleProfileRow::executions);
  }
};

class SampleProfile {
 public:
  /// Returns the number of the function's row, and adds the row if it is new. Numbers start at 1, so that a
  /// caller that caches them can use zero for none.
  [[gnu::noinline]] uint32_t number_of(uint32_t function) {
    uint32_t& row_number = row_numbers_[function];
    if (row_number == 0) {
      rows_.push_back({function});
      row_number = static_cast<uint32_t>(rows_.size());
    }
    return row_number;
  }

  /// Adds a sample. `level` is where the data of a load came from, and kUnknown for other operations.
  void add(uint32_t row_number, const SpeRecord& record, MemoryLevel level) {
    SampleProfileRow& row = rows_[row_number - 1];
    const uint64_t events = record.get(kEvents);
    // `bits` extracts a single bit here, so each line adds 0 or 1.
    row.tlb_walks += bits(events, spe_event::kTlbWalk, spe_event::kTlbWalk);
    row.mispredicts += bits(events, spe_event::kMispredicted, spe_event::kMispredicted);
    ++row.operations[static_cast<size_t>(record.operation())];
    ++row.levels[static_cast<size_t>(level)];
    row.latency += static_cast<int32_t>(record.get(kLatency));
    row.executions[static_cast<size_t>(level)] += record.execution_latency();
  }

  /// Counts a sampled operation that did not retire.
  void add_speculative(uint32_t row_number) { ++rows_[row_number - 1].speculative; }

  const std::vector<SampleProfileRow>& aggregates() const { return rows_; }

 private:
  FlatMap<uint32_t> row_numbers_;
  std::vector<SampleProfileRow> rows_;
};

}  // namespace sightline
