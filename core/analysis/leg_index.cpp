#include "core/analysis/leg_index.h"

#include <utility>

#include "core/base/records.h"

namespace sightline {
namespace {

constexpr auto kTime = static_cast<size_t>(Axis::kTime);
constexpr auto kCycles = static_cast<size_t>(Axis::kCycles);

}  // namespace

void LegIndex::begin_stay(int32_t tid, uint32_t piece, const stack_record::Header& header,
                          const Stack& stack) {
  Thread& thread = *(running_ = &threads_[tid]);
  thread.links.resize(std::min(thread.links.size(), stack.intact));
  bool follows = false;
  if (thread.leg) {
    const Leg& last = legs_[*thread.leg];
    const StayPlace next{last.place.span, last.place.cpu, last.place.number + last.stays};
    follows = last.piece == piece && next == header.place;
    if (!follows && !thread.was_cut)
      add_knot(thread, kTime, {.position = thread.position, .pause = Pause::kOffCpu});
  } else {
    add_knot(thread, kCycles, {0, kFirstCycle, kFirstCycle});
  }
  if (!follows || stack.is_dropped) {
    begin_leg(thread,
              {.tid = tid,
               .piece = piece,
               .place = header.place,
               .pending = stack.pending,
               .drops_stack = stack.is_dropped},
              stack.frames);
  }
  thread.was_cut = header.is_cut;
}

void LegIndex::begin_leg(Thread& thread, Leg leg, std::span<const Frame> frames) {
  leg.top = thread.links.empty() ? 0 : thread.links.back();
  for (const Frame frame : frames.subspan(thread.links.size())) {
    links_.push_back({leg.top, frame});
    thread.links.push_back(leg.top = static_cast<uint32_t>(links_.size() - 1));
  }
  for (size_t axis = 0; axis < kStampedAxes; ++axis) {
    add_knot(thread, axis, {thread.position});
    thread.tracks[axis].is_boundary = true;
  }
  leg.position = thread.position;
  leg.cycles = thread.cycles;
  leg.boundary = static_cast<uint32_t>(thread.tracks[kTime].boundaries.size());
  leg.stacks = static_cast<uint32_t>(thread.stacks.size());
  leg.callers = static_cast<uint32_t>(thread.callers.size());
  thread.leg = static_cast<uint32_t>(legs_.size());
  legs_.push_back(leg);
}

void LegIndex::lose_stack() {
  running_->stacks.push_back(static_cast<uint32_t>(running_->callers.size()));
  ++legs_[running_->leg.value_or(0)].new_stacks;
}

void LegIndex::reveal_caller(Frame frame) { running_->callers.push_back(frame); }

void LegIndex::end_stay(const stack_record::Header& header, uint64_t executed, ByteView& records) {
  Thread& thread = *running_;
  for (size_t axis = 0; axis < kStampedAxes; ++axis) {
    rates_[axis].ticks += header.rates[axis].ticks;
    rates_[axis].instructions += header.rates[axis].instructions;
    for (uint32_t n = 0; n < header.knots[axis]; ++n) {
      auto knot = take<Knot>(records);
      knot.position += thread.position;
      if (axis == kCycles) {
        knot.first += thread.cycles;
        knot.last += thread.cycles;
      }
      has_stamps_[axis] |= knot.last != 0;
      add_knot(thread, axis, knot);
    }
  }
  Leg& leg = legs_[thread.leg.value_or(0)];
  ++leg.stays;
  leg.executed += executed;
  thread.position += executed;
  thread.cycles += header.cycles;
}

void LegIndex::add_knot(Thread& thread, size_t axis, const Knot& knot) {
  Track& track = thread.tracks[axis];
  track.merger.add(knot, [&](const Knot& done) {
    if (done.is_stamped()) {
      for (; track.awaiting < track.boundaries.size(); ++track.awaiting)
        track.boundaries[track.awaiting].after = done;
      rates_[axis].add(track.stamped, done);
    }
    if (std::exchange(track.is_boundary, false)) track.boundaries.push_back({track.stamped, done});
    if (done.is_stamped()) track.stamped = done;
  });
}

void LegIndex::finish() {
  for (auto& [tid, thread] : threads_) {
    for (size_t axis = 0; axis < kStampedAxes; ++axis) {
      add_knot(thread, axis, {thread.position});
      thread.tracks[axis].is_boundary = true;
      add_knot(thread, axis, {thread.position + 1});
    }
  }
}

Scale LegIndex::scale(Axis axis, Time origin) const {
  if (axis == Axis::kInstructions) return {};
  return {axis, axis == Axis::kTime ? origin : kFirstCycle,
          rates_[static_cast<size_t>(axis)].per_instruction()};
}

std::pair<Boundary, Boundary> LegIndex::boundaries_of(const Leg& leg, Axis axis) const {
  if (axis == Axis::kInstructions) return {};
  const std::vector<Boundary>& all = threads_.at(leg.tid).tracks[static_cast<size_t>(axis)].boundaries;
  return {all.at(leg.boundary), all.at(leg.boundary + (leg.executed == 0 ? 0 : 1))};
}

std::vector<LegRow> LegIndex::rows(const Scale& scale) const {
  const auto reader_at = [&](const Boundary& boundary) {
    PaceReader reader(scale, boundary);
    reader.finish(boundary);
    return reader;
  };
  std::vector<LegRow> rows;
  rows.reserve(legs_.size());
  for (const Leg& leg : legs_) {
    const auto [start, end] = boundaries_of(leg, scale.axis);
    PaceReader reader = reader_at(start);
    rows.push_back({.tid = leg.tid,
                    .cpu = leg.place.cpu,
                    .piece = leg.piece,
                    .span = leg.place.span,
                    .stay = leg.place.number,
                    .position = static_cast<double>(leg.position),
                    .executed = static_cast<double>(leg.executed),
                    .from = reader.at(leg.position).arrived,
                    .until = reader_at(end).at(leg.position + leg.executed).arrived,
                    .dated = reader.is_dated()});
  }
  return rows;
}

Bytes LegIndex::entries(std::span<const uint32_t> legs, Axis axis) const {
  Bytes out;
  for (const uint32_t number : legs) {
    const Leg& leg = legs_.at(number);
    const Thread& thread = threads_.at(leg.tid);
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

    std::vector<Frame> frames = callers_from(leg.callers, leg.stacks);
    const auto unrevealed = static_cast<uint32_t>(frames.size());
    for (uint32_t link = leg.top; link != 0; link = links_[link].below) frames.push_back(links_[link].frame);
    std::reverse(frames.begin() + unrevealed, frames.end());
    const auto [start, end] = boundaries_of(leg, axis);
    put(out, LegEntry{.leg = number,
                      .place = leg.place,
                      .stays = leg.stays,
                      .tid = leg.tid,
                      .position = leg.position,
                      .executed = leg.executed,
                      .cycles = leg.cycles,
                      .pending = leg.pending,
                      .drops_stack = leg.drops_stack,
                      .pause = boundaries_of(leg, Axis::kTime).first.at.pause,
                      .stacks = 1 + leg.new_stacks,
                      .unrevealed = unrevealed,
                      .start = start,
                      .end = end});
    put_stack(frames);
    for (size_t stack = leg.stacks; stack < leg.stacks + leg.new_stacks; ++stack)
      put_stack(callers_from(thread.stacks[stack], stack + 1));
  }
  return out;
}

}  // namespace sightline
