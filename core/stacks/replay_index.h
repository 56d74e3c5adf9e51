#pragma once

#include <map>

#include "core/stacks/stack_record.h"

namespace sightline {

/// The legs of every thread, in order, with what it takes to enter each. StackJoiner fills it.
class ReplayIndex {
 public:
  /// A thread's stack as a stay begins.
  struct Stack {
    std::span<const Frame> frames;
    size_t intact = 0;  ///< how many frames have not changed since the last stay began
    Transfer pending = Transfer::kResume;
    bool is_dropped = false;
  };

  void begin_slice(int32_t tid, uint32_t piece, const stack_record::Header& header, const Stack& stack);
  /// These are about the stay that has begun.
  void lose_stack();
  void reveal_caller(Frame frame);
  /// Takes the stay's knots off the front of `records`.
  void end_slice(const stack_record::Header& header, uint64_t executed, ByteView& records);

  /// Once, after the last stay.
  void finish();

  bool has_stamps(Axis axis) const { return has_stamps_.at(static_cast<size_t>(axis)); }
  /// Times count from `origin`, and cycles and instructions from each thread's start.
  Scale scale(Axis axis, Time origin) const;
  std::vector<ReplaySegmentRow> rows(const Scale& scale) const;
  Bytes entries(std::span<const uint32_t> segments, Axis axis) const;

 private:
  /// A frame, on top of the link below it. Legs share the frames that their stacks have in common.
  struct Link {
    uint32_t below = 0;
    Frame frame = kNoFrame;
  };

  struct ReplaySegment {
    int32_t tid = -1;
    uint32_t piece = 0;
    SliceLocation place;
    uint32_t slices = 0;
    uint64_t position = 0, executed = 0, cycles = 0;
    Transfer pending = Transfer::kResume;
    bool drops_stack = false;
    uint32_t top = 0;
    uint32_t boundary = 0;
    /// How many stacks and revealed callers its thread had had, and how many stacks it adds.
    uint32_t stacks = 0, callers = 0, new_stacks = 0;
  };

  struct Track {
    ClockAnchorMerger merger;
    ClockAnchor stamped;
    std::vector<Boundary> boundaries;
    size_t awaiting = 0;  ///< the first boundary that has no stamp after it yet
    bool is_boundary = false;
  };

  struct Thread {
    std::optional<uint32_t> segment;
    bool was_cut = false;
    uint64_t position = 0, cycles = 0;
    std::vector<uint32_t> links;
    std::vector<Frame> callers;    ///< of all its stacks, innermost first
    std::vector<uint32_t> stacks;  ///< where the callers of each begin
    std::array<Track, kStampedAxes> tracks;
  };

  void begin_segment(Thread& thread, ReplaySegment segment, std::span<const Frame> frames);
  void add_anchor(Thread& thread, size_t axis, const ClockAnchor& anchor);
  std::pair<Boundary, Boundary> boundaries_of(const ReplaySegment& segment, Axis axis) const;

  std::map<int32_t, Thread> threads_;
  Thread* running_ = nullptr;
  std::vector<ReplaySegment> segments_;
  std::vector<Link> links_{1};
  std::array<Rate, kStampedAxes> rates_{};
  std::array<bool, kStampedAxes> has_stamps_{};
};

}  // namespace sightline
