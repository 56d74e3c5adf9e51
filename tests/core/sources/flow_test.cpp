// What single packets mean, for both decoders.
#include <gtest/gtest.h>

#include "tests/core/support/machine.h"
#include "tests/core/support/opcodes.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {
namespace {

using Path = std::vector<Step>;
using GapCounts = std::map<GapKind, uint64_t>;

constexpr uint64_t kMain = 0x1000, kLeaf = 0x1018, kIdle = 0x1020, kKernel = 0xffff'8000'0000'0000;
constexpr Context kUser{kThread};

class Packets : public testing::TestWithParam<bool> {
 protected:
  Packets() {
    machine_.map(kMain, {{"main", {kNop, kNop, b_ne(-2), bl(3), kSvc, b(-5)}},
                         {"leaf", {kNop, kRet}},
                         {"idle", {kIsb, kWfi, b(-2)}}});
    machine_.map(kKernel, {{"handler", {kNop, kEret}}});
  }

  static TraceWriter from(uint64_t address, Context context = kUser) {
    return TraceWriter().sync().trace_on().address(address, context);
  }
  Decoded decode(const Bytes& trace, bool framed = false) const {
    return machine_.decode(trace, {.opencsd = GetParam(), .framed = framed});
  }
  Decoded decode(TraceWriter trace) const { return decode(trace.bytes()); }

  Machine machine_;
};

TEST_P(Packets, AnAtomResolvesOneBranch) {
  EXPECT_EQ(decode(from(kMain).atoms("ENEE")).path(),
            (Path{{7, kMain, kMain + 12}, {7, kMain, kMain + 16}, {7, kLeaf, kLeaf + 8}}));
}

TEST_P(Packets, NothingCountsBeforeTheFirstSync) {
  Decoded decoded = decode(
      TraceWriter().address(kLeaf, kUser).atoms("E").sync().atoms("EE").address(kMain, kUser).atoms("E"));
  EXPECT_EQ(decoded.path(), (Path{{7, kMain, kMain + 12}}));
  EXPECT_EQ(decoded.gaps, GapCounts{});
}

TEST_P(Packets, AtomsBetweenASyncAndItsAddressCount) {
  EXPECT_EQ(decode(from(kMain).atoms("E").sync().atoms("E").address(kMain, kUser).atoms("E")).profile["main"],
            9U);
}

TEST_P(Packets, AnExceptionEndsInsideABlock) {
  Decoded decoded = decode(from(kMain)
                               .exception(kMain + 4)
                               .address(kKernel, {kThread, 1})
                               .atoms("E")
                               .address(kMain + 4, kUser)
                               .atoms("N"));
  EXPECT_EQ(decoded.path(),
            (Path{{7, kMain, kMain + 4}, {7, kKernel, kKernel + 8}, {7, kMain + 4, kMain + 12}}));
  EXPECT_EQ(decoded.exceptions, 1U);
}

TEST_P(Packets, ASystemCallIsTheLastInstructionOfItsRange) {
  EXPECT_EQ(decode(from(kMain + 16).exception(kMain + 20)).path(), (Path{{7, kMain + 16, kMain + 20}}));
}

TEST_P(Packets, AnExceptionBeyondABranchShowsThatTheCodeIsWrong) {
  Decoded decoded = decode(from(kMain).exception(kMain + 20));
  EXPECT_EQ(decoded.path(), Path{});
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kCodeMismatch, 1}}));
}

TEST_P(Packets, RangesBeforeAContextBelongToTheOldThread) {
  EXPECT_EQ(decode(from(kMain).atoms("E").context({8}).atoms("E")).path(),
            (Path{{7, kMain, kMain + 12}, {8, kMain, kMain + 12}}));
}

