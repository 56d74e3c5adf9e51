// Tests how calls are timed from the timestamps and cycle counts of instruction trace. Each test writes a
// short trace of a made-up program, and expects a line "function start-end instructions/work" for each call,
// indented by its depth. Work is the call's time without pauses, which are shown in brackets. A "?" marks a
// call whose start the trace does not show.

#include <gtest/gtest.h>

#include "tests/core/support/machine.h"
#include "tests/core/support/opcodes.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {
namespace {

constexpr uint64_t kKernel = 0xffff'8000'0000'0000;
constexpr uint64_t kInstructionBytes = 4;
/// No code is mapped at this address.
constexpr uint64_t kMissingCode = 0x9000;
/// The bits TS and CCI of the trace unit's register TRCCONFIGR.
constexpr uint32_t kTimestampsEnabled = 1U << 11;
constexpr uint32_t kCycleCountsEnabled = 1U << 4;

class Calls : public testing::Test {
 protected:
  Calls() {
    machine_.units[0].configr |= kTimestampsEnabled | kCycleCountsEnabled;
    machine_.units[0].on_perf_clock = 1;
    machine_.map(0x1000, {{"main", {kNop, kBlr, kNop, b(-3)}}, {"work", {kNop, kSvc, kNop, kRet}}});
    machine_.map(kKernel, {{"handler", {kNop, kNop, kEret}}});
  }

  uint64_t address_of(const std::string& function, unsigned instruction = 0) const {
    return machine_.address_of(function) + kInstructionBytes * instruction;
  }
  /// Returns a trace in which two instructions of main take 20 ns and call work.
  TraceWriter trace_into_work() const {
    return TraceWriter()
        .sync(0)
        .trace_on()
        .address(address_of("main"), {kThread})
        .timestamp(100)
        .atoms("E")
        .address(address_of("work"))
        .timestamp(120);
  }
  /// Ends the trace at `time`, after the rest of work and two instructions of main, and lists its calls.
  std::string calls_after_return(TraceWriter trace, uint64_t time) const {
    trace.atoms("E").address(address_of("main", 2)).atoms("E").timestamp(time);
    return machine_.decode(trace.bytes(), {.axis = Axis::kTime}).calls;
  }

