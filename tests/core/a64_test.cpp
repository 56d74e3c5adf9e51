#include "core/arch/a64.h"

#include <gtest/gtest.h>

#include <random>

#include "tests/core/support/stock_opencsd.h"

namespace sightline::test {
namespace {

Exit exit_of(const Instruction& instruction) {
  switch (instruction.kind) {
    case Instruction::kDirect:
      return instruction.links ? Exit::kCall : Exit::kJump;
    case Instruction::kIndirect:
      return instruction.links     ? Exit::kIndirectCall
             : instruction.returns ? Exit::kReturn
                                   : Exit::kIndirectJump;
    case Instruction::kBarrier:
      return Exit::kBarrier;
    default:
      return Exit::kNone;
  }
}

void expect_as_opencsd(uint32_t opcode, bool waits) {
  constexpr uint64_t kAddress = uint64_t{1} << 40;
  if (is_register_compare_branch(opcode)) return;
  const Instruction expected = decode_with_opencsd(opcode, kAddress, waits);
  const Branch branch = classify_a64(opcode, waits);
  ASSERT_EQ(branch.exit, exit_of(expected)) << std::hex << opcode;
  if (expected.kind == Instruction::kDirect) {
    ASSERT_EQ(kAddress + static_cast<uint64_t>(int64_t{branch.displacement}), expected.target)
        << std::hex << opcode;
  }
}

TEST(A64, RandomOpcodesAreWhatOpenCsdTakesThemFor) {
  std::mt19937 random(1);
  for (int n = 0; n < 1'000'000 && !HasFailure(); ++n)
    expect_as_opencsd(static_cast<uint32_t>(random()), n % 2 == 0);
}

TEST(A64, SoAreAllHintsBarriersAndBranchesToRegisters) {
  for (const uint32_t high :
       {0xd503U, 0xd523U, 0xd61fU, 0xd63fU, 0xd65fU, 0xd69fU, 0xd6bfU, 0xd71fU, 0xd73fU, 0x5500U, 0x553fU}) {
    for (uint32_t low = 0; low <= 0xffff && !HasFailure(); ++low) {
      for (const bool waits : {false, true}) expect_as_opencsd(high << 16 | low, waits);
    }
  }
}

TEST(A64, CompareAndBranchHasNineBitsOfDistance) {
  constexpr uint32_t kCbeq = 0x74c10000;  // w0, w1
  EXPECT_EQ(classify_a64(kCbeq | 2 << 5, false).exit, Exit::kJump);
  EXPECT_EQ(classify_a64(kCbeq | 2 << 5, false).displacement, 8);
  EXPECT_EQ(classify_a64(kCbeq | 0x100 << 5, false).displacement, -1024);
}

}  // namespace
}  // namespace sightline::test