TEST_P(Packets, OnlyTheConfiguredRegisterNamesTheThread) {
  machine_.units[0].configr = 0x8080;
  EXPECT_EQ(decode(from(kMain, {8, 0, true}).context({9}).atoms("E")).path(), (Path{{8, kMain, kMain + 12}}));
  machine_.units[0].configr = 0;
  EXPECT_EQ(decode(from(kMain, {8}).atoms("E")).path(), (Path{{kThread, kMain, kMain + 12}}));
}

TEST_P(Packets, AGuestIsNotWalkedWithTheHostsKernel) {
  machine_.units[0].configr = 0x8080;
  Decoded decoded =
      decode(from(kKernel, {kThread, 1, true}).atoms("E").address(kKernel, {kThread, 2, true}).atoms("E"));
  EXPECT_EQ(decoded.path(), (Path{{7, kKernel, kKernel + 8}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kMissingCode, 1}}));
}

TEST_P(Packets, MissingCodeIsAGapUpToTheNextAddress) {
  Decoded decoded = decode(from(0x9000).atoms("EENE").address(kLeaf).atoms("E"));
  EXPECT_EQ(decoded.path(), (Path{{7, kLeaf, kLeaf + 8}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kMissingCode, 1}}));
}

TEST_P(Packets, AnOverflowAndACorruptPacketAreGapsUpToTheNextSync) {
  for (const auto& [packet, kind] :
       {std::pair{Bytes{0x00, 0x05}, GapKind::kOverflow}, {Bytes{0x08}, GapKind::kCorrupt}}) {
    Decoded decoded = decode(from(kMain)
                                 .atoms("E")
                                 .raw(packet)
                                 .address(kMain, kUser)
                                 .atoms("E")
                                 .sync()
                                 .address(kLeaf, kUser)
                                 .atoms("E"));
    EXPECT_EQ(decoded.path(), (Path{{7, kMain, kMain + 12}, {7, kLeaf, kLeaf + 8}}));
    EXPECT_EQ(decoded.gaps, (GapCounts{{kind, 1}}));
  }
}

TEST_P(Packets, APacketThatTheBufferCutsIsNoFault) {
  EXPECT_EQ(decode(from(kLeaf).atoms("E").raw({0x9d, 0x00})).gaps, GapCounts{});
}

TEST_P(Packets, WaitsTakeAnAtomOnlyWhereTheUnitSaysSo) {
  EXPECT_EQ(decode(from(kIdle).atoms("EE")).profile["idle"], 3U);
  machine_.units[0].idr2 |= 1U << 31;
  EXPECT_EQ(decode(from(kIdle).atoms("EE")).profile["idle"], 2U);
}

TEST_P(Packets, AReturnWithoutAnAddressPopsTheReturnStack) {
  machine_.units[0].configr |= 1U << 12;
  EXPECT_EQ(decode(from(kMain + 12).atoms("EEE")).path(),
            (Path{{7, kMain + 12, kMain + 16}, {7, kLeaf, kLeaf + 8}, {7, kMain + 16, kMain + 24}}));
  const Decoded emptied = decode(from(kMain + 12).atoms("E").sync().address(kLeaf, kUser).atoms("EE"));
  EXPECT_EQ(emptied.gaps, (GapCounts{{GapKind::kNoPath, 1}}));
}

TEST_P(Packets, CycleCountsAddTheThreshold) {
  machine_.units[0].configr |= 1U << 4;
  EXPECT_EQ(decode(TraceWriter()
                       .sync(200)
                       .address(kMain, kUser)
                       .atoms("E")
                       .cycles(3)
                       .atoms("E")
                       .cycles(12)
                       .atoms("E")
                       .cycles(5000))
                .cycles,
            5615U);
}

/// The cycles of three blocks, of 3, 1 and 2 instructions, that one count covers.
std::map<uint64_t, double> block_cycles(Machine& machine, bool opencsd, uint32_t threshold, uint32_t count) {
  machine.units[0].configr |= 1U << 4;
  // The first count reaches back before the trace.
  TraceWriter trace = TraceWriter()
                          .sync(threshold)
                          .address(kMain, kUser)
                          .atoms("E")
                          .cycles(900)
                          .atoms("NEE")
                          .cycles(count - threshold);
  return machine.decode(trace.bytes(), {.opencsd = opencsd, .cycles = true}).block_cycles;
}

