#pragma once

#include <map>

#include "core/sources/coresight/deframer.h"
#include "core/sources/coresight/period_decoder.h"
#include "core/sources/coresight/trace_stream.h"

namespace sightline {

/// The trace units of a machine, and the block graph that outlives the pieces decoded with it.
class EtmSystem {
 public:
  EtmSystem(const std::vector<TraceUnit>& units, const Clock& clock, AddressSpaces& spaces, Images& images);

 private:
  friend class EtmPiece;

  std::map<int32_t, PacketSyntax> by_cpu_;
  std::map<std::pair<int32_t, uint32_t>, int32_t> cpu_by_sink_and_id_;
  Clock clock_;
  AddressSpaces& spaces_;
  Images& images_;
  /// Where WFI is a branch the blocks differ, and one machine can have both kinds of core.
  std::array<BlockGraph, 2> graphs_;
};

struct EtmRequest {
  Selection selection;
  bool timeline = false, stacks = false, ranges = false, names_ranges = false, force_opencsd = false;
  AggregateRequest aggregates;
  std::optional<ReplayRequest> replay;
  LocationRequest locations;
};

/// Decodes the spans of one piece. `feed` and `end_span` can throw NeedsOpenCsd.
class EtmPiece final : public PieceDecoder {
 public:
  EtmPiece(EtmSystem& system, PieceRequest request, EtmOptions options);
  EtmPiece(EtmSystem& system, EtmRequest all)
      : EtmPiece(system, {all.selection, all.timeline, all.aggregates},
                 {all.stacks, all.ranges, all.names_ranges, all.force_opencsd, std::move(all.replay),
                  all.locations}) {}

  void begin_span(const Span& span) override;
  bool feed(ByteView bytes) override;
  void end_span() override;
  EtmOutput& finish() override;

  EtmOutput& output() { return output_; }
  /// A function can have two rows.
  std::vector<FunctionCount> profile() const;

  /// Once, after the last span: puts the graph's counters into the output.
  void aggregate_blocks();

  // For the deframer.
  void write(uint8_t id, const uint8_t* bytes, size_t at, size_t count) {
    StreamBuffer* input = inputs_[id];
    if (input == nullptr && (count == 0 || (input = open_input(id, at, count)) == nullptr)) return;
    std::memcpy(input->extend(count), bytes + at, Deframer::kFrameSize);
  }
  void id_begins() {
    lacks_id_ = false;
    if (phase_ == Phase::kAwaitingId) mark_span_end();
  }

 private:
  /// A piece that starts between two frames knows no trace ID, so framed trace is handed over at the next
  /// one.
  enum class Phase : uint8_t { kOwn, kAwaitingId, kBeyond, kOver };

  struct Source {
    Source(const PacketSyntax& syntax, BlockGraph& graph, EtmPiece& piece);
    Flow flow;
    std::unique_ptr<TraceStream> stream;
    bool active = false;
  };

  /// A replay reads a span only as far as its last leg, and a search as far as its place.
  bool has_work_ahead() const {
    return (!options_.replay || output_.replay.finished_segments < segments_due_) &&
           output_.locations.needs_span(span_index_);
  }
  void count_gap(GapKind kind, uint32_t trace_id, uint64_t count);
  Source* activate(int32_t cpu);
  StreamBuffer* open_input(uint8_t id, size_t at, size_t count);
  void take(ByteView bytes);
  void take_frame(const uint8_t* frame);
  void mark_span_end();

  EtmSystem& system_;
  PieceRequest request_;
  EtmOptions options_;
  EtmOutput output_;
  std::map<int32_t, Source> sources_;

  std::map<SliceLocation, ReplayRequest::ReplaySegment>::const_iterator next_segment_;
  size_t segments_due_ = 0;

  Span span_;
  uint32_t span_index_ = 0;
  uint64_t own_left_ = 0;
  uint64_t offset_ = 0;  ///< in the file, of the next frame or byte
  /// Nothing says whose the bytes before the first ID of a record, or after a barrier, are.
  bool lacks_id_ = false;
  Phase phase_ = Phase::kOwn;
  std::vector<Source*> active_;
  std::array<TraceStream*, 128> streams_{};
  /// Those of `streams_` that need nothing but the bytes.
  std::array<StreamBuffer*, 128> inputs_{};
  Deframer deframer_;
  Bytes partial_frame_;
};

}  // namespace sightline
