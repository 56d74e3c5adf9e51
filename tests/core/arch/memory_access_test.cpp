// Checks what is read from the opcode of an A64 load or store: how many bytes it accesses, whether it both
// reads and writes them, and whether they are on the stack. The opcodes come from the GNU assembler.

#include "core/arch/memory_access.h"

#include <gtest/gtest.h>

namespace sightline::test {
namespace {

struct Case {
  const char* assembly;
  uint32_t opcode;
  MemoryAccess expected;
};

TEST(MemoryAccess, IsDecodedFromTheOpcode) {
  const std::vector<Case> cases{
      {"ldrb w0, [x1]", 0x39400020, {.size = 1}},
      {"strh w0, [x1, #2]", 0x79000420, {.size = 2}},
      {"ldrsw x0, [x1, x2]", 0xb8a26820, {.size = 4}},
      {"ldr x0, [sp, #8]", 0xf94007e0, {.size = 8, .on_stack = true}},
      {"ldur q0, [x1, #-1]", 0x3cdff020, {.size = 16}},
      {"str b0, [x1]", 0x3d000020, {.size = 1}},
      {"ldr d0, [x1], #8", 0xfc408420, {.size = 8}},
      {"ldraa x0, [x1]", 0xf8200420, {.size = 8}},
      {"ldr w0, .", 0x18000000, {.size = 4}},
      {"ldr q0, .", 0x9c000000, {.size = 16}},
      {"ldp w0, w1, [x2]", 0x29400440, {.size = 8}},
      {"ldpsw x0, x1, [x2]", 0x69400440, {.size = 8}},
      {"stp x29, x30, [sp, #-16]!", 0xa9bf7bfd, {.size = 16, .on_stack = true}},
      {"stnp q0, q1, [x2]", 0xac000440, {.size = 32}},
      {"ldaxr w0, [x1]", 0x885ffc20, {.size = 4}},
      {"stlrb w0, [x1]", 0x089ffc20, {.size = 1}},
      {"ldxp x0, x1, [x2]", 0xc87f0440, {.size = 16}},
      {"ldapr x0, [x1]", 0xf8bfc020, {.size = 8}},
      {"stlurh w0, [x1, #2]", 0x59002020, {.size = 2}},
      {"ldaddal x0, x1, [x2]", 0xf8e00041, {.size = 8, .updates = true}},
      {"swph w0, w1, [x2]", 0x78208041, {.size = 2, .updates = true}},
      {"casal w0, w1, [x2]", 0x88e0fc41, {.size = 4, .updates = true}},
      {"casp x0, x1, x2, x3, [x4]", 0x48207c82, {.size = 16, .updates = true}},
      {"ld1 {v0.16b}, [x1]", 0x4c407020, {.size = 16}},
      {"st1 {v0.2s-v2.2s}, [x1]", 0x0c006820, {.size = 24}},
      {"ld4 {v0.4s-v3.4s}, [x1], #64", 0x4cdf0820, {.size = 64}},
      {"ld1 {v0.h}[3], [x1]", 0x0d405820, {.size = 2}},
      {"st2 {v0.d-v1.d}[1], [x1]", 0x4d208420, {.size = 16}},
      {"ld3r {v0.4s-v2.4s}, [x1]", 0x4d40e820, {.size = 12}},
      {"stg x0, [x1]", 0xd9200820, {.size = 16}},
      {"add x0, x1, x2", 0x8b020020, {.size = 0}},
  };
  for (const auto& [assembly, opcode, expected] : cases) {
    SCOPED_TRACE(assembly);
    const MemoryAccess access = decode_access(opcode);
    EXPECT_EQ(access.size, expected.size);
    EXPECT_EQ(access.updates, expected.updates);
    EXPECT_EQ(access.on_stack, expected.on_stack);
  }
}

}  // namespace
}  // namespace sightline::test
