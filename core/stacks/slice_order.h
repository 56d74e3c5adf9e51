// Puts thread slices, each one thread's run on one CPU, into the order in which they ran. Slices arrive by
// piece, the few megabytes of trace that one worker decodes. A thread that migrates leaves its slices in the
// buffers of several CPUs, so a slice must wait until no later piece can hold an earlier slice. A struct's
// `columns` names its fields for the exchange with TypeScript.

#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "core/base/clock.h"
#include "core/symbols/address_spaces.h"

namespace sightline {

/// What is known of a span before it is decoded. A segment is the trace of one AUX record, and a span is the
/// part of a segment that lies within one piece.
struct PlannedSpan {
  uint32_t piece = 0;
  /// The number of the segment. Segments are numbered in the order of their times.
  uint32_t segment = 0;
  /// This is 0 if the span continues a segment that the previous piece began.
  uint8_t starts_segment = 1;
  int32_t cpu = -1;
  /// This is 1 if several CPUs can have written to the segment.
  uint8_t is_shared = 0;
  /// No slice of the segment sorts before this time.
  Time earliest = 0;
  /// The time at which the kernel closed the AUX record.
  Time closed = 0;

  static void columns(auto&& column) {
    column("piece", &PlannedSpan::piece);
    column("segment", &PlannedSpan::segment);
    column("startsSegment", &PlannedSpan::starts_segment);
    column("cpu", &PlannedSpan::cpu);
    column("isShared", &PlannedSpan::is_shared);
    column("earliest", &PlannedSpan::earliest);
    column("closed", &PlannedSpan::closed);
  }
};

/// A thread slice, with only those fields of the decoder's `ThreadSlice` that are needed to order slices and
/// to build their call stacks.
struct PieceSlice {
  /// The index of its span within its piece.
  uint32_t span = 0;
  int32_t cpu = -1;
  /// When the slice began. Zero means that it has no timestamp.
  Time began = 0;
  int32_t tid = -1;
  /// The address space in which the thread ran.
  SpaceId space = 0;
  /// The number of instructions that ran.
  double executed = 0;
  /// The byte offset at which the slice's stack record, the summary of its calls, ends within the records of
  /// its piece.
  uint32_t stack_end = 0;

  static void columns(auto&& column) {
    column("span", &PieceSlice::span);
    column("cpu", &PieceSlice::cpu);
    column("began", &PieceSlice::began);
    column("tid", &PieceSlice::tid);
    column("space", &PieceSlice::space);
    column("executed", &PieceSlice::executed);
    column("stackEnd", &PieceSlice::stack_end);
  }
};

struct SliceId {
  uint32_t piece = 0;
  /// The index of the slice among those of its piece.
  uint32_t row = 0;

  bool operator==(const SliceId&) const = default;

  static void columns(auto&& column) {
    column("piece", &SliceId::piece);
    column("row", &SliceId::row);
  }
};

/// Slices are ordered by timestamp, or without one by the time of their AUX record. Ties go by segment, then
/// by CPU, and then by the order in the trace.
class SliceOrder {
 public:
  /// `plan` lists the spans of all pieces of the capture, in order. Every piece has at least one span.
  explicit SliceOrder(std::vector<PlannedSpan> plan);

  /// Adds the slices of a piece, and returns, in order, all slices that are now known to come next. Pieces
  /// must be added in ascending order, but some may be left out.
  std::vector<SliceId> add(uint32_t piece, std::span<const PieceSlice> slices);
  /// Returns the slices that are still waiting.
  std::vector<SliceId> finish() { return release(waiting_); }

 private:
  struct WaitingSlice {
    Time time = 0;
    uint32_t segment = 0;
    int32_t cpu = -1;
    SliceId id;
  };

  const PlannedSpan& span_of(uint32_t piece, uint32_t span_index) const {
    return plan_.at(first_spans_.at(piece) + span_index);
  }
  /// Returns a time for each slice, also for a slice without a timestamp.
  std::vector<Time> start_times(uint32_t piece, std::span<const PieceSlice> slices) const;
  /// Returns a time such that every waiting slice before it precedes all slices of `piece` and later pieces.
  Time earliest_time_from(uint32_t piece) const;
  std::vector<SliceId> release_before(Time limit);
  /// Removes `released`, which must be the last slices of `waiting_`, and returns their IDs in order.
  std::vector<SliceId> release(std::span<WaitingSlice> released);

  std::vector<PlannedSpan> plan_;
  /// For each piece, the index of its first span in `plan_`.
  std::vector<size_t> first_spans_;
  /// For each piece, the earliest time of any segment that starts in that piece or in a later one.
  std::vector<Time> earliest_of_new_segments_;

  /// The slices that have been added but not returned yet, in no particular order.
  std::vector<WaitingSlice> waiting_;
  /// The segment of the last slice that was added, and the time of each CPU's last slice in that segment. The
  /// CPU's next slice there gets at least that time, so it keeps its place even if timestamps go backwards.
  std::optional<uint32_t> current_segment_;
  std::map<int32_t, Time> last_time_by_cpu_;
};

}  // namespace sightline
