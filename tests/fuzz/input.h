#pragma once

#include <array>
#include <cstdio>
#include <cstdlib>

#include "tests/core/support/machine.h"

namespace sightline::test {

/// Takes a byte of options off the front.
inline uint8_t take_byte(ByteView& input) {
  if (input.empty()) return 0;
  const uint8_t byte = input[0];
  input = input.subspan(1);
  return byte;
}

/// The low two bits choose the protocol, and the others its features.
inline TraceUnit unit_of(uint8_t options) {
  constexpr TraceUnit kEtm3{
      .trace_id = 0x10, .etmcr = 0x1000c000, .etmccer = 0x344008f2, .etmidr = 0x410cf250};
  constexpr TraceUnit kPtm{
      .trace_id = 0x10, .etmcr = 0x3000c000, .etmccer = 0x34c01ac2, .etmidr = 0x411cf312};
  TraceUnit unit = std::array{kEte, kEtm4, kEtm3, kPtm}[options & 3];
  unit.configr |= bits(options, 2, 2) << 11 | bits(options, 3, 3) << 4 | bits(options, 4, 4) << 12;
  unit.etmcr |= unit.is_etm3() ? bits(options, 3, 3) << 12 : 0;
  unit.dated = 1;
  unit.idr8 = bit(options, 5) ? 32 : 0;
  unit.idr0 |= bits(options, 6, 6) << 15;
  return unit;
}

inline SparseFile file_of(ByteView bytes) {
  SparseFile file(bytes.size());
  file.supply(0, {bytes.begin(), bytes.end()});
  return file;
}

inline void require(bool holds, const char* what) {
  if (holds) return;
  std::fprintf(stderr, "does not hold: %s\n", what);
  std::abort();
}

}  // namespace sightline::test
