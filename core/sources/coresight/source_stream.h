#pragma once

#include <deque>

#include "core/sources/coresight/period_decoder.h"
#include "core/sources/coresight/trace_stream.h"

namespace sightline {

/// ETMv4 and ETE. Cuts the bytes into periods at the syncs, and decides which of them the piece
/// owns: from the first entry point whose sync lies in the span, up to the first whose sync lies beyond it.
///
/// An entry point is the packet after a sync from which a fresh decoder knows address and context. A running
/// one needs the atoms before it, so the cut is there and not at the sync.
class SourceStream final : public TraceStream {
 public:
  SourceStream(const PacketSyntax& syntax, Flow& flow, std::unique_ptr<PeriodDecoder> decoder)
      : syntax_(syntax), flow_(flow), decoder_(std::move(decoder)) {}

  void mark_span_end() override;
  void pump() override { advance(false); }
  bool wants_more() const override { return state_ != State::kDone; }
  void finish(Pause reason) override;

 private:
  enum class State : uint8_t { kSeeking, kRunning, kDone };

  void advance(bool is_last);
  void find_syncs();
  std::optional<size_t> end_of_period(bool is_last) const;
  void decode_period(size_t end, bool is_last);
  size_t decode(size_t begin, size_t end, bool is_last);
  const uint8_t* decode_by_packet(const uint8_t* packet, const uint8_t* limit);
  std::optional<size_t> find_entry(size_t end) const;
  size_t drop_path_packets(size_t entry);
  void drop_decoded();

  const PacketSyntax& syntax_;
  Flow& flow_;
  std::unique_ptr<PeriodDecoder> decoder_;

  State state_ = State::kSeeking;
  bool in_sync_ = false;
  // Offsets in the buffer.
  size_t begin_ = 0;
  size_t searched_ = 0;
  std::deque<size_t> syncs_;
  std::optional<size_t> span_end_;
};

}  // namespace sightline
