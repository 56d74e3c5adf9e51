// Tests what single packets of CoreSight trace mean, on a tiny program. Every test runs with both decoders:
// the walker, which is our own, and OpenCSD. An atom is the outcome of one branch, E for taken and N for not
// taken. A path is the address ranges that ran, each with its thread, and a gap is something that could not
// be decoded.

#include <gtest/gtest.h>

#include "tests/core/support/frame_writer.h"
#include "tests/core/support/machine.h"
#include "tests/core/support/opcodes.h"
#include "tests/core/support/trace_writer.h"

namespace sightline::test {
namespace {

using GapCounts = std::map<GapKind, uint64_t>;

constexpr uint64_t kMain = 0x1000, kLeaf = 0x1018, kIdle = 0x1020, kKernel = 0xffff'8000'0000'0000;
constexpr int32_t kOtherThread = kThread + 1;
constexpr Context kUser{.thread = kThread};

/// The parameter says whether OpenCSD decodes.
class Packets : public testing::TestWithParam<bool> {
 protected:
  Packets() {
    // `main` loops over three instructions, calls `leaf`, makes a system call, and starts again.
    machine_.map(kMain, {{"main", {kNop, kNop, b_ne(-2), bl(3), kSvc, b(-5)}},
                         {"leaf", {kNop, kRet}},
                         {"idle", {kIsb, kWfi, b(-2)}}});
    machine_.map(kKernel, {{"handler", {kNop, kEret}}});
  }

  /// Returns a trace that starts at `address`.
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
            (Path{{kThread, kMain, kMain + 12}, {kThread, kMain, kMain + 16}, {kThread, kLeaf, kLeaf + 8}}));
}

TEST_P(Packets, NothingCountsBeforeTheFirstSync) {
  Decoded decoded = decode(
      TraceWriter().address(kLeaf, kUser).atoms("E").sync().atoms("EE").address(kMain, kUser).atoms("E"));
  EXPECT_EQ(decoded.path(), (Path{{kThread, kMain, kMain + 12}}));
  EXPECT_EQ(decoded.gaps, GapCounts{});
}

TEST_P(Packets, AtomsBetweenASyncAndItsAddressCount) {
  EXPECT_EQ(decode(from(kMain).atoms("E").sync().atoms("E").address(kMain, kUser).atoms("E")).profile["main"],
            9U);
}

TEST_P(Packets, AnExceptionEndsInsideABlock) {
  Decoded decoded = decode(from(kMain)
                               .exception(kMain + 4)
                               .address(kKernel, {.thread = kThread, .level = 1})
                               .atoms("E")
                               .address(kMain + 4, kUser)
                               .atoms("N"));
  EXPECT_EQ(
      decoded.path(),
      (Path{{kThread, kMain, kMain + 4}, {kThread, kKernel, kKernel + 8}, {kThread, kMain + 4, kMain + 12}}));
  EXPECT_EQ(decoded.exceptions, 1U);
}

TEST_P(Packets, ASystemCallIsTheLastInstructionOfItsRange) {
  EXPECT_EQ(decode(from(kMain + 16).exception(kMain + 20)).path(), (Path{{kThread, kMain + 16, kMain + 20}}));
}

TEST_P(Packets, AnExceptionBeyondABranchShowsThatTheCodeIsWrong) {
  Decoded decoded = decode(from(kMain).exception(kMain + 20));
  EXPECT_EQ(decoded.path(), Path{});
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kCodeMismatch, 1}}));
}

TEST_P(Packets, RangesBeforeAContextBelongToTheOldThread) {
  EXPECT_EQ(decode(from(kMain).atoms("E").context({kOtherThread}).atoms("E")).path(),
            (Path{{kThread, kMain, kMain + 12}, {kOtherThread, kMain, kMain + 12}}));
}

TEST_P(Packets, OnlyTheConfiguredRegisterNamesTheThread) {
  machine_.units[0].configr = kThreadInVmid;
  EXPECT_EQ(decode(from(kMain, {.thread = kOtherThread, .in_vmid = true})
                       .context({.thread = kOtherThread + 1})
                       .atoms("E"))
                .path(),
            (Path{{kOtherThread, kMain, kMain + 12}}));
  machine_.units[0].configr = 0;
  EXPECT_EQ(decode(from(kMain, {kOtherThread}).atoms("E")).path(), (Path{{kThread, kMain, kMain + 12}}));
}

