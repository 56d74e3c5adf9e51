#pragma once

#include "core/aggregates/aggregate.h"
#include "core/arch/data_sources.h"

namespace sightline {

/// The order is that of SUMS in web/core/enums.ts. Latencies are in cycles.
enum Sum : uint8_t {
  kSamples,
  kTotalLatency,
  kExecution,  ///< total less issue
  kIssue,
  kTranslation,
  kLoads,
  kStores,
  kBranches,
  kAtomics,
  kTlbWalks,
  kWalkLatency,  ///< the translation latency of those
  kMispredicts,
  kNotTaken,
  kLevelLoads,                                    ///< one for each level
  kLevelExecution = kLevelLoads + kMemoryLevels,  ///< likewise
  kSumCount = kLevelExecution + kMemoryLevels,
};

/// What is added up for an instruction, a page or any other group of samples.
using SampleSums = std::array<double, kSumCount>;

}  // namespace sightline
