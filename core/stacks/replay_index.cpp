#include "core/stacks/replay_index.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {
namespace {

constexpr auto kTime = static_cast<size_t>(Axis::kTime);
constexpr auto kCycles = static_cast<size_t>(Axis::kCycles);

}  // namespace

void ReplayIndex::begin_slice(int32_t tid, uint32_t piece, const stack_record::Header& header,
                              const Stack& stack) {
  Thread& thread = *(running_ = &threads_[tid]);
  thread.links.resize(std::min(thread.links.size(), stack.intact));
  bool follows = false;
  if (thread.segment) {
    const ReplaySegment& last = segments_[*thread.segment];
    const SliceLocation next{last.place.span, last.place.cpu, last.place.number + last.slices};
    follows = last.piece == piece && next == header.place;
    if (!follows && !thread.was_cut)
      add_anchor(thread, kTime, {.position = thread.position, .pause = Pause::kOffCpu});
  } else {
    add_anchor(thread, kCycles, {0, kFirstCycle, kFirstCycle});
  }
  if (!follows || stack.is_dropped) {
    begin_segment(thread,
                  {.tid = tid,
                   .piece = piece,
                   .place = header.place,
                   .pending = stack.pending,
                   .drops_stack = stack.is_dropped},
                  stack.frames);
  }
  thread.was_cut = header.is_cut;
}

void ReplayIndex::begin_segment(Thread& thread, ReplaySegment segment, std::span<const Frame> frames) {
  segment.top = thread.links.empty() ? 0 : thread.links.back();
  for (const Frame frame : frames.subspan(thread.links.size())) {
    links_.push_back({segment.top, frame});
    thread.links.push_back(segment.top = static_cast<uint32_t>(links_.size() - 1));
  }
  for (size_t axis = 0; axis < kStampedAxes; ++axis) {
    add_anchor(thread, axis, {thread.position});
    thread.tracks[axis].is_boundary = true;
  }
  segment.position = thread.position;
  segment.cycles = thread.cycles;
  segment.boundary = static_cast<uint32_t>(thread.tracks[kTime].boundaries.size());
  segment.stacks = static_cast<uint32_t>(thread.stacks.size());
  segment.callers = static_cast<uint32_t>(thread.callers.size());
  thread.segment = static_cast<uint32_t>(segments_.size());
  segments_.push_back(segment);
}

void ReplayIndex::lose_stack() {
  running_->stacks.push_back(static_cast<uint32_t>(running_->callers.size()));
  ++segments_[running_->segment.value_or(0)].new_stacks;
}

void ReplayIndex::reveal_caller(Frame frame) { running_->callers.push_back(frame); }

void ReplayIndex::end_slice(const stack_record::Header& header, uint64_t executed, ByteView& records) {
  Thread& thread = *running_;
  for (size_t axis = 0; axis < kStampedAxes; ++axis) {
    rates_[axis].ticks += header.rates[axis].ticks;
    rates_[axis].instructions += header.rates[axis].instructions;
    for (uint32_t n = 0; n < header.anchors[axis]; ++n) {
      auto anchor = take<ClockAnchor>(records);
      anchor.position += thread.position;
      if (axis == kCycles) {
        anchor.first += thread.cycles;
        anchor.last += thread.cycles;
      }
      has_stamps_[axis] |= anchor.last != 0;
      add_anchor(thread, axis, anchor);
    }
  }
  ReplaySegment& segment = segments_[thread.segment.value_or(0)];
  ++segment.slices;
  segment.executed += executed;
  thread.position += executed;
  thread.cycles += header.cycles;
}

void ReplayIndex::add_anchor(Thread& thread, size_t axis, const ClockAnchor& anchor) {
  Track& track = thread.tracks[axis];
  track.merger.add(anchor, [&](const ClockAnchor& done) {
    if (done.is_stamped()) {
      for (; track.awaiting < track.boundaries.size(); ++track.awaiting)
        track.boundaries[track.awaiting].after = done;
      rates_[axis].add(track.stamped, done);
    }
    if (std::exchange(track.is_boundary, false)) track.boundaries.push_back({track.stamped, done});
    if (done.is_stamped()) track.stamped = done;
  });
}

