// Makes up a run of a program for tests: a random walk through real AArch64 code, with interrupts, context
// switches and overflows. It returns both the CoreSight trace of the run and what a decoder should find in
// it.

#pragma once

#include "tests/core/support/machine.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {

struct RandomRun {
  TraceWriter trace;
  Path path;
  TargetCounts targets;
  uint64_t exceptions = 0, overflows = 0, cycles = 0;
};

/// Returns a machine with two programs, one of them above 4 GiB, and a kernel.
Machine machine_with_real_code();

/// Traces as `unit` is configured to: with or without timestamps, cycle counts and the return stack.
RandomRun random_run(const Machine& machine, const TraceUnit& unit, uint32_t seed, size_t branches);

}  // namespace sightline::test
