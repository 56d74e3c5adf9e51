// What the libFuzzer programs share. A fuzzer takes a byte or two of options from the front of its input, so
// that one corpus covers many configurations, and treats the rest as the data under test.

#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>

#include "tests/core/support/machine.h"

namespace sightline::test {

/// Takes a byte off the front of the input. Returns zero if there is none.
inline uint8_t take_byte(ByteView& input) {
  if (input.empty()) return 0;
  const uint8_t byte = input[0];
  input = input.subspan(1);
  return byte;
}

/// Takes a byte that describes a CoreSight trace unit. Its low two bits choose the protocol, and each of the
/// next five a feature.
inline TraceUnit take_trace_unit(ByteView& input) {
  constexpr TraceUnit kEtm3{
      .trace_id = 0x10, .etmcr = 0x1000c000, .etmccer = 0x344008f2, .etmidr = 0x410cf250};
  constexpr TraceUnit kPtm{
      .trace_id = 0x10, .etmcr = 0x3000c000, .etmccer = 0x34c01ac2, .etmidr = 0x411cf312};
  constexpr uint32_t kEtmcrCycleAccurate = 1U << 12, kTrcidr0QElements = 1U << 15, kSpeculationDepth = 32;

  const uint8_t options = take_byte(input);
  TraceUnit unit = std::array{kEte, kEtm4, kEtm3, kPtm}[bits(options, 1, 0)];
  unit.on_perf_clock = 1;
  if (bit(options, 2)) unit.configr |= trcconfigr::kTs;
  if (bit(options, 3)) {
    unit.configr |= trcconfigr::kCci;
    if (unit.is_etm3()) unit.etmcr |= kEtmcrCycleAccurate;
  }
  if (bit(options, 4)) unit.configr |= trcconfigr::kRs;
  if (bit(options, 5)) unit.idr8 = kSpeculationDepth;
  if (bit(options, 6)) unit.idr0 |= kTrcidr0QElements;
  return unit;
}

/// Aborts, which libFuzzer reports as a finding, unless the invariant holds.
inline void require(bool holds, const char* invariant) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", invariant);
  std::abort();
}

}  // namespace sightline::test
