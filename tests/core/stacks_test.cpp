#include <gtest/gtest.h>

#include "core/stacks/stack_joiner.h"
#include "tests/core/support/machine.h"
#include "tests/core/support/opcodes.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {
namespace {

constexpr uint64_t kKernel = 0xffff'8000'0000'0000;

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

  uint64_t at(const std::string& function, unsigned instruction = 0) const {
    return machine_.address_of(function) + uint64_t{4} * instruction;
  }
  TraceWriter from(const std::string& function) const {
    return TraceWriter().sync().trace_on().address(at(function), {kThread});
  }
  std::string stacks_of(TraceWriter trace) const { return machine_.decode(trace.bytes()).stacks; }

  Machine machine_;
};

TEST_F(Stacks, ACallPushesAndAReturnPops) {
  EXPECT_EQ(
      stacks_of(from("main").atoms("E").address(at("leaf")).atoms("E").address(at("main", 1)).atoms("E")),
      "main? 3\nmain?;leaf 2\n");
}

TEST_F(Stacks, ATailCallAndAStubReplaceTheirFrames) {
  EXPECT_EQ(stacks_of(from("main").atoms("E").address(at("stub")).atoms("E").address(at("tail")).atoms("EE")),
            "main? 1\nmain?;leaf 2\nmain?;stub 1\nmain?;tail 1\n");
}

TEST_F(Stacks, RecursionNests) {
  EXPECT_EQ(stacks_of(from("again")
                          .atoms("NENEEE")
                          .address(at("again", 2))
                          .atoms("E")
                          .address(at("again", 2))
                          .atoms("E")),
            "again? 3\nagain?;again 3\nagain?;again;again 2\n");
}

TEST_F(Stacks, AJumpIntoTheMiddleOfACallerUnwindsToIt) {
  EXPECT_EQ(stacks_of(from("main")
                          .atoms("E")
                          .address(at("outer"))
                          .atoms("E")
                          .address(at("stub"))
                          .atoms("E")
                          .address(at("main", 1))
                          .atoms("E")),
            "main? 3\nmain?;outer 1\nmain?;outer;stub 1\n");
}

TEST_F(Stacks, ATraceThatStartsDeepLearnsItsCallersFromReturns) {
  EXPECT_EQ(
      stacks_of(from("leaf").atoms("E").address(at("outer", 1)).atoms("E").address(at("main", 1)).atoms("E")),
      "main? 2\nmain?;outer? 1\nmain?;outer?;leaf? 2\n");
}

TEST_F(Stacks, TheKernelRunsOnTopOfWhatItInterrupts) {
  EXPECT_EQ(stacks_of(from("leaf")
                          .exception(at("leaf", 1))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(at("leaf", 1), {kThread})
                          .atoms("E")),
            "leaf? 2\nleaf?;[interrupt];handler 1\n");
}

TEST_F(Stacks, AnInterruptAtAFunctionsEntryReturnsToThatCall) {
  EXPECT_EQ(stacks_of(from("main")
                          .atoms("E")
                          .address(at("leaf"))
                          .exception(at("leaf"))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(at("leaf"), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\nmain?;leaf;[interrupt];handler 1\n");
}

TEST_F(Stacks, ASignalHandlerRunsOnTopOfWhatTheKernelInterrupted) {
  EXPECT_EQ(stacks_of(from("main")
                          .atoms("E")
                          .address(at("leaf"))
                          .exception(at("leaf", 1))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(at("again"), {kThread})
                          .atoms("EE")
                          .address(at("stub"))
                          .system_call(at("stub"))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(at("leaf", 1), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\nmain?;leaf;[interrupt];handler 1\nmain?;leaf;again? "
            "2\nmain?;leaf;stub?;[call];handler 1\n");
}

TEST_F(Stacks, AKernelThatWeLackIsLeftLikeOneThatWeHave) {
  EXPECT_EQ(stacks_of(from("main")
                          .atoms("E")
                          .address(at("leaf"))
                          .exception(at("leaf"))
                          .address(kKernel + 0x9000, {kThread, 1})
                          .atoms("NE")
                          .address(at("leaf"), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\n");
}

TEST_F(Stacks, AfterAGapTheStackIsKeptOnlyIfItHasTheFunction) {
  const auto after_gap = [&](const std::string& function) {
    return stacks_of(from("main")
                         .atoms("E")
                         .address(at("outer"))
                         .atoms("E")
                         .address(at("leaf"))
                         .overflow()
                         .sync()
                         .trace_on()
                         .address(at(function, 1), {kThread})
                         .atoms("E"));
  };
  EXPECT_EQ(after_gap("outer"), "main? 1\nmain?;outer 2\n");
  EXPECT_EQ(after_gap("leaf"), "leaf? 1\nmain? 1\nmain?;outer 1\n");
}

TEST_F(Stacks, EachThreadKeepsItsStackWhileAnotherRuns) {
  EXPECT_EQ(stacks_of(from("main")
                          .atoms("E")
                          .address(at("leaf"))
                          .exception(at("leaf", 1))
                          .trace_on()
                          .address(at("outer"), {kThread + 1})
                          .atoms("E")
                          .trace_on()
                          .address(at("leaf", 1), {kThread})
                          .atoms("E")),
            "main? 1\nmain?;leaf 2\nouter? 1\n");
}

TEST_F(Stacks, ACallbackFromMissingCodeLiesAboveIt) {
  EXPECT_EQ(stacks_of(from("main")
                          .atoms("E")
                          .address(0x9000)
                          .atoms("NE")
                          .address(at("leaf"))
                          .atoms("E")
                          .address(0x9010)
                          .atoms("E")
                          .address(at("main", 1))
                          .atoms("E")),
            "main? 3\nmain?;[missing];leaf? 2\n");
}

TEST_F(Stacks, RunawayDepthIsBoundedAndLosesNoInstruction) {
  TraceWriter trace = from("again");
  for (int call = 0; call < 3000; ++call) trace.atoms("NE");
  const std::string stacks = stacks_of(trace);
  EXPECT_EQ(std::ranges::count(stacks, '\n'), kMaxDepth);
  EXPECT_TRUE(stacks.ends_with(" " + std::to_string(2 * (3000 - kMaxDepth + 1)) + "\n"));
}

TEST_F(Stacks, AStackThatRunsAwayIsDroppedAndAReplayAgrees) {
  TraceWriter trace = from("again");
  for (size_t call = 0; call <= StackJoiner::kRunawayDepth; ++call) trace.atoms("NE");
  trace.overflow().sync().trace_on().address(at("leaf"), {kThread}).atoms("E");
  const Decoded decoded = machine_.decode(trace.bytes(), {.ranges = false, .axis = Axis::kInstructions});
  EXPECT_TRUE(decoded.stacks.ends_with("\nleaf? 2\n"));
  EXPECT_TRUE(decoded.replayed_stacks.ends_with("\nleaf 2\n"));
}

}  // namespace
}  // namespace sightline::test
