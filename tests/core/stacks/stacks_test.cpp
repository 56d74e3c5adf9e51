// Tests the rules by which call stacks follow from instruction trace. Each test writes a short trace of a
// made-up program, in which an atom "E" is a taken branch and "N" one that is not taken. It expects folded
// stacks: a line for each stack, with the instructions that ran in it. A "?" marks a frame that is inferred,
// because the trace does not show it being entered.

#include <gtest/gtest.h>

#include "core/stacks/stack_joiner.h"
#include "tests/core/support/machine.h"
#include "tests/core/support/opcodes.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {
namespace {

constexpr uint64_t kKernel = 0xffff'8000'0000'0000;
constexpr uint64_t kInstructionBytes = 4;
/// No code is mapped at this address.
constexpr uint64_t kMissingCode = 0x9000;

class Stacks : public testing::Test {
 protected:
  Stacks() {
    machine_.map(0x1000, {{"main", {kBlr, kNop, b(-2)}},
                          {"outer", {kBlr, kRet}},
                          {"tail", {b(1)}},
                          {"leaf", {kNop, kRetaa}},
                          {"stub", {kBr}},
                          {"again", {b_ne(2), bl(-1), kRet}}});
    machine_.map(kKernel, {{"handler", {kEret}}});
  }

  uint64_t address_of(const std::string& function, unsigned instruction = 0) const {
    return machine_.address_of(function) + kInstructionBytes * instruction;
  }
  TraceWriter starting_in(const std::string& function) const {
    return TraceWriter().sync().trace_on().address(address_of(function), {kThread});
  }
  std::string stacks_of(TraceWriter trace) const { return machine_.decode(trace.bytes()).stacks; }

  Machine machine_;
};

TEST_F(Stacks, ACallPushesAndAReturnPops) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(address_of("leaf"))
                          .atoms("E")
                          .address(address_of("main", 1))
                          .atoms("E")),
            "main? 3\nmain?;leaf 2\n");
}

TEST_F(Stacks, ATailCallAndAStubReplaceTheirFrames) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(address_of("stub"))
                          .atoms("E")
                          .address(address_of("tail"))
                          .atoms("EE")),
            "main? 1\nmain?;leaf 2\nmain?;stub 1\nmain?;tail 1\n");
}

TEST_F(Stacks, RecursionNests) {
  EXPECT_EQ(stacks_of(starting_in("again")
                          .atoms("NENEEE")
                          .address(address_of("again", 2))
                          .atoms("E")
                          .address(address_of("again", 2))
                          .atoms("E")),
            "again? 3\nagain?;again 3\nagain?;again;again 2\n");
}

TEST_F(Stacks, AJumpIntoTheMiddleOfACallerUnwindsToIt) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(address_of("outer"))
                          .atoms("E")
                          .address(address_of("stub"))
                          .atoms("E")
                          .address(address_of("main", 1))
                          .atoms("E")),
            "main? 3\nmain?;outer 1\nmain?;outer;stub 1\n");
}

TEST_F(Stacks, ATraceThatStartsDeepLearnsItsCallersFromReturns) {
  EXPECT_EQ(stacks_of(starting_in("leaf")
                          .atoms("E")
                          .address(address_of("outer", 1))
                          .atoms("E")
                          .address(address_of("main", 1))
                          .atoms("E")),
            "main? 2\nmain?;outer? 1\nmain?;outer?;leaf? 2\n");
}

TEST_F(Stacks, TheKernelRunsOnTopOfWhatItInterrupts) {
  EXPECT_EQ(stacks_of(starting_in("leaf")
                          .exception(address_of("leaf", 1))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(address_of("leaf", 1), {kThread})
                          .atoms("E")),
            "leaf? 2\nleaf?;[interrupt];handler 1\n");
}

TEST_F(Stacks, AnInterruptAtAFunctionsEntryReturnsToThatCall) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(address_of("leaf"))
                          .exception(address_of("leaf"))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(address_of("leaf"), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\nmain?;leaf;[interrupt];handler 1\n");
}

