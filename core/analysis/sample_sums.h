#pragma once

#include "core/analysis/tally.h"
#include "core/spe/data_sources.h"

namespace sightline {

/// The order is that of SUMS in web/engine/enums.ts. Latencies are in cycles.
enum Sum : uint8_t {
  kSamples,
  kTotalLatency,
  kIssue,
  kTranslation,
  kLoads,
  kStores,
  kBranches,
  kAtomics,
  kAtomicLatency,
  kTlbWalks,
  kWalkLatency,  ///< the translation latency of those
  kMispredicts,
  kMispredictLatency,
  kNotTaken,
  kLevelLoads,                                  ///< one for each level
  kLevelLatency = kLevelLoads + kMemoryLevels,  ///< likewise
  kSumCount = kLevelLatency + kMemoryLevels,
};

/// What is added up for an instruction, a page or any other group of samples.
using SampleSums = std::array<double, kSumCount>;

}  // namespace sightline
