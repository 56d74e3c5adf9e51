#pragma once

#include <vector>

#include "core/base/flat_map.h"
#include "core/spe/data_sources.h"

namespace sightline {

/// Sums over the samples of one function.
struct SampleTally {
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
    column("function", &SampleTally::function);
    column("tlbWalks", &SampleTally::tlb_walks);
    column("mispredicts", &SampleTally::mispredicts);
    column("speculative", &SampleTally::speculative);
    column("latency", &SampleTally::latency);
    column("operations", &SampleTally::operations);
    column("levels", &SampleTally::levels);
    column("executions", &SampleTally::executions);
  }
};

class SampleProfile {
 public:
  /// Never zero.
  [[gnu::noinline]] uint32_t number_of(uint32_t function) {
    uint32_t& number = numbers_[function];
    if (number == 0) {
      tallies_.push_back({function});
      number = static_cast<uint32_t>(tallies_.size());
    }
    return number;
  }

  void add(uint32_t number, const SpeRecord& record, MemoryLevel level) {
    SampleTally& tally = tallies_[number - 1];
    const uint64_t events = record.get(kEvents);
    tally.tlb_walks += bits(events, spe_event::kTlbWalk, spe_event::kTlbWalk);
    tally.mispredicts += bits(events, spe_event::kMispredicted, spe_event::kMispredicted);
    ++tally.operations[static_cast<size_t>(record.operation())];
    ++tally.levels[static_cast<size_t>(level)];
    tally.latency += static_cast<int32_t>(record.get(kLatency));
    tally.executions[static_cast<size_t>(level)] += record.execution_latency();
  }

  void add_speculative(uint32_t number) { ++tallies_[number - 1].speculative; }

  const std::vector<SampleTally>& tallies() const { return tallies_; }

 private:
  FlatMap<uint32_t> numbers_;
  std::vector<SampleTally> tallies_;
};

}  // namespace sightline
