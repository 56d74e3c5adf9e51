#include "core/arch/memory_access.h"

#include <gtest/gtest.h>

namespace sightline::test {
namespace {

TEST(Access, HasTheWidthOfItsOpcode) {
  // Assembled by binutils.
  const std::vector<std::pair<uint32_t, Access>> cases{
      {0x39400020, {1}},                // ldrb w0, [x1]
      {0x79000420, {2}},                // strh w0, [x1, #2]
      {0xb8a26820, {4}},                // ldrsw x0, [x1, x2]
      {0xf94007e0, {8, false, true}},   // ldr x0, [sp, #8]
      {0x3cdff020, {16}},               // ldur q0, [x1, #-1]
      {0x3d000020, {1}},                // str b0, [x1]
      {0xfc408420, {8}},                // ldr d0, [x1], #8
      {0xf8200420, {8}},                // ldraa x0, [x1]
      {0x18000000, {4}},                // ldr w0, .
      {0x9c000000, {16}},               // ldr q0, .
      {0x29400440, {8}},                // ldp w0, w1, [x2]
      {0x69400440, {8}},                // ldpsw x0, x1, [x2]
      {0xa9bf7bfd, {16, false, true}},  // stp x29, x30, [sp, #-16]!
      {0xac000440, {32}},               // stnp q0, q1, [x2]
      {0x885ffc20, {4}},                // ldaxr w0, [x1]
      {0x089ffc20, {1}},                // stlrb w0, [x1]
      {0xc87f0440, {16}},               // ldxp x0, x1, [x2]
      {0xf8bfc020, {8}},                // ldapr x0, [x1]
      {0x59002020, {2}},                // stlurh w0, [x1, #2]
      {0xf8e00041, {8, true}},          // ldaddal x0, x1, [x2]
      {0x78208041, {2, true}},          // swph w0, w1, [x2]
      {0x88e0fc41, {4, true}},          // casal w0, w1, [x2]
      {0x48207c82, {16, true}},         // casp x0, x1, x2, x3, [x4]
      {0x4c407020, {16}},               // ld1 {v0.16b}, [x1]
      {0x0c006820, {24}},               // st1 {v0.2s-v2.2s}, [x1]
      {0x4cdf0820, {64}},               // ld4 {v0.4s-v3.4s}, [x1], #64
      {0x0d405820, {2}},                // ld1 {v0.h}[3], [x1]
      {0x4d208420, {16}},               // st2 {v0.d-v1.d}[1], [x1]
      {0x4d40e820, {12}},               // ld3r {v0.4s-v2.4s}, [x1]
      {0xd9200820, {16}},               // stg x0, [x1]
      {0x8b020020, {0}},                // add x0, x1, x2
  };
  for (const auto& [opcode, expected] : cases) {
    const Access access = decode_access(opcode);
    EXPECT_EQ(std::tie(access.size, access.updates, access.on_stack),
              std::tie(expected.size, expected.updates, expected.on_stack))
        << std::hex << opcode;
  }
}

}  // namespace
}  // namespace sightline::test
