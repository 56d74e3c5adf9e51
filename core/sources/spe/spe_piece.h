#pragma once

#include "core/aggregates/trace_locations.h"
#include "core/sources/spe/layouts.h"
#include "core/sources/spe/packets.h"
#include "core/sources/spe/spe_analyses.h"

namespace sightline {

/// Decodes the spans of one piece. A span owns the records whose first packet lies in it.
class SpePiece final : public PieceDecoder {
 public:
  SpePiece(const SpeSystem& system, const Clock& clock, AddressSpaces& spaces, AddressSpaces& data_spaces,
           Images& images, PieceRequest request, SpeOptions options)
      : analyses_(system, clock, spaces, data_spaces, images,
                  {std::move(request.selection), request.timeline, options.min_shift, options.samples,
                   options.lists_speculative, options.min_listed, std::move(request.aggregates)}) {}
  explicit SpePiece(SpeAnalyses analyses) : analyses_(std::move(analyses)) {}

  void begin_span(const Span& span) override;
  bool feed(ByteView bytes) override;
  void end_span() override;
  SpeOutput& finish() override {
    output_.aggregates = std::move(analyses_.aggregates());
    return output_;
  }

  SpeAnalyses& analyses() { return analyses_; }
  const std::vector<SpanEdges>& edges() const { return output_.edges; }
  const Gaps& gaps() const { return output_.gaps; }
  const TraceLocations& locations() const { return output_.locations; }
  const ByteCounts& bytes() const { return output_.bytes; }

 private:
  enum class Phase : uint8_t { kGuessing, kSkipping, kDecoding, kOver };

  void advance(bool is_last);
  void guess(bool is_last);
  /// Returns how many of the bytes it has used. They follow those that are `consumed_`.
  size_t decode(ByteView bytes);
  const uint8_t* decode_known(const uint8_t* at, const uint8_t* until, uint64_t position, uint64_t& decoded);
  void consume(size_t count);

  SpeAnalyses analyses_;
  SpeOutput& output_ = analyses_.output();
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
