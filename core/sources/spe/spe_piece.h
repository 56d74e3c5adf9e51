#pragma once

#include "core/aggregates/trace_locations.h"
#include "core/sources/spe/layouts.h"
#include "core/sources/spe/packets.h"
#include "core/sources/spe/spe_analyses.h"

namespace sightline {

/// Where a span's records began and ended, so that the host can check a guess against the span before.
struct SpanEdges {
  /// Any skip from `min_skip` to `max_skip` gives the records that were decoded.
  double min_skip = 0, max_skip = 0;
  /// The skip of the span that follows.
  double next_skip = 0;

  static void columns(auto&& column) {
    column("minSkip", &SpanEdges::min_skip);
    column("maxSkip", &SpanEdges::max_skip);
    column("nextSkip", &SpanEdges::next_skip);
  }
};

/// Decodes the spans of one piece. A span owns the records whose first packet lies in it.
class SpePiece {
 public:
  explicit SpePiece(SpeAnalyses analyses) : analyses_(std::move(analyses)) {}

  void begin_span(const Span& span);
  /// Returns whether it wants the bytes that follow.
  bool feed(ByteView bytes);
  void end_span();

  SpeAnalyses& analyses() { return analyses_; }
  const std::vector<SpanEdges>& edges() const { return edges_; }
  const Gaps& gaps() const { return gaps_; }
  const TraceLocations& locations() const { return locations_; }
  const ByteCounts& bytes() const { return bytes_; }

 private:
  enum class Phase : uint8_t { kGuessing, kSkipping, kDecoding, kOver };

  void advance(bool is_last);
  void guess(bool is_last);
  /// Returns how many of the bytes it has used. They follow those that are `consumed_`.
  size_t decode(ByteView bytes);
  const uint8_t* decode_known(const uint8_t* at, const uint8_t* until, uint64_t position, uint64_t& decoded);
  void consume(size_t count);

  SpeAnalyses analyses_;
  std::vector<SpanEdges> edges_;
  Gaps gaps_;
  TraceLocations locations_{{.sought = LocationRequest::Sought::kGaps}};
  ByteCounts bytes_;
  double unsynced_ = 0;

  Span span_;
  Phase phase_ = Phase::kOver;
  StreamBuffer buffer_;
  uint64_t consumed_ = 0;  ///< the span's bytes before the buffer
  uint64_t record_ = 0;    ///< and those before the record that is being read
  SpeParser parser_;
  SpeLayouts layouts_;
  std::array<SpeRecord, 64> batch_;
};

}  // namespace sightline
