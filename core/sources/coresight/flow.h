#pragma once

#include <utility>

#include "core/aggregates/selection.h"
#include "core/aggregates/timeline.h"
#include "core/aggregates/trace_locations.h"
#include "core/base/span.h"
#include "core/sources/coresight/block_aggregator.h"
#include "core/sources/coresight/etm_output.h"
#include "core/sources/coresight/trace_clock.h"
#include "core/stacks/slice_follower.h"

namespace sightline {

/// A place in the code that a thread sees.
struct Location {
  Region* region;
  uint64_t base;  ///< the address of the region's first byte
};

/// What both decoders report one CPU's path to. It knows which thread runs and when, and feeds the analyses.
/// A parameter `next` is the packet after the one being reported.
class Flow {
 public:
  Flow(const PacketSyntax& syntax, const Clock& clock, AddressSpaces& spaces, BlockGraph& graph,
       const PieceRequest& request, const EtmOptions& options, EtmOutput& output);

  TraceClock& clock() { return clock_; }
  ByteCounts& bytes() { return output_.bytes; }

  /// Then the stream brackets each packet with the two calls below.
  bool seeks_locations() const { return output_.locations.enabled(); }
  void enter_packet(uint64_t offset) {
    packet_ = {span_index_, unit_.cpu, static_cast<double>(offset), static_cast<double>(executed_)};
  }
  void leave_packet(const uint8_t* next) {
    if (next == nullptr || std::less{}(repeated_, next))
      output_.locations.pass(packet_, static_cast<double>(executed_));
  }

  void begin_span(const Span& span, uint32_t index);
  /// The stream ends for a reason, or without one goes on in the next piece.
  void stop(const uint8_t* next, Pause reason);
  /// The packets up to `end` are only repeated from before the entry point.
  void repeat_until(const uint8_t* end) { repeated_ = end; }

  void context(const ContextPayload& context, const uint8_t* next);
  void trace_on(const uint8_t* next);
  /// `start` is where execution stood, if that is known; what lies from there to `return_address` has run.
  void exception(uint32_t type, std::optional<uint64_t> start, uint64_t return_address);
  /// The trace unit reports a count only once it has reached `threshold`.
  void cycles(uint32_t count, uint32_t threshold);
  /// Part of the path is unknown.
  void gap(GapKind kind, ImageId image = kUnknownImage);
  /// Nothing more is known until the next sync and context.
  void lose(std::optional<GapKind> reason);

  /// Returns whether addresses may now mean other code.
  [[gnu::always_inline]] bool timestamp(uint64_t ticks, const uint8_t* next) {
    if (!clock_.timestamp(ticks) || !slice_open_) return false;
    date_instructions(clock_.last());
    if (follows_stack_ && std::less{}(repeated_, next)) follower_.timestamp(clock_.last(), position());
    if (view_.valid.until != kForever) return look_again(next);
    if (!request_.selection.times.empty()) select(clock_.dates_at(next).instructions);
    return false;
  }

  bool is_kernel(uint64_t address) const { return address >= view_.kernel_start; }

  Location locate(uint64_t address) {
    if (!mapping_->contains(address)) enter_mapping(address);
    return location_;
  }

  /// An address packet says where execution stands, which may be the target of an indirect branch.
  void reach(uint64_t address) {
    if (aggregator_.awaits_target()) reach_target(address);
  }

  /// The block is about to run. If it stands for missing code, that is a gap and the result is false.
  bool arrive(const Block& block, uint64_t address) {
    reach(address);
    if (watches_blocks_) watch(block, address);
    if (follows_stack_) move_stack(block.target);
    if (lists_blocks_) list(block, address);
    if (block.exit != Exit::kMissing) return true;
    gap(GapKind::kMissingCode, block.region->id);
    return false;
  }

  /// The block has run and been counted.
  void leave(const Block& block, bool taken) {
    if (block.spans_functions && follows_stack_) fall_through(block);
    pending_ = block.transfers[taken];
    if (taken && weight_ != 0) aggregator_.branched(block);
  }

  /// Arrives, counts and leaves.
  bool run(Block& block, uint64_t address, bool taken) {
    if (!arrive(block, address)) return false;
    block.hits[taken] += weight_;
    executed_ += block.instructions;
    leave(block, taken);
    return true;
  }

