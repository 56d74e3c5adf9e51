// The counts and latencies that are added up for any group of SPE samples, such as those of one instruction
// or one page. They form one array, so that all groups merge and cross to TypeScript in the same way.

#pragma once

#include "core/aggregates/aggregate.h"
#include "core/arch/data_sources.h"

namespace sightline {

/// The indices of SampleSums. Latencies are in cycles.
enum Sum : uint8_t {
  kSamples,
  kTotalLatency,
  /// The execution latency, which is the total latency less the issue latency.
  kExecution,
  /// The issue latency.
  kIssue,
  /// The latency of address translation.
  kTranslation,
  kLoads,
  kStores,
  kBranches,
  /// The number of atomic and exclusive accesses.
  kAtomics,
  kTlbWalks,
  /// The translation latency of the samples that walked the translation tables.
  kWalkLatency,
  kMispredicts,
  kNotTaken,
  /// Adding a MemoryLevel to this gives the index of the number of loads that the level served.
  kLevelLoads,
  /// Adding a MemoryLevel to this gives the index of the execution latency of those loads.
  kLevelExecution = kLevelLoads + kMemoryLevelCount,
  kSumCount = kLevelExecution + kMemoryLevelCount,
};

using SampleSums = std::array<double, kSumCount>;

}  // namespace sightline
