// The top level of the CoreSight decoder, which the WebAssembly bindings drive. It decodes a piece, the few
// megabytes of ETM or ETE trace that one worker thread is given at a time. A piece consists of spans, each of
// which is a part of one AUX record. A trace unit is the hardware that traces one CPU, and a sink is the
// device that stores the trace. A sink may interleave several CPUs in 16-byte frames, which tag the bytes
// with trace IDs.
//
// The decoder separates the bytes of the CPUs, and gives each CPU a stream and a Flow. The stream buffers and
// decodes the CPU's bytes, and the Flow turns the decoded path into threads, times, call stacks and counts.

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
  /// The key is the number of a sink and a trace ID.
  std::map<std::pair<int32_t, uint32_t>, int32_t> cpu_by_sink_and_id_;
  /// Converts the trace's timestamps to perf's clock.
  Clock clock_;
  /// The mappings of each thread over time.
  AddressSpaces& spaces_;
  /// The code and the functions of the mapped binaries.
  Images& images_;
  /// The basic blocks of the traced code. The second graph is for cores that trace the WFI instruction as a
  /// branch, which makes it end a block. A machine can have both kinds of core.
  std::array<BlockGraph, 2> graphs_;
};

/// `feed` and `end_span` throw NeedsOpenCsd at trace that our own fast decoder does not handle. The caller
/// must then decode the piece again with `EtmOptions::force_opencsd`, which selects the OpenCSD library.
class EtmPieceDecoder final : public PieceDecoder {
 public:
  /// A system can serve only one decoder at a time, because a new decoder resets the system's counters.
  EtmPieceDecoder(EtmSystem& system, PieceRequest request, EtmOptions options);

  void begin_span(const Span& span) override;
  bool feed(ByteView bytes) override;
  void end_span() override;
  EtmOutput& finish() override;

 private:
  friend class Deframer;

  /// How far the input has come in the current span. The phases come in this order. The input goes on beyond
  /// the span, because the next piece's worker can start only after a synchronization packet.
  enum class Phase : uint8_t {
    kWithinSpan,
    /// The span's bytes have ended. The next piece's worker cannot tell which CPU wrote the data until a
    /// frame names a trace ID, so the data up to there still counts as this span's.
    kAwaitingId,
    /// The streams read on to where the next piece's worker begins to decode.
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

  // The deframer calls `on_data` for each run of one trace ID's bytes, which are the `count` bytes from
  // offset `at` of the frame. It calls `on_id_change` for each new ID.
  void on_data(uint8_t id, const uint8_t* payload, size_t at, size_t count) {
    StreamBuffer* input = inputs_by_id_[id];
    if (input == nullptr) {
      if (count == 0) return;
      input = find_input(id, at, count);
      if (input == nullptr) return;
    }
    // A copy of fixed size is faster than one of `count` bytes, and both buffers have spare room for it.
    std::memcpy(input->extend(count), payload + at, Deframer::kFrameSize);
  }
  void on_id_change() {
    lacks_id_ = false;
    if (phase_ == Phase::kAwaitingId) mark_span_end();
  }

  /// Returns whether the current span must be decoded any further. A search for one packet can stop early,
  /// and so can a replay (see `replay_segments_due_`).
  bool has_work_ahead() const;
  /// Decodes what the streams have, and returns whether more of the AUX record is needed.
  bool decode_streams();
  void append_raw(ByteView bytes);
  void append_frames(ByteView bytes);
  void append_frame(const uint8_t* frame);
  /// Returns the buffer for `count` bytes from offset `at` of the current frame, or null to drop the bytes.
  StreamBuffer* find_input(uint8_t id, size_t at, size_t count);
  /// Returns the CPU's decoder, started on the current span, or null if the CPU's trace unit is not
  /// described.
  CpuDecoder* activate(int32_t cpu);
  void mark_span_end();
  /// Counts a gap (a part of the trace that could not be decoded) that belongs to no CPU.
  void count_gap(GapKind kind, uint32_t trace_id, uint64_t count);
  /// Adds to the output how often each block ran in this piece.
  void add_block_rows(BlockGraph& graph);

  EtmSystem& system_;
  PieceRequest request_;
  EtmOptions options_;
  EtmOutput output_;
  std::map<int32_t, CpuDecoder> decoders_by_cpu_;
  /// A replay is a second pass, which times the calls in chosen stretches of threads (replay segments). This
  /// is the number of segments that begin in the spans so far.
  size_t replay_segments_due_ = 0;

  Span span_;
  uint32_t span_index_ = 0;
  uint64_t span_bytes_left_ = 0;
  /// The file offset of the next frame, or of the next byte of raw trace.
  uint64_t file_offset_ = 0;
  Phase phase_ = Phase::kWithinSpan;
  std::vector<CpuDecoder*> active_decoders_;

  Deframer deframer_;
  /// The start of a frame whose remaining bytes have not been fed yet.
  Bytes partial_frame_;
  /// Whether no trace ID has come since the start of the AUX record or since a barrier, the frame that Linux
  /// writes where the sink's buffer has wrapped.
  bool lacks_id_ = false;
  std::array<TraceStream*, Deframer::kIdCount> streams_by_id_{};
  /// The streams' buffers, cached for `on_data`. They stay null if the file offsets of the bytes are wanted.
  std::array<StreamBuffer*, Deframer::kIdCount> inputs_by_id_{};
};

}  // namespace sightline