  // The walker counts blocks itself, and calls `leave` and `arrive` only at edges with one of these detours.
  uint8_t detours() const { return detours_; }
  uint64_t weight() const { return weight_; }
  void add_executed(uint64_t instructions) { executed_ += instructions; }

  /// Whether strides will do: nothing needs to hear of single blocks, or of where branches go.
  bool takes_strides() const {
    return (detours_ & ~Block::kMovesStack) == Block::kUnlinked && !output_.aggregates.targets.enabled;
  }
  bool follows_stack() const { return follows_stack_; }
  /// For strides, in place of `leave` and `arrive`. A move comes before its stride's instructions are added.
  [[gnu::always_inline]] void move_within(const Stride::Move& move) {
    follow(move.transfer, move.target, move.instructions);
  }
  void leave_by(Transfer transfer) { pending_ = transfer; }
  [[gnu::always_inline]] void move_stack(const Target& target) {
    follow(std::exchange(pending_, Transfer::kNone), target, 0);
  }

 private:
  uint64_t position() const { return executed_ - slice_origin_; }

  [[gnu::always_inline]] void follow(Transfer transfer, const Target& target, uint32_t ahead) {
    if (follower_.try_move(transfer, target, position() + ahead)) return;
    Target placed = target;
    placed.privileged = exception_level_ != 0;
    follower_.move(transfer, placed, position() + ahead);
  }

  void date_instructions(Time date) {
    if (executed_ == dated_) return;
    slice_.first = std::min(slice_.first, date);
    slice_.last = std::max(slice_.last, date);
    settle();
    if (request_.timeline && undated_ != 0) output_.timeline.add(lane_, date, undated_);
    undated_ = 0;
    dated_ = executed_;
  }

  /// Books the instructions that have run at the present weight.
  void settle() {
    const uint64_t counted = (executed_ - settled_) * weight_;
    counted_ += counted;
    undated_ += counted;
    settled_ = executed_;
  }

  Time or_record_time(Time date) const { return date != 0 ? date : span_.time; }
  bool look_again(const uint8_t* next);
  bool settle_thread(const TraceClock::Dates& dates, int32_t tid);
  void open_slice(Time began);
  void close_slice(Time date, Transfer closing, bool is_cut = false);
  void pause(Pause pause);
  void count_gap(GapKind kind, ImageId image);
  void select(Time date);
  void weigh();
  void enter_mapping(uint64_t address);
  void reach_target(uint64_t address);
  void watch(const Block& block, uint64_t address);
  void name_range(const Block& block, uint64_t address);
  void list(const Block& block, uint64_t address);
  void fall_through(const Block& block);
  void run_to(uint64_t start, uint64_t end);

  const TraceUnit& unit_;
  AddressSpaces& spaces_;
  BlockGraph& graph_;
  const PieceRequest& request_;
  const EtmOptions& options_;
  EtmOutput& output_;
  TraceClock clock_;
  SliceFollower follower_;
  BlockAggregator aggregator_;
  bool shares_cycles_;
  bool watches_blocks_;
  bool follows_stack_ = false, lists_blocks_ = false;
  uint8_t detours_ = Block::kUnlinked;
  const uint8_t* repeated_ = nullptr;
  TraceLocation packet_;

  Span span_;
  uint32_t span_index_ = 0;
  InstructionWindow window_;

  int32_t tid_ = -1;
  uint8_t exception_level_ = 0;
  ThreadView view_;
  /// Calls go back and forth between a program and a library, so the one before is kept too.
  const Mapping *mapping_, *other_mapping_;
  Location location_{}, other_location_{};

  bool slice_open_ = false;
  /// Trace On has opened the stay, and no context has said yet that the thread is the same.
  bool slice_is_presumed_ = false;
  uint32_t slice_count_ = 0;
  ThreadSlice slice_;
  uint32_t lane_ = 0;
  std::vector<AddressRange> ranges_;
  Transfer pending_ = Transfer::kCarried;

  bool selected_ = true, in_function_ = true;
  Frame watched_frame_ = kNoFrame;  ///< the one that `in_function_` is of
  uint64_t weight_ = 1;             ///< 1 inside the selection, else 0
  // Instructions since the span began: all, and as of the stay's start, the last date and the last `settle`.
  uint64_t executed_ = 0, slice_origin_ = 0, dated_ = 0, settled_ = 0;
  uint64_t counted_ = 0, undated_ = 0;
};

}  // namespace sightline