  Machine machine_;
};

TEST_F(Calls, ShareTheTimeBetweenTwoTimestampsByTheirInstructions) {
  EXPECT_EQ(calls_after_return(trace_into_work(), 150), "main? 100-150 8/50\n work 120-140 4/20\n");
}

TEST_F(Calls, CountAStallAsWork) {
  EXPECT_EQ(calls_after_return(trace_into_work().timestamp(170), 180),
            "main? 100-180 8/80\n work 120-160 4/40\n");
}

TEST_F(Calls, LeaveOutASystemCallBetweenTwoTimestamps) {
  EXPECT_EQ(calls_after_return(trace_into_work()
                                   .system_call(address_of("work", 2))
                                   .timestamp(140)
                                   .trace_on()
                                   .address(address_of("work", 2), {kThread})
                                   .timestamp(1000),
                               1040),
            "main? 100-1040 8/80\n work 120-1020 4/40\n  [call] 140-1000 0/0\n");
}

TEST_F(Calls, RunAtTheUsualRateBesideAPauseThatNoTimestampBounds) {
  EXPECT_EQ(calls_after_return(trace_into_work()
                                   .exception(address_of("work", 1))
                                   .trace_on()
                                   .address(address_of("work", 1), {kThread}),
                               1000),
            "main? 100-1000 8/80\n work 120-980 4/40\n  [interrupt] 130-950 0/0\n");
}

TEST_F(Calls, LeaveOutAHandlerThatIsTraced) {
  EXPECT_EQ(calls_after_return(trace_into_work()
                                   .exception(address_of("work", 1))
                                   .address(kKernel, {kThread, 1})
                                   .atoms("E")
                                   .address(address_of("work", 1), {kThread}),
                               210),
            "main? 100-210 8/80\n work 120-190 4/40\n  [interrupt] 130-160 3/30\n   handler 130-160 3/30\n");
}

TEST_F(Calls, LeaveOutTheTimeInWhichAnotherThreadRuns) {
  EXPECT_EQ(calls_after_return(trace_into_work()
                                   .system_call(address_of("work", 2))
                                   .timestamp(140)
                                   .trace_on()
                                   .address(address_of("main", 2), {kThread + 1})
                                   .timestamp(500)
                                   .atoms("E")
                                   .timestamp(520)
                                   .exception(address_of("main"))
                                   .trace_on()
                                   .address(address_of("work", 2), {kThread})
                                   .timestamp(1000),
                               1040),
            "main? 100-1040 8/80\n work 120-1020 4/40\n  [off] 140-1000 0/0\nmain? 500-520 2/20\n");
}

TEST_F(Calls, LeaveOutAGap) {
  EXPECT_EQ(calls_after_return(trace_into_work()
                                   .exception(address_of("work", 1))
                                   .timestamp(130)
                                   .overflow()
                                   .sync(0)
                                   .trace_on()
                                   .address(address_of("work", 3), {kThread})
                                   .timestamp(700),
                               730),
            "main? 100-730 6/60\n work 120-710 2/20\n  [gap] 130-700 0/0\n");
}

TEST_F(Calls, GiveMissingCodeTheTimeThatItTook) {
  TraceWriter trace = trace_into_work()
                          .atoms("E")
                          .address(address_of("main", 1))
                          .atoms("E")
                          .address(kMissingCode)
                          .timestamp(170)
                          .atoms("NE")
                          .address(address_of("main", 2))
                          .timestamp(900)
                          .atoms("E")
                          .timestamp(920);
  EXPECT_EQ(machine_.decode(trace.bytes(), {.axis = Axis::kTime}).calls,
            "main? 100-920 9/90\n work 120-160 4/40\n [missing] 170-900 0/0\n");
}

TEST_F(Calls, AreMeasuredInCyclesOrInstructionsToo) {
  TraceWriter trace = trace_into_work().cycles(30).atoms("E").address(address_of("main", 2)).cycles(400);
  trace.atoms("E").cycles(2);
  EXPECT_EQ(machine_.decode(trace.bytes(), {.axis = Axis::kCycles}).calls,
            "main? 0-432 8/432\n work 30-430 4/400\n");
  EXPECT_EQ(machine_.decode(trace.bytes(), {.axis = Axis::kInstructions}).calls,
            "main? 0-8 8/8\n work 2-6 4/4\n");
}

TEST_F(Calls, OfCallersThatOnlyAReturnRevealsBeginWithTheTrace) {
  EXPECT_EQ(
      calls_after_return(
          TraceWriter().sync(0).trace_on().address(address_of("work", 2), {kThread}).timestamp(100), 140),
      "main? 100-140 4/40\n work? 100-120 2/20\n");
}

TEST(LevelOfDetail, KeepsLongCallsAndTheLongestShortOneOfEachCell) {
  std::vector<CallRow> rows;
  LevelOfDetail detail({.from = 10, .until = 100, .resolution = 8}, rows);
  const std::vector<std::pair<double, double>> calls{{0, 5},   {16, 17}, {18, 22},  {22, 23},
                                                     {24, 25}, {26, 60}, {101, 200}};
  for (const auto& [start, end] : calls) {
    detail.add({.start = start, .end = end, .from = start, .until = end});
  }
  // Each row is compared as its start, the number of calls that it stands for, and the range of those.
  std::vector<std::array<double, 4>> got;
  std::ranges::transform(rows, std::back_inserter(got), [](const CallRow& row) {
    return std::array{row.start, row.count, row.from, row.until};
  });
  EXPECT_EQ(got, (std::vector<std::array<double, 4>>{{18, 3, 16, 23}, {24, 1, 24, 25}, {26, 1, 26, 60}}));
}

}  // namespace
}  // namespace sightline::test
