#include "core/sources/coresight/flow.h"

#include <utility>

namespace sightline {
namespace {

constexpr Mapping kNoMapping;

/// By the type in an exception packet.
Transfer transfer_of_exception(uint32_t type) {
  constexpr uint32_t kCall = 2, kIrq = 14, kFiq = 15;
  return type == kCall                  ? Transfer::kSystemCall
         : type == kIrq || type == kFiq ? Transfer::kInterrupt
                                        : Transfer::kFault;
}

}  // namespace

Flow::Flow(const PacketSyntax& syntax, const Clock& clock, AddressSpaces& spaces, BlockGraph& graph,
           const PieceRequest& request, const EtmOptions& options, EtmOutput& output)
    : unit_(syntax.unit()),
      spaces_(spaces),
      graph_(graph),
      request_(request),
      options_(options),
      output_(output),
      clock_(syntax, clock),
      follower_(options.stacks, options.replay ? &*options.replay : nullptr, output.stack_records,
                output.replay),
      aggregator_(output.aggregates),
      shares_cycles_(output.aggregates.blocks.enabled && unit_.has_cycle_counts()),
      watches_blocks_(options.ranges || request.selection.by_instructions ||
                      !request.selection.functions.empty() || shares_cycles_),
      mapping_(&kNoMapping),
      other_mapping_(&kNoMapping) {}

void Flow::begin_span(const Span& span, uint32_t index) {
  span_ = span;
  span_index_ = index;
  tid_ = span.tid == kAnyThread ? unit_.cpu + 1 : span.tid;
  view_ = {};
  clock_.begin_span(span.time);
  aggregator_.lose_target();
  aggregator_.lose_cycles();
  executed_ = slice_origin_ = dated_ = settled_ = 0;
  slice_count_ = 0;

  const auto& windows = request_.selection.windows;
  const auto own = std::ranges::equal_range(windows, index, {}, &InstructionWindow::span);
  const auto window = std::ranges::find(own, unit_.cpu, &InstructionWindow::cpu);
  window_ = window == own.end() ? InstructionWindow{} : *window;
}

void Flow::stop(const uint8_t* next, Pause reason) {
  if (!slice_open_) return;
  const bool is_cut = reason == Pause::kNone;
  pause(reason);
  close_slice(clock_.dates_at(next).instructions, is_cut ? pending_ : interrupted(pending_), is_cut);
}

void Flow::pause(Pause pause) {
  if (slice_open_ && follows_stack_) follower_.pause(pause, position());
}

void Flow::context(const ContextPayload& context, const uint8_t* next) {
  const auto thread = unit_.thread_in_vmid()         ? context.vmid
                      : unit_.thread_in_context_id() ? context.context_id
                                                     : std::nullopt;
  output_.names_threads |= thread.value_or(0) != 0;
  exception_level_ = context.exception_level;
  mapping_ = other_mapping_ = &kNoMapping;
  const int32_t tid = thread ? static_cast<int32_t>(*thread) : tid_;
  if (std::exchange(slice_is_presumed_, false) && tid != tid_ && position() == 0 &&
      pending_ == Transfer::kCarried) {
    slice_open_ = false;
    follower_.forget_slice();
  }
  settle_thread(clock_.dates_at(next), tid);
}

void Flow::trace_on(const uint8_t* next) {
  aggregator_.lose_target();
  aggregator_.lose_cycles();
  if (!slice_open_) return;
  pause(pause_after(pending_));
  pending_ = interrupted(pending_);
  if (!clock_.enabled()) return;
  // The thread may have run elsewhere in the meantime, and stays are put in order whole.
  close_slice(clock_.last(), pending_);
  look_again(next);
  slice_is_presumed_ = true;
}

bool Flow::look_again(const uint8_t* next) { return settle_thread(clock_.dates_at(next), tid_); }

bool Flow::settle_thread(const TraceClock::Dates& dates, int32_t tid) {
  const Time mapped_at = or_record_time(dates.mappings);
  const bool changes = tid != tid_ || !view_.valid.contains(mapped_at);
  if (changes) {
    view_ = spaces_.view(tid, mapped_at);
    mapping_ = other_mapping_ = &kNoMapping;
    if (slice_open_ && (tid != tid_ || view_.space != slice_.space))
      close_slice(dates.instructions, interrupted(pending_));
    tid_ = tid;
  }
  const bool opens = !slice_open_;
  if (opens) open_slice(dates.instructions);
  select(dates.instructions);
  return changes || opens;
}

void Flow::select(Time date) {
  const Selection& selection = request_.selection;
  selected_ = selection.has_thread(unit_.cpu, view_.pid, tid_) &&
              selection.has_exception_level(exception_level_) && selection.has_time(or_record_time(date));
  weigh();
}

void Flow::weigh() {
  const auto at = static_cast<double>(executed_);
  const bool counts = selected_ && in_function_ &&
                      (!request_.selection.by_instructions || (at >= window_.from && at < window_.until));
  if (counts == (weight_ != 0)) return;
  settle();
  weight_ = counts ? 1 : 0;
  follower_.count(counts, position());
}

void Flow::open_slice(Time began) {
  const bool follows_another = slice_.span == span_index_;
  slice_ = {.span = span_index_,
            .cpu = unit_.cpu,
            .pid = view_.pid,
            .tid = tid_,
            .space = view_.space,
            .began = follows_another ? std::max(began, slice_.began) : began};
  slice_open_ = true;
  slice_origin_ = executed_;
  pending_ = Transfer::kCarried;
  if (request_.timeline) lane_ = output_.timeline.lane(unit_.cpu, tid_);
  follower_.begin_slice({span_index_, unit_.cpu, slice_count_++}, weight_ != 0);
  follows_stack_ = follower_.wants_moves();
  lists_blocks_ = follower_.wants_blocks();
  detours_ = Block::kUnlinked | (follows_stack_ ? Block::kMovesStack : 0) |
             (watches_blocks_ || lists_blocks_ ? Block::kAlways : 0) |
             (unit_.has_return_stack() ? Block::kPushesReturn : 0);
}

void Flow::close_slice(Time date, Transfer closing, bool is_cut) {
  date_instructions(or_record_time(date));
  slice_open_ = slice_is_presumed_ = false;
  slice_.executed = static_cast<double>(position());
  slice_.instructions = static_cast<double>(std::exchange(counted_, 0));
  follower_.end_slice(closing, is_cut, position());
  output_.ranges.insert(output_.ranges.end(), ranges_.begin(), ranges_.end());
  ranges_.clear();
  slice_.ranges_end = static_cast<uint32_t>(output_.ranges.size());
  slice_.stack_end = static_cast<uint32_t>(output_.stack_records.size());
  output_.slices.push_back(slice_);
}

void Flow::enter_mapping(uint64_t address) {
  std::swap(mapping_, other_mapping_);
  std::swap(location_, other_location_);
  if (mapping_->contains(address)) return;
  // The thread is in VMID only when the kernel is at EL2, and then EL1 belongs to a guest.
  const bool in_guest = exception_level_ == 1 && unit_.thread_in_vmid();
  // OpenCSD can ask for code before any context packet has chosen the view.
  const ThreadView view = view_.user != nullptr ? view_ : spaces_.view(tid_, span_.time);
  const Mapping& mapping = in_guest ? spaces_.guest() : view.mapping_at(address);
  mapping_ = &mapping;
  location_ = {&graph_.region(mapping), mapping.start};
}

void Flow::reach_target(uint64_t address) {
  const Location at = locate(address);
  const uint64_t bias = at.region->image != nullptr ? at.region->image->bias : 0;
  aggregator_.reach_target(mapping_->image, address - at.base + mapping_->offset + bias);
}

void Flow::watch(const Block& block, uint64_t address) {
  if (std::exchange(watched_frame_, block.target.frame) != block.target.frame)
    in_function_ = request_.selection.has_function(block.target.frame & ~kOpaque);
  weigh();
  if (shares_cycles_ && block.size != 0) aggregator_.run(block, weight_ != 0);
  if (!options_.ranges || weight_ == 0 || block.size == 0) return;
  if (options_.names_ranges) return name_range(block, address);
  if (ranges_.empty() || ranges_.back().end != address) ranges_.push_back({address});
  ranges_.back().end = address + block.size;
}

void Flow::name_range(const Block& block, uint64_t address) {
  const auto begin = [&](FunctionId function, uint64_t bytes, uint32_t instructions) {
    if (bytes != 0) ranges_.back().end = address + bytes;
    if (ranges_.empty() || ranges_.back().end != address + bytes || ranges_.back().function != function)
      ranges_.push_back({address + bytes, 0, block.region->file_offset + block.offset + bytes, function});
    ranges_.back().instructions += instructions;
  };
  const Image& image = *block.region->image;
  if (image.functions.empty()) {
    begin(block.region->id, 0, block.instructions);
  } else {
    BlockGraph::for_each_function(block,
                                  [&](const FunctionBound& bound, uint64_t bytes, uint32_t, uint32_t count) {
                                    begin(image.first_function + bound.function, bytes, count);
                                  });
  }
  ranges_.back().end = address + block.size;
}

void Flow::list(const Block& block, uint64_t address) {
  if (block.instructions == 0) return;
  follower_.block(
      {address, block.region->file_offset + block.offset, block.region->id, block.instructions, block.size},
      position());
}

void Flow::fall_through(const Block& block) {
  const uint64_t start = position() - block.instructions;
  BlockGraph::for_each_function(block, [&](const FunctionBound&, uint64_t bytes, uint32_t before, uint32_t) {
    follower_.move(Transfer::kNone, BlockGraph::target_at(*block.region, block.offset + bytes),
                   start + before);
  });
}

void Flow::exception(uint32_t type, std::optional<uint64_t> start, uint64_t return_address) {
  aggregator_.lose_target();
  if (!slice_open_) return;
  if (start && *start < return_address) {
    run_to(*start, return_address);
  } else if (follows_stack_) {
    // The last branch has reached its target, though nothing has run there.
    const Location at = locate(return_address);
    move_stack(BlockGraph::target_at(*at.region, return_address - at.base));
  }
  slice_.exceptions += static_cast<double>(weight_);
  pending_ = transfer_of_exception(type);
}

void Flow::run_to(uint64_t start, uint64_t end) {
  while (start < end) {
    const Location at = locate(start);
    const Block& block = graph_.block_at(*at.region, start - at.base);
    if (block.exit == Exit::kMissing) return static_cast<void>(arrive(block, start));
    if (block.ends_in_atom() && end - start > block.size) return gap(GapKind::kCodeMismatch, at.region->id);
    const auto size = static_cast<uint32_t>(std::min<uint64_t>(end - start, block.size));
    run(graph_.range(*at.region, block.offset, size, size / 4, false, [] { return BlockGraph::Ending{}; }),
        start, false);
    start += size;
  }
}

void Flow::cycles(uint32_t count, uint32_t threshold) {
  if (slice_open_ && weight_ != 0) slice_.cycles += count;
  if (slice_open_ && follows_stack_) follower_.cycles(count, position());
  if (shares_cycles_) aggregator_.cycles(count, threshold);
}

void Flow::count_gap(GapKind kind, ImageId image) {
  output_.gaps.add(kind, image);
  output_.locations.gap(
      {span_index_, unit_.cpu, packet_.offset, static_cast<double>(executed_), kind, image});
}

void Flow::gap(GapKind kind, ImageId image) {
  if (weight_ != 0) count_gap(kind, image);
  pause(kind == GapKind::kMissingCode ? Pause::kMissingCode : Pause::kGap);
  pending_ = Transfer::kResume;
  aggregator_.lose_target();
  aggregator_.lose_cycles();
}

void Flow::lose(std::optional<GapKind> reason) {
  if (reason) count_gap(*reason, kUnknownImage);
  aggregator_.lose_target();
  aggregator_.lose_cycles();
  pause(Pause::kGap);
  if (slice_open_) close_slice(clock_.last(), Transfer::kResume);
}

}  // namespace sightline
