#pragma once

#include <vector>

#include "core/arch/data_sources.h"
#include "core/base/flat_map.h"

namespace sightline {

/// Sums over the samples of one function.
struct SampleProfileRow {
  uint32_t function = 0;
  uint32_t tlb_walks = 0, mispredicts = 0;
  /// Operations that did not retire. They are in none of the other sums.
  uint32_t speculative = 0;
  double latency = 0;
  std::array<uint32_t, 4> operations{};
  /// Of loads. The execution latency of all other operations is under kUnknown.
  std::array<uint32_t, kMemoryLevels> levels{};
  std::array<double, kMemoryLevels> executions{};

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
  /// Never zero.
  [[gnu::noinline]] uint32_t number_of(uint32_t function) {
    uint32_t& number = numbers_[function];
    if (number == 0) {
      aggregates_.push_back({function});
      number = static_cast<uint32_t>(aggregates_.size());
    }
    return number;
  }

  void add(uint32_t number, const SpeRecord& record, MemoryLevel level) {
    SampleProfileRow& aggregate = aggregates_[number - 1];
    const uint64_t events = record.get(kEvents);
    aggregate.tlb_walks += bits(events, spe_event::kTlbWalk, spe_event::kTlbWalk);
    aggregate.mispredicts += bits(events, spe_event::kMispredicted, spe_event::kMispredicted);
    ++aggregate.operations[static_cast<size_t>(record.operation())];
    ++aggregate.levels[static_cast<size_t>(level)];
    aggregate.latency += static_cast<int32_t>(record.get(kLatency));
    aggregate.executions[static_cast<size_t>(level)] += record.execution_latency();
  }

  void add_speculative(uint32_t number) { ++aggregates_[number - 1].speculative; }

  const std::vector<SampleProfileRow>& aggregates() const { return aggregates_; }

 private:
  FlatMap<uint32_t> numbers_;
  std::vector<SampleProfileRow> aggregates_;
};

}  // namespace sightline