TEST_P(Packets, AGuestIsNotWalkedWithTheHostsKernel) {
  machine_.units[0].configr = kThreadInVmid;
  constexpr Context kGuest{.thread = kThread, .level = 1, .in_vmid = true};
  constexpr Context kHost{.thread = kThread, .level = 2, .in_vmid = true};
  Decoded decoded = decode(from(kKernel, kGuest).atoms("E").address(kKernel, kHost).atoms("E"));
  EXPECT_EQ(decoded.path(), (Path{{kThread, kKernel, kKernel + 8}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kMissingCode, 1}}));
}

TEST_P(Packets, MissingCodeIsAGapUpToTheNextAddress) {
  Decoded decoded = decode(from(0x9000).atoms("EENE").address(kLeaf).atoms("E"));
  EXPECT_EQ(decoded.path(), (Path{{kThread, kLeaf, kLeaf + 8}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kMissingCode, 1}}));
}

TEST_P(Packets, AnOverflowAndACorruptPacketAreGapsUpToTheNextSync) {
  const Bytes overflow = TraceWriter().overflow().bytes();
  const Bytes reserved_header{0x08};
  for (const auto& [packet, kind] :
       {std::pair{overflow, GapKind::kOverflow}, {reserved_header, GapKind::kCorrupt}}) {
    Decoded decoded = decode(from(kMain)
                                 .atoms("E")
                                 .raw(packet)
                                 .address(kMain, kUser)
                                 .atoms("E")
                                 .sync()
                                 .address(kLeaf, kUser)
                                 .atoms("E"));
    EXPECT_EQ(decoded.path(), (Path{{kThread, kMain, kMain + 12}, {kThread, kLeaf, kLeaf + 8}}));
    EXPECT_EQ(decoded.gaps, (GapCounts{{kind, 1}}));
  }
}

TEST_P(Packets, APacketThatTheBufferCutsIsNoFault) {
  const Bytes start_of_long_address{etm::kLongAddress64.first, 0x00};
  EXPECT_EQ(decode(from(kLeaf).atoms("E").raw(start_of_long_address)).gaps, GapCounts{});
}

TEST_P(Packets, WaitsTakeAnAtomOnlyWhereTheUnitSaysSo) {
  EXPECT_EQ(decode(from(kIdle).atoms("EE")).profile["idle"], 3U);
  constexpr uint32_t kWfxMode = 1U << 31;
  machine_.units[0].idr2 |= kWfxMode;
  EXPECT_EQ(decode(from(kIdle).atoms("EE")).profile["idle"], 2U);
}

TEST_P(Packets, AReturnWithoutAnAddressPopsTheReturnStack) {
  machine_.units[0].configr |= trcconfigr::kRs;
  EXPECT_EQ(decode(from(kMain + 12).atoms("EEE")).path(), (Path{{kThread, kMain + 12, kMain + 16},
                                                                {kThread, kLeaf, kLeaf + 8},
                                                                {kThread, kMain + 16, kMain + 24}}));
  const Decoded emptied = decode(from(kMain + 12).atoms("E").sync().address(kLeaf, kUser).atoms("EE"));
  EXPECT_EQ(emptied.gaps, (GapCounts{{GapKind::kNoPath, 1}}));
}

TEST_P(Packets, CycleCountsAddTheThreshold) {
  machine_.units[0].configr |= trcconfigr::kCci;
  TraceWriter trace = TraceWriter().sync(/*cycle_threshold=*/200).address(kMain, kUser);
  // Each of these counts has a packet of another format.
  trace.atoms("E").cycles(3);
  trace.atoms("E").cycles(12);
  trace.atoms("E").cycles(5000);
  EXPECT_EQ(decode(trace).cycles, 3 * 200U + 3 + 12 + 5000);
}

/// Runs three blocks of 3, 1 and 2 instructions, at kMain, kMain + 12 and kLeaf, under one cycle count.
/// Returns the cycles that each gets.
std::map<uint64_t, double> block_cycles(Machine& machine, bool opencsd, uint32_t threshold, uint32_t count) {
  machine.units[0].configr |= trcconfigr::kCci;
  TraceWriter trace = TraceWriter().sync(threshold).address(kMain, kUser);
  // The first count reaches back before the trace, so it is not used.
  trace.atoms("E").cycles(900);
  trace.atoms("NEE").cycles(count - threshold);
  return machine.decode(trace.bytes(), {.opencsd = opencsd, .cycles = true}).block_cycles;
}

