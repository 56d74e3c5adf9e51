// The counts and latencies that are added up for any group of SPE samples, such as those of one instruction
// or one page. They form one array, so that all groups merge and cross to TypeScript in the same way.

#pragma once

#include "core/aggregates/aggregate.h"
#include "core/arch/data_sources.h"

namespace sightline {

/// The indices of SampleSums. An element is either a sum of latencies in cycles, or a number of samples.
enum Sum : uint8_t {
  kSamples,
  kTotalLatency,
  /// The execution latency, which is the total latency less the issue latency.
  kExecution,
  /// The issue latency, for which an operation waited between being dispatched and being issued.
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
  /// The number of conditional operations, mostly branches, whose condition failed.
  kNotTaken,
  /// Adding a MemoryLevel (L1, L2, DRAM and so on) to this gives the index of the number of loads that the
  /// level served.
  kLevelLoads,
  /// Adding a MemoryLevel to this gives the index of the execution latency of those loads.
  kLevelExecution = kLevelLoads + kMemoryLevelCount,
  kSumCount = kLevelExecution + kMemoryLevelCount,
};

using SampleSums = std::array<double, kSumCount>;

}  // namespace sightline
