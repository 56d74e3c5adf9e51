// Tests that thread slices (one thread's run on one CPU) are released in the order in which they ran, and as
// early as is safe. Slices arrive by piece, the part of a trace that one worker decodes, and an expected
// slice is written {piece, row}. A segment is the trace of one AUX record.

#include "core/stacks/slice_order.h"

#include <gtest/gtest.h>

#include "core/base/records.h"
#include "core/stacks/ordered_joiner.h"

namespace sightline::test {
namespace {

using Ids = std::vector<SliceId>;
using Slices = std::vector<PieceSlice>;

/// Two CPUs were traced over the same time, and each has a piece of its own.
std::vector<PlannedSpan> two_overlapping_cpus() {
  return {{.piece = 0, .segment = 0, .cpu = 0, .earliest = 100, .closed = 900},
          {.piece = 1, .segment = 1, .cpu = 1, .earliest = 200, .closed = 950}};
}

/// One segment has been cut into two pieces.
std::vector<PlannedSpan> one_cut_segment(bool is_shared) {
  return {
      {.piece = 0, .cpu = 0, .is_shared = is_shared, .earliest = 100, .closed = 900},
      {.piece = 1, .starts_segment = 0, .cpu = 0, .is_shared = is_shared, .earliest = 100, .closed = 900}};
}

TEST(SliceOrder, HoldsASliceBackWhileAnotherCpuCanHaveAnEarlierOne) {
  SliceOrder order(two_overlapping_cpus());
  EXPECT_EQ(order.add(0, Slices{{.cpu = 0, .began = 150}, {.cpu = 0, .began = 500}}), (Ids{{0, 0}}));
  EXPECT_EQ(order.add(1, Slices{{.cpu = 1, .began = 300}, {.cpu = 1, .began = 600}}),
            (Ids{{1, 0}, {0, 1}, {1, 1}}));
  EXPECT_EQ(order.finish(), Ids{});
}

TEST(SliceOrder, ReleasesTheRestAtTheEndIfLaterPiecesAreLeftOut) {
  SliceOrder order(two_overlapping_cpus());
  EXPECT_EQ(order.add(0, Slices{{.cpu = 0, .began = 500}}), Ids{});
  EXPECT_EQ(order.finish(), (Ids{{0, 0}}));
}

TEST(SliceOrder, ReleasesASliceWithTheHighestPossibleTimeAtTheEnd) {
  SliceOrder order({{.cpu = 0, .closed = kForever}});
  EXPECT_EQ(order.add(0, Slices{{.cpu = 0}}), Ids{});
  EXPECT_EQ(order.finish(), (Ids{{0, 0}}));
}

TEST(SliceOrder, GivesASliceWithoutATimestampTheNextOneOnItsCpuOrElseThatOfItsRecord) {
  SliceOrder order(two_overlapping_cpus());
  EXPECT_EQ(order.add(0, Slices{{.cpu = 0}, {.cpu = 0, .began = 400}, {.cpu = 0}}), Ids{});
  EXPECT_EQ(order.add(1, Slices{{.cpu = 1, .began = 300}, {.cpu = 1, .began = 800}}),
            (Ids{{1, 0}, {0, 0}, {0, 1}, {1, 1}, {0, 2}}));
}

TEST(SliceOrder, KeepsTheOrderOfACpuWhoseTimestampsGoBackwards) {
  SliceOrder order({{.cpu = 0, .closed = 900}});
  EXPECT_EQ(order.add(0, Slices{{.cpu = 0, .began = 500}, {.cpu = 0, .began = 300}}), (Ids{{0, 0}, {0, 1}}));
}

TEST(SliceOrder, BreaksATieByCpu) {
  SliceOrder order({{.is_shared = 1, .closed = 900}});
  EXPECT_EQ(order.add(0, Slices{{.cpu = 1, .began = 500}, {.cpu = 0, .began = 500}}), (Ids{{0, 1}, {0, 0}}));
}

TEST(SliceOrder, DoesNotWaitForTheRestOfASegmentThatHasOneCpu) {
  SliceOrder order(one_cut_segment(/*is_shared=*/false));
  EXPECT_EQ(order.add(0, Slices{{.cpu = 0, .began = 500}}), (Ids{{0, 0}}));
}

TEST(SliceOrder, WaitsForTheRestOfASegmentThatCpusShare) {
  SliceOrder order(one_cut_segment(/*is_shared=*/true));
  EXPECT_EQ(order.add(0, Slices{{.cpu = 0, .began = 500}}), Ids{});
  EXPECT_EQ(order.add(1, Slices{{.cpu = 1, .began = 300}}), (Ids{{1, 0}, {0, 0}}));
}

TEST(OrderedJoiner, FreesAPieceOnceAllItsSlicesAreJoined) {
  Bytes record;
  append_record(record, stack_record::Header{});
  const auto record_end = static_cast<uint32_t>(record.size());

  OrderedJoiner joiner(two_overlapping_cpus());
  joiner.add(0, {{.cpu = 0, .began = 500, .stack_end = record_end}}, record, /*is_counted=*/true);
  EXPECT_EQ(joiner.waiting_piece_count(), 1U);
  joiner.add(1, {{.cpu = 1, .began = 300, .stack_end = record_end}}, record, /*is_counted=*/true);
  EXPECT_EQ(joiner.waiting_piece_count(), 0U);
}

}  // namespace
}  // namespace sightline::test