void ReplayIndex::finish() {
  for (auto& [tid, thread] : threads_) {
    for (size_t axis = 0; axis < kStampedAxes; ++axis) {
      add_anchor(thread, axis, {thread.position});
      thread.tracks[axis].is_boundary = true;
      add_anchor(thread, axis, {thread.position + 1});
    }
  }
}

Scale ReplayIndex::scale(Axis axis, Time origin) const {
  if (axis == Axis::kInstructions) return {};
  return {axis, axis == Axis::kTime ? origin : kFirstCycle,
          rates_[static_cast<size_t>(axis)].per_instruction()};
}

std::pair<Boundary, Boundary> ReplayIndex::boundaries_of(const ReplaySegment& segment, Axis axis) const {
  if (axis == Axis::kInstructions) return {};
  const std::vector<Boundary>& all = threads_.at(segment.tid).tracks[static_cast<size_t>(axis)].boundaries;
  return {all.at(segment.boundary), all.at(segment.boundary + (segment.executed == 0 ? 0 : 1))};
}

std::vector<ReplaySegmentRow> ReplayIndex::rows(const Scale& scale) const {
  const auto reader_at = [&](const Boundary& boundary) {
    ClockInterpolator reader(scale, boundary);
    reader.finish(boundary);
    return reader;
  };
  std::vector<ReplaySegmentRow> rows;
  rows.reserve(segments_.size());
  for (const ReplaySegment& segment : segments_) {
    const auto [start, end] = boundaries_of(segment, scale.axis);
    ClockInterpolator reader = reader_at(start);
    rows.push_back({.tid = segment.tid,
                    .cpu = segment.place.cpu,
                    .piece = segment.piece,
                    .span = segment.place.span,
                    .slice = segment.place.number,
                    .position = static_cast<double>(segment.position),
                    .executed = static_cast<double>(segment.executed),
                    .from = reader.at(segment.position).arrived,
                    .until = reader_at(end).at(segment.position + segment.executed).arrived,
                    .dated = reader.is_dated()});
  }
  return rows;
}

Bytes ReplayIndex::entries(std::span<const uint32_t> segments, Axis axis) const {
  Bytes out;
  for (const uint32_t number : segments) {
    const ReplaySegment& segment = segments_.at(number);
    const Thread& thread = threads_.at(segment.tid);
    const auto callers_from = [&](size_t first, size_t next_stack) {
      const size_t end =
          next_stack < thread.stacks.size() ? thread.stacks[next_stack] : thread.callers.size();
      const auto callers = std::span(thread.callers).subspan(first, end - first);
      return std::vector(callers.rbegin(), callers.rend());
    };
    const auto put_stack = [&](const std::vector<Frame>& frames) {
      put(out, static_cast<uint32_t>(frames.size()));
      put_all(out, frames);
    };

    std::vector<Frame> frames = callers_from(segment.callers, segment.stacks);
    const auto unrevealed = static_cast<uint32_t>(frames.size());
    for (uint32_t link = segment.top; link != 0; link = links_[link].below)
      frames.push_back(links_[link].frame);
    std::reverse(frames.begin() + unrevealed, frames.end());
    const auto [start, end] = boundaries_of(segment, axis);
    put(out, ReplayEntry{.segment = number,
                         .place = segment.place,
                         .slices = segment.slices,
                         .tid = segment.tid,
                         .position = segment.position,
                         .executed = segment.executed,
                         .cycles = segment.cycles,
                         .pending = segment.pending,
                         .drops_stack = segment.drops_stack,
                         .pause = boundaries_of(segment, Axis::kTime).first.at.pause,
                         .stacks = 1 + segment.new_stacks,
                         .unrevealed = unrevealed,
                         .start = start,
                         .end = end});
    put_stack(frames);
    for (size_t stack = segment.stacks; stack < segment.stacks + segment.new_stacks; ++stack)
      put_stack(callers_from(thread.stacks[stack], stack + 1));
  }
  return out;
}

}  // namespace sightline
