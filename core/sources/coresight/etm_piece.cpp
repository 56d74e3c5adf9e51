#include "core/sources/coresight/etm_piece.h"

#include <utility>

#include "core/sources/coresight/source_stream.h"

namespace sightline {
namespace {

std::unique_ptr<TraceStream> make_stream(const PacketSyntax& syntax, BlockGraph& graph, Flow& flow,
                                         bool force_opencsd) {
  if (syntax.unit().is_etm3()) return make_etm3_stream(syntax.unit(), graph, flow);
  const auto make_decoder =
      force_opencsd || syntax.unit().is_speculative() ? make_opencsd_decoder : make_walker;
  return std::make_unique<SourceStream>(syntax, flow, make_decoder(syntax, graph, flow));
}

}  // namespace

EtmSystem::EtmSystem(const std::vector<TraceUnit>& units, const Clock& clock, AddressSpaces& spaces,
                     Images& images)
    : clock_(clock),
      spaces_(spaces),
      images_(images),
      graphs_{BlockGraph(images, false), BlockGraph(images, true)} {
  for (const TraceUnit& unit : units) {
    by_cpu_.try_emplace(unit.cpu, unit);
    cpu_by_sink_and_id_.try_emplace({unit.sink, unit.trace_id}, unit.cpu);
  }
}

EtmPiece::Source::Source(const PacketSyntax& syntax, BlockGraph& graph, EtmPiece& piece)
    : flow(syntax, piece.system_.clock_, piece.system_.spaces_, graph, piece.request_, piece.options_,
           piece.output_),
      stream(make_stream(syntax, graph, flow, piece.options_.force_opencsd)) {}

EtmPiece::EtmPiece(EtmSystem& system, PieceRequest request, EtmOptions options)
    : system_(system),
      request_(std::move(request)),
      options_(std::move(options)),
      output_(request_, options_.locations) {
  if (options_.replay) next_segment_ = options_.replay->segments.begin();
  system.images_.begin_piece();
  system.spaces_.trim();
  for (BlockGraph& graph : system.graphs_) graph.begin_piece();
}

void EtmPiece::begin_span(const Span& span) {
  span_ = span;
  own_left_ = static_cast<uint64_t>(span.size);
  offset_ = static_cast<uint64_t>(span.offset);
  lacks_id_ = span.origin == 0 && span.sink != Span::kRaw;
  phase_ = Phase::kOwn;
  for (; options_.replay && next_segment_ != options_.replay->segments.end() &&
         next_segment_->first.span == span_index_;
       ++next_segment_)
    ++segments_due_;
  if (!has_work_ahead()) {
    phase_ = Phase::kOver;
  } else if (span.sink == Span::kRaw && activate(span.cpu) == nullptr) {
    count_gap(GapKind::kUnknownTraceId, 0, own_left_);
    phase_ = Phase::kOver;
  }
}

bool EtmPiece::feed(ByteView bytes) {
  // Small steps keep the sources' buffers in the cache.
  constexpr size_t kStep = size_t{64} << 10;
  while (!bytes.empty() && phase_ != Phase::kOver) {
    const bool is_own = phase_ == Phase::kOwn;
    const auto count =
        static_cast<size_t>(std::min<uint64_t>({bytes.size(), kStep, is_own ? own_left_ : kStep}));
    take(bytes.first(count));
    bytes = bytes.subspan(count);
    if (is_own && (own_left_ -= count) == 0) {
      phase_ = Phase::kAwaitingId;
      if (span_.sink == Span::kRaw) mark_span_end();
    }
    bool wanted = phase_ < Phase::kBeyond &&
                  (phase_ == Phase::kOwn || !active_.empty() || deframer_.has_source() || lacks_id_);
    for (Source* source : active_) {
      source->stream->pump();
      wanted |= source->stream->wants_more();
    }
    if (!wanted || !has_work_ahead()) phase_ = Phase::kOver;
  }
  return phase_ != Phase::kOver;
}

void EtmPiece::end_span() {
  for (Source* source : active_) {
    source->stream->finish(Pause::kOffCpu);
    source->active = false;
  }
  active_.clear();
  streams_ = {};
  inputs_ = {};
  deframer_.reset();
  partial_frame_.clear();
  ++span_index_;
}

std::vector<FunctionCount> EtmPiece::profile() const {
  std::vector<FunctionCount> profile;
  for (BlockGraph& graph : system_.graphs_) std::ranges::copy(graph.profile(), std::back_inserter(profile));
  return profile;
}

EtmOutput& EtmPiece::finish() {
  aggregate_blocks();
  output_.profile = profile();
  return output_;
}

void EtmPiece::aggregate_blocks() {
  if (!output_.aggregates.blocks.enabled) return;
  for (BlockGraph& graph : system_.graphs_) {
    for (const Block& block : graph.blocks()) {
      BlockRow row = BlockAggregator::row_of(block);
      row.runs = static_cast<double>(block.hits[0] + block.hits[1]);
      row.taken = static_cast<double>(block.hits[1]);
      if (row.runs != 0) output_.aggregates.blocks.add(row);
    }
  }
}

EtmPiece::Source* EtmPiece::activate(int32_t cpu) {
  const auto found = system_.by_cpu_.find(cpu);
  if (found == system_.by_cpu_.end()) return nullptr;
  const PacketSyntax& syntax = found->second;
  BlockGraph& graph = system_.graphs_[syntax.unit().waits_are_branches() ? 1 : 0];
  Source& source = sources_.try_emplace(cpu, syntax, graph, *this).first->second;
  if (!std::exchange(source.active, true)) {
    source.flow.begin_span(span_, span_index_);
    active_.push_back(&source);
  }
  return &source;
}

void EtmPiece::count_gap(GapKind kind, uint32_t trace_id, uint64_t count) {
  output_.gaps.add(kind, trace_id, count);
  output_.locations.gap(
      {.span = span_index_, .offset = static_cast<double>(offset_), .gap = kind, .image = trace_id});
}

StreamBuffer* EtmPiece::open_input(uint8_t id, size_t at, size_t count) {
  if (streams_[id] == nullptr) {
    if (lacks_id_) output_.bytes.written += static_cast<double>(count);
    if (!Deframer::is_source(id) || phase_ >= Phase::kBeyond) return nullptr;
    const auto cpu = system_.cpu_by_sink_and_id_.find({span_.sink, id});
    Source* source = cpu == system_.cpu_by_sink_and_id_.end() ? nullptr : activate(cpu->second);
    if (source == nullptr) {
      count_gap(GapKind::kUnknownTraceId, id, count);
      return nullptr;
    }
    streams_[id] = source->stream.get();
  }
  if (!output_.locations.enabled()) return inputs_[id] = &streams_[id]->input();
  streams_[id]->offsets().append(offset_ + at, count);
  return &streams_[id]->input();
}

void EtmPiece::take(ByteView bytes) {
  if (span_.sink == Span::kRaw) {
    TraceStream& stream = *active_.front()->stream;
    if (output_.locations.enabled()) stream.offsets().append(offset_, bytes.size());
    offset_ += bytes.size();
    return stream.input().append(bytes);
  }
  constexpr size_t kFrameSize = Deframer::kFrameSize;
  while (!bytes.empty() && phase_ != Phase::kOver) {
    const size_t count = std::min(bytes.size(), kFrameSize - partial_frame_.size());
    if (count == kFrameSize) {
      take_frame(bytes.data());
    } else {
      partial_frame_.insert(partial_frame_.end(), bytes.data(), bytes.data() + count);
      if (partial_frame_.size() == kFrameSize) take_frame(std::exchange(partial_frame_, {}).data());
    }
    bytes = bytes.subspan(count);
  }
}

void EtmPiece::take_frame(const uint8_t* frame) {
  if (!Deframer::is_barrier(frame)) {
    deframer_.unpack(frame, *this);
  } else if (phase_ != Phase::kOwn) {
    // Everything starts afresh at a barrier, so what follows is wholly the piece's in which it lies.
    phase_ = Phase::kOver;
  } else {
    count_gap(GapKind::kBarrier, 0, 1);
    for (Source* source : active_) source->stream->finish(Pause::kGap);
    deframer_.reset();
    lacks_id_ = true;
  }
  offset_ += Deframer::kFrameSize;
}

void EtmPiece::mark_span_end() {
  phase_ = Phase::kBeyond;
  for (Source* source : active_) source->stream->mark_span_end();
}

}  // namespace sightline
