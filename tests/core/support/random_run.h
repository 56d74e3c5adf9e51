#pragma once

#include "tests/core/support/machine.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {

/// A random walk through real code, and its trace.
struct RandomRun {
  TraceWriter trace;
  std::vector<Step> path;
  /// As Decoded has them.
  std::map<std::pair<uint64_t, uint64_t>, uint64_t> targets;
  uint64_t exceptions = 0, overflows = 0, cycles = 0;
};

/// Two programs, one of them above 4 GiB, and a kernel.
Machine machine_with_real_code();

/// Traces as `unit` is configured to: with or without timestamps, cycle counts and the return stack.
RandomRun random_run(const Machine& machine, const TraceUnit& unit, uint32_t seed, size_t branches);

}  // namespace sightline::test