TEST_P(Packets, BlocksShareACycleCountByTheirInstructions) {
  EXPECT_EQ(block_cycles(machine_, GetParam(), 12, 12),
            (std::map<uint64_t, double>{{kMain, 6}, {kMain + 12, 2}, {kLeaf, 4}}));
}

TEST_P(Packets, TheBlockThatPassesTheThresholdHasTheExcess) {
  const auto cycles = block_cycles(machine_, GetParam(), 4, 103);
  EXPECT_EQ(cycles.at(kMain), 100);
  EXPECT_DOUBLE_EQ(cycles.at(kMain + 12) + cycles.at(kLeaf), 3);
}

TEST_P(Packets, ACoarseCycleCountTimesNoBlock) {
  EXPECT_TRUE(block_cycles(machine_, GetParam(), 256, 300).empty());
}

TEST_P(Packets, AnExceptionInsideAThumbInstructionEndsTheRangeBeforeIt) {
  // Two of `nop`, then `nop.w`, then more of `nop`.
  constexpr uint32_t kTwoNops = 0xbf00bf00, kWideNop = 0x8000f3af;
  machine_.map(0x8000, {{"thumb", {kTwoNops, kWideNop, kTwoNops, kTwoNops}}});
  // Short addresses of instruction set 1, which is Thumb, and an IRQ between them.
  const Bytes start{0x96, 0x00}, irq{0x06, 0x1d}, inside{0x96, 0x03};
  Decoded decoded =
      decode(from(0x8000, {.thread = kThread, .aarch64 = false}).raw(start).raw(irq).raw(inside));
  EXPECT_EQ(decoded.path(), (Path{{7, 0x8000, 0x8004}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kCodeMismatch, 1}}));
}

TEST_P(Packets, Aarch32GoesToOpenCsd) {
  constexpr uint32_t kArmNop = 0xe320f000;
  constexpr uint32_t kArmBranchBack = 0xeafffffd;
  machine_.map(0x8000, {{"spin", {kArmNop, kArmBranchBack}}});
  Decoded decoded = decode(from(0x8000, {.thread = kThread, .aarch64 = false}).atoms("EE"));
  EXPECT_EQ(decoded.path(), (Path{{7, 0x8000, 0x8008}, {7, 0x8000, 0x8008}}));
  EXPECT_EQ(decoded.used_opencsd, !GetParam());
}

TEST_P(Packets, ABarrierResetsEverySource) {
  Bytes frames = frames_of({{0x10, from(kMain).atoms("E").bytes()}}, 0);
  for (int word = 0; word < 4; ++word) frames.insert(frames.end(), {0xff, 0xff, 0xff, 0x7f});
  std::ranges::copy(
      frames_of({{0x10, TraceWriter().atoms("EE").sync().address(kLeaf, kUser).atoms("E").bytes()}}, 0),
      std::back_inserter(frames));
  Decoded decoded = decode(frames, true);
  EXPECT_EQ(decoded.path(), (Path{{7, kMain, kMain + 12}, {7, kLeaf, kLeaf + 8}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kBarrier, 1}}));
}

TEST_P(Packets, BytesOfAnUnknownIdAreCountedAndReservedOnesAreNot) {
  const Bytes trace = from(kMain).atoms("E").bytes();
  Decoded decoded = decode(frames_of({{0x10, trace}, {0x22, trace}, {0x7d, trace}}, 0), true);
  EXPECT_EQ(decoded.path(), (Path{{7, kMain, kMain + 12}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kUnknownTraceId, trace.size()}}));
}

INSTANTIATE_TEST_SUITE_P(Both, Packets, testing::Bool(),
                         [](const auto& info) { return info.param ? "OpenCsd" : "Walker"; });

}  // namespace
}  // namespace sightline::test
