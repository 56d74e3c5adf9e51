// The CoreSight source: it decodes a piece, the few megabytes of ETM or ETE trace that one worker takes at a
// time. A piece consists of spans, each of which is a part of one AUX record. The decoder separates the bytes
// of the CPUs, which a sink may have interleaved in formatter frames, and gives each CPU a stream and a Flow.
// The stream buffers and decodes the CPU's bytes, and the Flow turns the decoded path into threads, times,
// call stacks and counts.

#pragma once

#include <map>

#include "core/sources/coresight/deframer.h"
#include "core/sources/coresight/opencsd_decoder.h"
#include "core/sources/coresight/trace_stream.h"
#include "core/sources/piece_decoder.h"

namespace sightline {

/// What a worker keeps for all pieces of a capture: the machine's trace units, and the code decoded so far.
class EtmSystem {
 public:
  EtmSystem(const std::vector<TraceUnit>& units, const Clock& clock, AddressSpaces& spaces, Images& images);

 private:
  friend class EtmPieceDecoder;

  /// The registers and packet formats of each CPU's trace unit.
  std::map<int32_t, PacketSyntax> syntax_by_cpu_;
  std::map<std::pair<int32_t, uint32_t>, int32_t> cpu_by_sink_and_id_;
  Clock clock_;
  AddressSpaces& spaces_;
  Images& images_;
  /// The second graph is for cores that trace WFI as a branch, whose blocks differ. A machine can have both.
  std::array<BlockGraph, 2> graphs_;
};

/// `feed` and `end_span` throw NeedsOpenCsd at trace that our own fast decoder does not handle. The caller
/// must then decode the piece again with `EtmOptions::force_opencsd`.
class EtmPieceDecoder final : public PieceDecoder {
 public:
  EtmPieceDecoder(EtmSystem& system, PieceRequest request, EtmOptions options);

  void begin_span(const Span& span) override;
  bool feed(ByteView bytes) override;
  void end_span() override;
  EtmOutput& finish() override;

 private:
  friend class Deframer;

  /// How far the input has come, in order.
  enum class Phase : uint8_t {
    kWithinSpan,
    /// The span's bytes have ended. The next piece cannot tell which CPU wrote the data until a frame names a
    /// trace ID, so the data before that still counts as this span's.
    kAwaitingId,
    /// The streams read on to where the next piece begins to decode.
    kBeyondSpan,
    kDone,
  };

  struct CpuDecoder {
    CpuDecoder(const PacketSyntax& syntax, BlockGraph& graph, EtmPieceDecoder& piece);

    Flow flow;
    std::unique_ptr<TraceStream> stream;
    /// Whether the CPU has trace in the current span.
    bool is_active = false;
  };

  // The deframer calls these two: the first for each run of one trace ID's bytes, the second for each new ID.
  void on_data(uint8_t id, const uint8_t* payload, size_t at, size_t count) {
    StreamBuffer* input = inputs_by_id_[id];
    if (input == nullptr) {
      if (count == 0) return;
      input = find_input(id, at, count);
      if (input == nullptr) return;
    }
    // A copy of fixed size is faster, and both sides have room for it.
    std::memcpy(input->extend(count), payload + at, Deframer::kFrameSize);
  }
  void on_id_change() {
    lacks_id_ = false;
    if (phase_ == Phase::kAwaitingId) mark_span_end();
  }

  /// Returns false once a query that wants only a part of the piece has all that it wants from this span.
  bool has_work_ahead() const;
  /// Decodes what the streams have, and returns whether more of the AUX record is needed.
  bool decode_streams();
  void append_raw(ByteView bytes);
  void append_frames(ByteView bytes);
  void append_frame(const uint8_t* frame);
  /// Returns the buffer for `count` bytes that lie `at` in the current frame, or null if they are not wanted.
  StreamBuffer* find_input(uint8_t id, size_t at, size_t count);
  /// Returns null if the capture does not describe the CPU's trace unit.
  CpuDecoder* activate(int32_t cpu);
  void mark_span_end();
  void count_gap(GapKind kind, uint32_t trace_id, uint64_t count);
  void add_block_rows(BlockGraph& graph);

  EtmSystem& system_;
  PieceRequest request_;
  EtmOptions options_;
  EtmOutput output_;
  std::map<int32_t, CpuDecoder> decoders_by_cpu_;
  /// A replay is a second pass that follows chosen stretches of threads (replay segments) on their whole call
  /// stacks. This is how many of those begin in the spans so far.
  size_t replay_segments_due_ = 0;

  Span span_;
  uint32_t span_index_ = 0;
  uint64_t span_bytes_left_ = 0;
  /// The file offset of the next frame, or of the next byte of raw trace.
  uint64_t file_offset_ = 0;
  Phase phase_ = Phase::kWithinSpan;
  std::vector<CpuDecoder*> active_decoders_;

  Deframer deframer_;
  Bytes partial_frame_;
  /// Whether no trace ID has come since the start of the AUX record or since a barrier, the frame that Linux
  /// writes where the sink's buffer has wrapped.
  bool lacks_id_ = false;
  std::array<TraceStream*, Deframer::kIdCount> streams_by_id_{};
  /// The streams' buffers, for the fast path. They stay null if the file offsets of the bytes are wanted.
  std::array<StreamBuffer*, Deframer::kIdCount> inputs_by_id_{};
};

}  // namespace sightline