TEST_F(Stacks, ASignalHandlerRunsOnTopOfWhatTheKernelInterrupted) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(address_of("leaf"))
                          .exception(address_of("leaf", 1))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(address_of("again"), {kThread})
                          .atoms("EE")
                          .address(address_of("stub"))
                          .system_call(address_of("stub"))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(address_of("leaf", 1), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\nmain?;leaf;[interrupt];handler 1\nmain?;leaf;again? "
            "2\nmain?;leaf;stub?;[call];handler 1\n");
}

TEST_F(Stacks, AKernelWhoseCodeIsMissingStillReturnsToWhatItInterrupted) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(address_of("leaf"))
                          .exception(address_of("leaf"))
                          .address(kKernel + kMissingCode, {kThread, 1})
                          .atoms("NE")
                          .address(address_of("leaf"), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\n");
}

TEST_F(Stacks, AfterAGapTheStackIsKeptOnlyIfItHasTheFunction) {
  const auto after_gap = [&](const std::string& function) {
    return stacks_of(starting_in("main")
                         .atoms("E")
                         .address(address_of("outer"))
                         .atoms("E")
                         .address(address_of("leaf"))
                         .overflow()
                         .sync()
                         .trace_on()
                         .address(address_of(function, 1), {kThread})
                         .atoms("E"));
  };
  EXPECT_EQ(after_gap("outer"), "main? 1\nmain?;outer 2\n");
  EXPECT_EQ(after_gap("leaf"), "leaf? 1\nmain? 1\nmain?;outer 1\n");
}

TEST_F(Stacks, EachThreadKeepsItsStackWhileAnotherRuns) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(address_of("leaf"))
                          .exception(address_of("leaf", 1))
                          .trace_on()
                          .address(address_of("outer"), {kThread + 1})
                          .atoms("E")
                          .trace_on()
                          .address(address_of("leaf", 1), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\nouter? 1\n");
}

TEST_F(Stacks, ACallbackFromMissingCodeLiesAboveIt) {
  EXPECT_EQ(stacks_of(starting_in("main")
                          .atoms("E")
                          .address(kMissingCode)
                          .atoms("NE")
                          .address(address_of("leaf"))
                          .atoms("E")
                          .address(kMissingCode + 0x10)
                          .atoms("E")
                          .address(address_of("main", 1))
                          .atoms("E")),
            "main? 3\nmain?;[missing];leaf? 2\n");
}

TEST_F(Stacks, RunawayDepthIsBoundedAndLosesNoInstruction) {
  constexpr size_t kCalls = 3000;
  TraceWriter trace = starting_in("again");
  for (size_t call = 0; call < kCalls; ++call) trace.atoms("NE");
  const std::string stacks = stacks_of(trace);
  EXPECT_EQ(std::ranges::count(stacks, '\n'), kMaxDepth);
  // Each call runs two instructions, and the deepest frame that is kept has those of all deeper ones.
  EXPECT_TRUE(stacks.ends_with(" " + std::to_string(2 * (kCalls - kMaxDepth + 1)) + "\n"));
}

TEST_F(Stacks, AStackThatRunsAwayIsDroppedAndAReplayAgrees) {
  TraceWriter trace = starting_in("again");
  for (size_t call = 0; call <= StackJoiner::kRunawayDepth; ++call) trace.atoms("NE");
  trace.overflow().sync().trace_on().address(address_of("leaf"), {kThread}).atoms("E");
  const Decoded decoded = machine_.decode(trace.bytes(), {.ranges = false, .axis = Axis::kInstructions});
  EXPECT_TRUE(decoded.stacks.ends_with("\nleaf? 2\n"));
  EXPECT_TRUE(decoded.replayed_stacks.ends_with("\nleaf 2\n"));
}

}  // namespace
}  // namespace sightline::test
