#pragma once

#include "core/stacks/segment_replay.h"
#include "core/stacks/stack_recorder.h"

namespace sightline {

/// Where one CPU's calls, pauses and stamps go. In a first pass that is a record of each stay, for
/// StackJoiner. In a replay it is the leg that the stay belongs to, if that is wanted. Positions count from
/// the stay's start.
class SliceFollower {
 public:
  SliceFollower(bool records, const ReplayRequest* request, Bytes& out, ReplayOutput& replayed)
      : records_(records && request == nullptr), request_(request), out_(out), replayed_(replayed) {}

  /// Whether the running stay needs its moves, and its blocks.
  bool wants_moves() const { return records_ || segment_; }
  bool wants_blocks() const { return segment_ && request_->needs_blocks(); }

  void begin_slice(const SliceLocation& place, bool counted) {
    header_.place = place;
    if (request_ == nullptr || segment_) return;
    const auto found = request_->segments.find(place);
    if (found != request_->segments.end()) segment_.emplace(*request_, found->second, counted, replayed_);
  }

  /// The common moves, which need no `privileged`. For any other it returns false, and `move` must be called.
  [[gnu::always_inline]] bool try_move(Transfer transfer, const Target& target, uint64_t position) {
    if (records_) return stack_.try_move(transfer, target, position);
    if (!segment_ || transfer > Transfer::kReturn) return false;
    segment_->move(transfer, target, position);
    return true;
  }

  void move(Transfer transfer, const Target& target, uint64_t position) {
    if (records_) {
      stack_.move(transfer, target, position);
    } else if (segment_) {
      segment_->move(transfer, target, position);
    }
  }

  void count(bool counted, uint64_t position) {
    if (records_) stack_.count(counted, position);
    if (segment_) segment_->count(counted, position);
  }

  void pause(Pause pause, uint64_t position) {
    if (records_) time_.add({.position = position, .pause = pause});
    if (segment_) segment_->pause(pause, position);
  }

  void timestamp(Time time, uint64_t position) {
    if (records_) time_.add({position, time, time});
    if (segment_) segment_->timestamp(time, position);
  }

  void cycles(uint32_t count, uint64_t position) {
    header_.cycles += count;
    if (records_) cycles_.add({position, kFirstCycle + header_.cycles, kFirstCycle + header_.cycles});
    if (segment_) segment_->cycles(count, position);
  }

  void block(const BlockVisit& block, uint64_t position) {
    if (segment_) segment_->block(block, position);
  }

  /// A stay `is_cut` if it goes on in the next piece.
  void end_slice(Transfer closing, bool is_cut, uint64_t position);
  /// For a stay in which nothing has happened.
  void forget_slice();

 private:
  bool records_;
  const ReplayRequest* request_;
  Bytes& out_;
  ReplayOutput& replayed_;

  stack_record::Header header_;
  StackRecorder stack_;
  ClockAnchorRecorder time_, cycles_;
  std::optional<SegmentReplay> segment_;
};

}  // namespace sightline
