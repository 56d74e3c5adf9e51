#pragma once

#include <gtest/gtest.h>

#include "tests/core/support/machine.h"

namespace sightline::test {

/// Shows the first difference, where printing both paths would fill the screen.
inline testing::AssertionResult same_path(const std::vector<Step>& expected,
                                          const std::vector<Step>& actual) {
  const auto [wanted, got] = std::ranges::mismatch(expected, actual);
  if (wanted == expected.end() && got == actual.end()) return testing::AssertionSuccess();
  auto failure = testing::AssertionFailure() << "step " << wanted - expected.begin() << " of "
                                             << expected.size() << " (got " << actual.size() << ")";
  if (wanted != expected.begin()) failure << ", after " << wanted[-1];
  if (wanted != expected.end()) failure << ", expected " << *wanted;
  if (got != actual.end()) failure << ", got " << *got;
  return failure;
}

inline std::vector<Step> without_threads(const std::vector<Step>& path) {
  std::vector<Step> joined;
  for (const Step& step : path) extend(joined, {0, step.start, step.end});
  return joined;
}

}  // namespace sightline::test
