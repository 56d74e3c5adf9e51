#include "core/stacks/segment_replay.h"

#include "core/base/records.h"

namespace sightline {
namespace {

/// Few enough to stay in the cache.
constexpr size_t kEventsInSweep = 2048;

}  // namespace

void ReplayRequest::enter(ByteView entries) {
  while (!entries.empty()) {
    const auto entry = take<ReplayEntry>(entries);
    ReplaySegment& segment = segments[entry.place] = {entry, std::vector<std::vector<Frame>>(entry.stacks)};
    for (std::vector<Frame>& stack : segment.stacks) {
      stack.resize(take<uint32_t>(entries));
      for (Frame& frame : stack) frame = take<Frame>(entries);
    }
  }
}

SegmentReplay::SegmentReplay(const ReplayRequest& request, const ReplayRequest::ReplaySegment& segment,
                             bool counted, ReplayOutput& output)
    : request_(request),
      segment_(segment),
      entry_(segment.entry),
      output_(output),
      end_(entry_.position + entry_.executed),
      pace_(request.scale, entry_.start),
      origin_(entry_.position),
      cycles_(kFirstCycle + entry_.cycles),
      carried_(entry_.pending),
      next_sweep_(kEventsInSweep),
      position_(entry_.position),
      counted_(counted),
      pause_(entry_.pause),
      unrevealed_(entry_.unrevealed) {
  if (request.detail) sketch_.emplace(*request.detail, output.detail);
  for (const Frame frame : segment.stacks.front()) push(frame, 0);
  pause_depth_ = frames_.size();
}

void SegmentReplay::pause(Pause pause, uint64_t position) {
  add_anchor(Axis::kTime, {.position = origin_ + position, .pause = pause});
  log(origin_ + position, Event::kPause, static_cast<uint8_t>(pause));
}

void SegmentReplay::cycles(uint32_t count, uint64_t position) {
  cycles_ += count;
  add_anchor(Axis::kCycles, {origin_ + position, cycles_, cycles_});
}

void SegmentReplay::block(const BlockVisit& block, uint64_t position) {
  position += origin_;
  const Interval& window = request_.window;
  if (position >= window.until || position + block.instructions <= window.from) return;
  if (request_.path) {
    blocks_.push_back(block);
    log(position, Event::kBlock);
    // The last block needs an end, and no later one will give it.
    if (position + block.instructions >= window.until) last_block_end_ = position + block.instructions;
  }
  const auto look_for = [&](uint64_t bytes_in) {
    if (bytes_in >= block.size) return;
    const uint64_t at = position + bytes_in * block.instructions / block.size;
    if (!window.contains(at)) return;
    const Interval found = output_.found.value_or(Interval{at, at + 1});
    output_.found = {std::min(found.from, at), std::max(found.until, at + 1)};
  };
  for (const ImageRange& sought : request_.sought) {
    if (sought.image == block.image) look_for(sought.from - block.offset);
  }
  if (request_.sought_address) look_for(*request_.sought_address - block.address);
}

bool SegmentReplay::end_slice(Transfer closing, uint64_t position) {
  origin_ += position;
  carried_ = resolve(closing, carried_);
  last_frame_ = kNoFrame;
  if (++slices_ < entry_.slices) return false;
  finish();
  return true;
}

void SegmentReplay::sweep(uint64_t until) {
  auto event = events_.begin();
  if (!has_begun_ && position_ < until) {
    has_begun_ = true;
    now_ = pace_.at(position_);
    if (entry_.drops_stack) drop_stack();
  }
  for (; event != events_.end() && event->position < until; ++event) {
    if (event->position != position_) advance(event->position);
    if (event->kind == Event::kMove) {
      apply(static_cast<Transfer>(event->value), event->target);
    } else if (event->kind == Event::kCount) {
      counted_ = event->value != 0;
    } else if (event->kind == Event::kPause) {
      pause_ = std::max(pause_, static_cast<Pause>(event->value));
    } else {
      block_ = blocks_[next_block_++];
      block_position_ = position_;
    }
  }
  events_.erase(events_.begin(), event);
  pace_.drop_passed();
  next_sweep_ = 2 * events_.size() + kEventsInSweep;
}

[[gnu::always_inline]] inline void SegmentReplay::advance(uint64_t position) {
  do {
    step_to(position_ < last_block_end_ && last_block_end_ < position ? last_block_end_ : position);
  } while (position_ != position);
}

[[gnu::always_inline]] inline void SegmentReplay::step_to(uint64_t position) {
  if (pause_ != Pause::kNone) report_pause();
  const Reading then = pace_.at(position);
  if (request_.path) report_stretch(position, then);
  if (!calls_.empty()) {
    const auto instructions = static_cast<double>(position - position_);
    const double work = then.work - now_.work;
    OpenCall& top = calls_.back();
    top.instructions += instructions;
    top.work += work;
    if (counted_ && request_.window.contains(position_)) {
      output_.tree[top.node].instructions += instructions;
      output_.tree[top.node].work += work;
    }
  }
  position_ = position;
  now_ = then;
  pause_ = Pause::kNone;
  pause_depth_ = frames_.size();
}

/// Plain calls and returns, as plan_move has them.
[[gnu::always_inline]] inline void SegmentReplay::apply(Transfer transfer, const Target& target) {
  const size_t known = frames_.size() - unrevealed_;
  if (transfer == Transfer::kCall && known > 0)
    return push(target.frame, CallRow::kOpens | CallRow::kStartSeen);
  if (transfer == Transfer::kReturn && known > 1 && frames_.end()[-2] == target.frame && !target.is_entry)
    return pop(true);
  apply_rare(transfer, target);
}

[[gnu::noinline]] void SegmentReplay::apply_rare(Transfer transfer, const Target& target) {
  const auto known = std::span<const Frame>(frames_).subspan(unrevealed_);
  const Move move = plan_whole_move(transfer, target, known);
  if (move.push == Move::kNewStack) {
    drop_stack();
    for (const Frame caller : segment_.stacks.at(next_stack_++)) push(caller, CallRow::kOpens);
    unrevealed_ = frames_.size();
  } else {
    for (uint32_t pops = move.pops; pops != 0; --pops) pop(true);
  }
  if (move.push == Move::kCaller && unrevealed_ != 0) {
    --unrevealed_;
  } else if (move.push != Move::kNothing) {
    const uint8_t flags = CallRow::kOpens | (move.push == Move::kSeen ? CallRow::kStartSeen : 0);
    if (move.exception != kNoFrame) push(move.exception, flags);
    push(target.frame, flags);
  }
}

void SegmentReplay::push(Frame frame, uint8_t flags) {
  const uint32_t parent = calls_.empty() ? 0 : calls_.back().node;
  const bool is_too_deep = calls_.size() >= kMaxDepth;
  const uint32_t node = is_too_deep ? parent : output_.tree.child(parent, frame);
  const bool is_missing = (frame & kOpaque) != 0;
  if (counted_ && (flags & CallRow::kStartSeen) != 0 && !is_too_deep && request_.window.contains(position_))
    ++output_.tree[node].calls;
  if (counted_) flags |= CallRow::kCounted;
  if (is_missing) flags |= CallRow::kMissing;
  if (is_too_deep || output_.tree.is_nested(node)) flags |= CallRow::kNested;
  frames_.push_back(frame);
  // Missing code runs no instruction that we see, so the pause is its time.
  calls_.push_back({node, flags, position_, is_missing ? now_.arrived : now_.left});
}

CallRow SegmentReplay::row_at(size_t depth) const {
  const OpenCall& call = calls_[depth];
  const double end = std::max(call.start, (call.flags & CallRow::kMissing) != 0 ? now_.left : now_.arrived);
  return {.segment = entry_.segment,
          .function = frames_[depth] & ~kOpaque,
          .depth = static_cast<uint32_t>(depth),
          .flags = call.flags,
          .position = static_cast<double>(call.position),
          .end_position = static_cast<double>(position_),
          .start = call.start,
          .end = (call.flags & CallRow::kOpens) != 0 ? end : now_.arrived,
          .instructions = call.instructions,
          .work = call.work,
          .from = call.start,
          .until = end};
}

void SegmentReplay::pop(bool seen) {
  CallRow call = row_at(calls_.size() - 1);
  call.flags |= CallRow::kCloses | (seen ? CallRow::kEndSeen : 0);
  const uint32_t node = calls_.back().node;
  frames_.pop_back();
  calls_.pop_back();
  pause_depth_ = std::min(pause_depth_, frames_.size());
  if (!call.has(CallRow::kOpens)) {
    if (call.has(CallRow::kMissing)) call.end = now_.left;
    return output_.parts.push_back(call);
  }

  if (!calls_.empty() && !is_pause(call.function)) {
    calls_.back().instructions += call.instructions;
    calls_.back().work += call.work;
  }
  if (call.has(CallRow::kStartSeen | CallRow::kEndSeen | CallRow::kCounted) && !call.has(CallRow::kNested))
    output_.tree.note_whole(node, call);
  report(call);
}

void SegmentReplay::drop_stack() {
  while (!frames_.empty()) pop(false);
  unrevealed_ = 0;
}

[[gnu::always_inline]] inline void SegmentReplay::report(const CallRow& call) {
  if (!sketch_ && request_.watched.empty()) return;
  if (call.end_position < static_cast<double>(request_.window.from) ||
      call.position >= static_cast<double>(request_.window.until)) {
    return;
  }
  if (sketch_) sketch_->add(call);
  if (call.has(CallRow::kCounted) && std::ranges::count(request_.watched, call.function) != 0)
    output_.watched.push_back(call);
}

[[gnu::noinline]] void SegmentReplay::report_pause() {
  const double end = std::max(now_.arrived, now_.left);
  if (counted_ && request_.window.contains(position_) && position_ != request_.window.from &&
      pause_depth_ != 0) {
    TimedNode& node = output_.tree[output_.tree.child(calls_[pause_depth_ - 1].node, frame_of(pause_))];
    node.paused += end - now_.arrived;
    ++node.calls;
  }
  if (pause_ == Pause::kMissingCode || !sketch_) return;  // the first has a frame of its own
  const auto position = static_cast<double>(position_);
  report({.segment = entry_.segment,
          .function = frame_of(pause_),
          .depth = static_cast<uint32_t>(pause_depth_),
          .flags = CallRow::kStartSeen | CallRow::kEndSeen | CallRow::kMissing,
          .position = position,
          .end_position = position,
          .start = now_.arrived,
          .end = end,
          .from = now_.arrived,
          .until = end});
}

[[gnu::noinline]] void SegmentReplay::report_stretch(uint64_t end, const Reading& then) {
  const uint64_t done = position_ - block_position_;
  if (done >= block_.instructions) return;
  const uint64_t until = std::min<uint64_t>(end - block_position_, block_.instructions);
  // Only Thumb code has instructions of two sizes. Its blocks are spread evenly.
  const auto bytes_in = [&](uint64_t instructions) {
    return instructions * block_.size / block_.instructions / 2 * 2;
  };
  output_.path.push_back({.position = static_cast<double>(position_),
                          .instructions = static_cast<uint32_t>(until - done),
                          .size = static_cast<uint32_t>(bytes_in(until) - bytes_in(done)),
                          .address = block_.address + bytes_in(done),
                          .offset = block_.offset + bytes_in(done),
                          .image = block_.image,
                          .depth = static_cast<uint32_t>(frames_.size() - 1),
                          .pause = pause_,
                          .arrived = now_.arrived,
                          .start = now_.left,
                          .end = then.arrived});
}

void SegmentReplay::finish() {
  pace_.finish(entry_.end);
  sweep(~uint64_t{0});
  if (position_ < end_) advance(end_);
  for (size_t depth = 0; depth < calls_.size(); ++depth) {
    const CallRow part = row_at(depth);
    if (part.has(CallRow::kOpens) || part.instructions != 0) output_.parts.push_back(part);
  }
  ++output_.finished_segments;
}

}  // namespace sightline