TEST_P(Packets, BlocksShareACycleCountByTheirInstructions) {
  EXPECT_EQ(block_cycles(machine_, GetParam(), /*threshold=*/12, /*count=*/12),
            (std::map<uint64_t, double>{{kMain, 6}, {kMain + 12, 2}, {kLeaf, 4}}));
}

// A count is written as soon as the threshold is reached. Had the first two blocks taken 4 cycles, a count
// would have followed them. So they share at most 3, and the last block has the rest.
TEST_P(Packets, TheBlockThatPassesTheThresholdHasTheExcess) {
  EXPECT_EQ(block_cycles(machine_, GetParam(), /*threshold=*/4, /*count=*/103),
            (std::map<uint64_t, double>{{kMain, 2.25}, {kMain + 12, 0.75}, {kLeaf, 100}}));
}

TEST_P(Packets, ACoarseCycleCountTimesNoBlock) {
  EXPECT_TRUE(block_cycles(machine_, GetParam(), /*threshold=*/256, /*count=*/300).empty());
}

TEST_P(Packets, AnExceptionInsideAThumbInstructionEndsTheRangeBeforeIt) {
  // The code is two 16-bit `nop`, one 32-bit `nop.w`, and four more `nop`.
  constexpr uint32_t kTwoNops = 0xbf00bf00, kWideNop = 0x8000f3af;
  machine_.map(0x8000, {{"thumb", {kTwoNops, kWideNop, kTwoNops, kTwoNops}}});
  // These are short Thumb addresses, whose payload counts halfwords, and an Exception packet for an IRQ.
  const Bytes at_start{etm::kShortAddress.last, 0};
  const Bytes irq{etm::kException.first, etm::kIrqException << 1 | 1};
  const Bytes inside_wide_nop{etm::kShortAddress.last, 3};
  TraceWriter trace = from(0x8000, {.thread = kThread, .aarch64 = false});
  Decoded decoded = decode(trace.raw(at_start).raw(irq).raw(inside_wide_nop));
  EXPECT_EQ(decoded.path(), (Path{{kThread, 0x8000, 0x8004}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kCodeMismatch, 1}}));
}

TEST_P(Packets, Aarch32GoesToOpenCsd) {
  constexpr uint32_t kArmNop = 0xe320f000;
  constexpr uint32_t kArmBranchBack = 0xeafffffd;
  machine_.map(0x8000, {{"spin", {kArmNop, kArmBranchBack}}});
  Decoded decoded = decode(from(0x8000, {.thread = kThread, .aarch64 = false}).atoms("EE"));
  EXPECT_EQ(decoded.path(), (Path{{kThread, 0x8000, 0x8008}, {kThread, 0x8000, 0x8008}}));
  EXPECT_EQ(decoded.used_opencsd, !GetParam());
}

TEST_P(Packets, ABarrierResetsEverySource) {
  const Bytes before = from(kMain).atoms("E").bytes();
  const Bytes after = TraceWriter().atoms("EE").sync().address(kLeaf, kUser).atoms("E").bytes();
  Bytes frames = write_frames({{kEte.trace_id, before}});
  // A barrier is four frame synchronization packets.
  for (int count = 0; count < 4; ++count) frames.insert(frames.end(), {0xff, 0xff, 0xff, 0x7f});
  std::ranges::copy(write_frames({{kEte.trace_id, after}}), std::back_inserter(frames));
  Decoded decoded = decode(frames, /*framed=*/true);
  EXPECT_EQ(decoded.path(), (Path{{kThread, kMain, kMain + 12}, {kThread, kLeaf, kLeaf + 8}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kBarrier, 1}}));
}

TEST_P(Packets, BytesOfAnUnknownIdAreCountedAndReservedOnesAreNot) {
  const Bytes trace = from(kMain).atoms("E").bytes();
  constexpr uint8_t kUnknownId = 0x22, kReservedId = 0x7d;
  const Bytes frames = write_frames({{kEte.trace_id, trace}, {kUnknownId, trace}, {kReservedId, trace}});
  Decoded decoded = decode(frames, /*framed=*/true);
  EXPECT_EQ(decoded.path(), (Path{{kThread, kMain, kMain + 12}}));
  EXPECT_EQ(decoded.gaps, (GapCounts{{GapKind::kUnknownTraceId, trace.size()}}));
}

INSTANTIATE_TEST_SUITE_P(Both, Packets, testing::Bool(),
                         [](const auto& info) { return info.param ? "OpenCsd" : "Walker"; });

}  // namespace
}  // namespace sightline::test
