// Checks our classifier of A64 branches against the instruction decoder of OpenCSD, Arm's library for
// decoding trace. The two must agree on which instructions end a block of traced code, and on where they go.

#include "core/arch/a64.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

BlockExit expected_exit(const Instruction& instruction) {
  switch (instruction.kind) {
    case Instruction::kDirect:
      return instruction.links ? BlockExit::kCall : BlockExit::kJump;
    case Instruction::kIndirect:
      if (instruction.links) return BlockExit::kIndirectCall;
      return instruction.returns ? BlockExit::kReturn : BlockExit::kIndirectJump;
    case Instruction::kBarrier:
      return BlockExit::kBarrier;
    default:
      return BlockExit::kNone;
  }
}

void expect_same_as_opencsd(uint32_t opcode, bool waits_are_branches) {
  constexpr uint64_t kAddress = uint64_t{1} << 40;
  // OpenCSD does not know these instructions.
  if (is_register_compare_branch(opcode)) return;
  const Instruction expected = decode_with_opencsd(opcode, kAddress, waits_are_branches);
  const Branch branch = classify_a64(opcode, waits_are_branches);
  ASSERT_EQ(branch.exit, expected_exit(expected)) << std::hex << opcode;
  if (expected.kind == Instruction::kDirect) {
    ASSERT_EQ(kAddress + static_cast<uint64_t>(int64_t{branch.displacement}), expected.target)
        << std::hex << opcode;
  }
}

TEST(A64, AgreesWithOpenCsdOnRandomOpcodes) {
  std::mt19937 random(1);
  for (int n = 0; n < 1'000'000 && !HasFailure(); ++n) {
    expect_same_as_opencsd(static_cast<uint32_t>(random()), /*waits_are_branches=*/n % 2 == 0);
  }
}

// These encodings fix so many bits that random opcodes would hardly ever hit them.
TEST(A64, AgreesWithOpenCsdOnAllHintsBarriersAndBranchesToRegisters) {
  constexpr std::array<uint32_t, 11> kUpperHalves{
      0xd503,  // hints, barriers, WFET and WFIT
      0xd523,  // TSTART
      0xd61f,  // BR, BRAAZ
      0xd63f,  // BLR, BLRAAZ
      0xd65f,  // RET, RETAA
      0xd69f,  // ERET, ERETAA
      0xd6bf,  // DRPS
      0xd71f,  // BRAA
      0xd73f,  // BLRAA
      0x5500,  // RETAASPPC
      0x553f,  // RETABSPPC
  };
  for (const uint32_t upper_half : kUpperHalves) {
    for (uint32_t lower_half = 0; lower_half <= 0xffff && !HasFailure(); ++lower_half) {
      const uint32_t opcode = upper_half << 16 | lower_half;
      expect_same_as_opencsd(opcode, /*waits_are_branches=*/false);
      expect_same_as_opencsd(opcode, /*waits_are_branches=*/true);
    }
  }
}

/// Encodes `cbeq w0, w1, label`, where the label is `distance` instructions away.
constexpr uint32_t cbeq(int distance) {
  return 0x74c10000 | bits(static_cast<uint32_t>(distance), 8, 0) << 5;
}

TEST(A64, CompareAndBranchHasNineBitsOfDistance) {
  const Branch forward = classify_a64(cbeq(2), /*waits_are_branches=*/false);
  EXPECT_EQ(forward.exit, BlockExit::kJump);
  EXPECT_EQ(forward.displacement, 8);

  const Branch farthest_back = classify_a64(cbeq(-256), /*waits_are_branches=*/false);
  EXPECT_EQ(farthest_back.displacement, -1024);
}

}  // namespace
}  // namespace sightline::test
