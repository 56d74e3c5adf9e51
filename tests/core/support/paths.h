// Compares paths in tests. A path is the list of address ranges that one CPU ran, each with its thread.

#pragma once

#include <gtest/gtest.h>

#include "tests/core/support/machine.h"

namespace sightline::test {

/// A failure shows only the first difference, because both paths together would fill the screen.
inline testing::AssertionResult same_path(const Path& expected, const Path& actual) {
  const auto [expected_step, actual_step] = std::ranges::mismatch(expected, actual);
  if (expected_step == expected.end() && actual_step == actual.end()) return testing::AssertionSuccess();
  auto failure = testing::AssertionFailure();
  failure << "step " << expected_step - expected.begin() << " of " << expected.size() << " (got "
          << actual.size() << ")";
  if (expected_step != expected.begin()) failure << ", after " << *std::prev(expected_step);
  if (expected_step != expected.end()) failure << ", expected " << *expected_step;
  if (actual_step != actual.end()) failure << ", got " << *actual_step;
  return failure;
}

/// Gives every step the thread 0, as in the paths that stock OpenCSD finds.
inline Path without_threads(const Path& path) {
  Path joined;
  for (const Step& step : path) extend(joined, {0, step.start, step.end});
  return joined;
}

}  // namespace sightline::test
