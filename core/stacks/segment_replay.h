#pragma once

#include "core/stacks/replay_request.h"

namespace sightline {

/// A block that is about to run.
struct BlockVisit {
  uint64_t address = 0, offset = 0;
  ImageId image = 0;
  uint32_t instructions = 0, size = 0;
};

/// Follows one leg on its whole stack. A stamp follows what it dates, so events wait in a log until one
/// comes. The positions of arguments count from the start of the running stay.
class SegmentReplay {
 public:
  SegmentReplay(const ReplayRequest& request, const ReplayRequest::ReplaySegment& segment, bool counted,
                ReplayOutput& output);

  [[gnu::noinline]] void move(Transfer transfer, const Target& target, uint64_t position) {
    if (transfer <= Transfer::kIndirectJump && target.frame == last_frame_) return;
    last_frame_ = target.frame;
    log(origin_ + position, Event::kMove, static_cast<uint8_t>(resolve(transfer, carried_)), target);
  }
  void count(bool counted, uint64_t position) { log(origin_ + position, Event::kCount, counted); }
  void pause(Pause pause, uint64_t position);
  void timestamp(Time time, uint64_t position) { add_anchor(Axis::kTime, {origin_ + position, time, time}); }
  void cycles(uint32_t count, uint64_t position);
  void block(const BlockVisit& block, uint64_t position);

  /// Returns whether that was the leg's last stay.
  bool end_slice(Transfer closing, uint64_t position);

 private:
  struct Event {
    enum Kind : uint8_t { kMove, kCount, kPause, kBlock };

    uint64_t position = 0;
    Target target;
    Kind kind = kMove;
    uint8_t value = 0;
  };

  struct OpenCall {
    uint32_t node = 0;
    uint8_t flags = 0;
    uint64_t position = 0;
    double start = 0, instructions = 0, work = 0;
  };

  [[gnu::always_inline]] void log(uint64_t position, Event::Kind kind, uint8_t value = 0,
                                  const Target& target = {}) {
    // Filled in place: a copy would wait for the narrow writes that made its source.
    Event& event = events_.emplace_back();
    event.position = position;
    event.target = target;
    event.kind = kind;
    event.value = value;
    if (events_.size() >= next_sweep_) sweep(pace_.known_until());
  }
  void add_anchor(Axis axis, const ClockAnchor& anchor) {
    if (axis == request_.scale.axis && anchor.position > entry_.position && anchor.position < end_)
      pace_.add(anchor);
  }

  void sweep(uint64_t until);
  void advance(uint64_t position);
  void step_to(uint64_t position);
  void apply(Transfer transfer, const Target& target);
  void apply_rare(Transfer transfer, const Target& target);
  void push(Frame frame, uint8_t flags);
  void pop(bool seen);
  void drop_stack();
  void report_pause();
  void report_stretch(uint64_t end, const Reading& then);
  void report(const CallRow& call);
  CallRow row_at(size_t depth) const;
  void finish();

  const ReplayRequest& request_;
  const ReplayRequest::ReplaySegment& segment_;
  const ReplayEntry& entry_;
  ReplayOutput& output_;
  uint64_t end_;
  ClockInterpolator pace_;
  std::optional<LevelOfDetail> sketch_;

  // As far as the trace has been decoded.
  uint64_t origin_, cycles_;
  uint32_t slices_ = 0;
  Transfer carried_;
  Frame last_frame_ = kNoFrame;
  std::vector<Event> events_;
  std::vector<BlockVisit> blocks_;
  uint64_t last_block_end_ = 0;
  size_t next_sweep_ = 0;

  // As far as the log has been swept.
  bool has_begun_ = false;
  uint64_t position_;
  Reading now_;
  bool counted_;
  Pause pause_;
  size_t pause_depth_ = 0;  ///< the least depth at this position
  std::vector<Frame> frames_;
  std::vector<OpenCall> calls_;
  size_t unrevealed_;
  size_t next_stack_ = 1, next_block_ = 0;
  BlockVisit block_;
  uint64_t block_position_ = 0;
};

}  // namespace sightline
