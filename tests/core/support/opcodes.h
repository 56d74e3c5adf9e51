// Enough of an A64 assembler for tests to write small programs. The distance of a branch counts instructions
// from the branch itself.

#pragma once

#include <cstdint>

namespace sightline::test {

constexpr uint32_t kNop = 0xd503201f;
constexpr uint32_t kRet = 0xd65f03c0;
constexpr uint32_t kRetaa = 0xd65f0bff;
constexpr uint32_t kEret = 0xd69f03e0;
constexpr uint32_t kBr = 0xd61f0200;   // br x16
constexpr uint32_t kBlr = 0xd63f0200;  // blr x16
constexpr uint32_t kSvc = 0xd4000001;  // svc #0
constexpr uint32_t kIsb = 0xd5033fdf;
constexpr uint32_t kWfi = 0xd503207f;

constexpr uint32_t imm26(int distance) { return static_cast<uint32_t>(distance) & 0x3ffffff; }
constexpr uint32_t imm19(int distance) { return static_cast<uint32_t>(distance) & 0x7ffff; }

constexpr uint32_t b(int distance) { return 0x14000000 | imm26(distance); }
constexpr uint32_t bl(int distance) { return 0x94000000 | imm26(distance); }
constexpr uint32_t b_ne(int distance) { return 0x54000001 | imm19(distance) << 5; }

}  // namespace sightline::test
