// Enough of an A64 assembler for tests. A distance counts instructions.
#pragma once

#include <cstdint>

namespace sightline::test {

constexpr uint32_t kNop = 0xd503201f, kRet = 0xd65f03c0, kRetaa = 0xd65f0bff, kEret = 0xd69f03e0,
                   kBr = 0xd61f0200, kBlr = 0xd63f0200, kSvc = 0xd4000001, kIsb = 0xd5033fdf,
                   kWfi = 0xd503207f;

constexpr uint32_t b(int distance) { return 0x14000000 | (static_cast<uint32_t>(distance) & 0x3ffffff); }
constexpr uint32_t bl(int distance) { return b(distance) | 0x80000000; }
constexpr uint32_t b_ne(int distance) {
  return 0x54000001 | (static_cast<uint32_t>(distance) & 0x7ffff) << 5;
}

}  // namespace sightline::test
