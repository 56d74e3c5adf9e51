// Each line of a result is "function start-end instructions/work".
#include <gtest/gtest.h>

#include "tests/core/support/machine.h"
#include "tests/core/support/opcodes.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {
namespace {

constexpr uint64_t kKernel = 0xffff'8000'0000'0000;

class Calls : public testing::Test {
 protected:
  Calls() {
    machine_.units[0].configr |= 1U << 11 | 1U << 4;  // timestamps and cycle counts
    machine_.units[0].dated = 1;
    machine_.map(0x1000, {{"main", {kNop, kBlr, kNop, b(-3)}}, {"work", {kNop, kSvc, kNop, kRet}}});
    machine_.map(kKernel, {{"handler", {kNop, kNop, kEret}}});
  }

  uint64_t at(const std::string& function, unsigned instruction = 0) const {
    return machine_.address_of(function) + uint64_t{4} * instruction;
  }
  /// Two instructions of main, which take 20 ns, have called work.
  TraceWriter called() const {
    return TraceWriter()
        .sync(0)
        .trace_on()
        .address(at("main"), {kThread})
        .timestamp(100)
        .atoms("E")
        .address(at("work"))
        .timestamp(120);
  }
  /// The rest of work, and two instructions of main.
  std::string returning(TraceWriter trace, uint64_t time, Axis axis = Axis::kTime) const {
    trace.atoms("E").address(at("main", 2)).atoms("E").timestamp(time);
    return machine_.decode(trace.bytes(), {.axis = axis}).calls;
  }

  Machine machine_;
};

TEST_F(Calls, ShareTheTimeBetweenTwoTimestampsByTheirInstructions) {
  EXPECT_EQ(returning(called(), 150), "main? 100-150 8/50\n work 120-140 4/20\n");
}

TEST_F(Calls, CountAStallAsWork) {
  EXPECT_EQ(returning(called().timestamp(170), 180), "main? 100-180 8/80\n work 120-160 4/40\n");
}

TEST_F(Calls, LeaveOutASystemCallBetweenTwoTimestamps) {
  EXPECT_EQ(returning(called()
                          .system_call(at("work", 2))
                          .timestamp(140)
                          .trace_on()
                          .address(at("work", 2), {kThread})
                          .timestamp(1000),
                      1040),
            "main? 100-1040 8/80\n work 120-1020 4/40\n  [call] 140-1000 0/0\n");
}

TEST_F(Calls, RunAtTheUsualRateBesideAPauseThatNoTimestampBounds) {
  EXPECT_EQ(returning(called().exception(at("work", 1)).trace_on().address(at("work", 1), {kThread}), 1000),
            "main? 100-1000 8/80\n work 120-980 4/40\n  [interrupt] 130-950 0/0\n");
}

TEST_F(Calls, LeaveOutAHandlerThatIsTraced) {
  EXPECT_EQ(returning(called()
                          .exception(at("work", 1))
                          .address(kKernel, {kThread, 1})
                          .atoms("E")
                          .address(at("work", 1), {kThread}),
                      210),
            "main? 100-210 8/80\n work 120-190 4/40\n  [interrupt] 130-160 3/30\n   handler 130-160 3/30\n");
}

TEST_F(Calls, LeaveOutTheTimeInWhichAnotherThreadRuns) {
  EXPECT_EQ(returning(called()
                          .system_call(at("work", 2))
                          .timestamp(140)
                          .trace_on()
                          .address(at("main", 2), {kThread + 1})
                          .timestamp(500)
                          .atoms("E")
                          .timestamp(520)
                          .exception(at("main"))
                          .trace_on()
                          .address(at("work", 2), {kThread})
                          .timestamp(1000),
                      1040),
            "main? 100-1040 8/80\n work 120-1020 4/40\n  [off] 140-1000 0/0\nmain? 500-520 2/20\n");
}

TEST_F(Calls, LeaveOutAGap) {
  EXPECT_EQ(returning(called()
                          .exception(at("work", 1))
                          .timestamp(130)
                          .overflow()
                          .sync(0)
                          .trace_on()
                          .address(at("work", 3), {kThread})
                          .timestamp(700),
                      730),
            "main? 100-730 6/60\n work 120-710 2/20\n  [gap] 130-700 0/0\n");
}

TEST_F(Calls, GiveMissingCodeTheTimeThatItTook) {
  TraceWriter trace = called()
                          .atoms("E")
                          .address(at("main", 1))
                          .atoms("E")
                          .address(0x9000)
                          .timestamp(170)
                          .atoms("NE")
                          .address(at("main", 2))
                          .timestamp(900)
                          .atoms("E")
                          .timestamp(920);
  EXPECT_EQ(machine_.decode(trace.bytes(), {.axis = Axis::kTime}).calls,
            "main? 100-920 9/90\n work 120-160 4/40\n [missing] 170-900 0/0\n");
}

TEST_F(Calls, AreMeasuredInCyclesOrInstructionsToo) {
  TraceWriter trace = called().cycles(30).atoms("E").address(at("main", 2)).cycles(400);
  trace.atoms("E").cycles(2);
  EXPECT_EQ(machine_.decode(trace.bytes(), {.axis = Axis::kCycles}).calls,
            "main? 0-432 8/432\n work 30-430 4/400\n");
  EXPECT_EQ(machine_.decode(trace.bytes(), {.axis = Axis::kInstructions}).calls,
            "main? 0-8 8/8\n work 2-6 4/4\n");
}

TEST_F(Calls, OfCallersThatOnlyAReturnRevealsBeginWithTheTrace) {
  EXPECT_EQ(returning(TraceWriter().sync(0).trace_on().address(at("work", 2), {kThread}).timestamp(100), 140),
            "main? 100-140 4/40\n work? 100-120 2/20\n");
}

TEST(LevelOfDetail, KeepsLongCallsAndTheLongestShortOneOfEachGrain) {
  std::vector<CallRow> rows;
  LevelOfDetail detail({.from = 10, .until = 100, .resolution = 8}, rows);
  for (const auto& [start, end] :
       {std::pair(0, 5), {16, 17}, {18, 22}, {22, 23}, {24, 25}, {26, 60}, {101, 200}}) {
    const auto [from, until] = std::pair<double, double>(start, end);
    detail.add({.start = from, .end = until, .from = from, .until = until});
  }
  std::vector<std::array<double, 4>> got;
  std::ranges::transform(rows, std::back_inserter(got), [](const CallRow& row) {
    return std::array{row.start, row.count, row.from, row.until};
  });
  EXPECT_EQ(got, (std::vector<std::array<double, 4>>{{18, 3, 16, 23}, {24, 1, 24, 25}, {26, 1, 26, 60}}));
}

}  // namespace
}  // namespace sightline::test
