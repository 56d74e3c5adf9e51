// Buffers one CPU's ETMv4 or ETE trace, which EtmPieceDecoder appends, and hands it to a decoder. The decoder
// reports the program's path to a Flow, which turns the path into threads, times, call stacks and counts.
//
// Several worker threads share an AUX record, and each has a stream of its own. The terms:
// - A sync is an A-Sync packet, at which decoding can resume after damage.
// - A period is the packets from one sync to the next. The decoder is given one period at a time.
// - An entry point is the first place after a sync at which a fresh decoder knows the address and context.
// - A span is the part of the AUX record that this worker was assigned.
//
// Decoding can start only at an entry point. So the stream starts at that of the first sync in the span, and
// stops at that of the first sync beyond the span, where the next worker starts.

#pragma once

#include <deque>

#include "core/sources/coresight/flow.h"
#include "core/sources/coresight/period_decoder.h"
#include "core/sources/coresight/trace_stream.h"

namespace sightline {

/// Each `size_t` is an offset in the base class's buffer. `is_last` says that no more input will come.
class Etm4Stream final : public TraceStream {
 public:
  Etm4Stream(const PacketSyntax& syntax, Flow& flow, std::unique_ptr<PeriodDecoder> decoder)
      : syntax_(syntax), flow_(flow), decoder_(std::move(decoder)) {}

  /// Says that the span ends with the input so far.
  void mark_span_end() override;
  void decode_available() override { decode_periods(/*is_last=*/false); }
  bool wants_more() const override { return state_ != State::kDone; }
  /// Decodes the rest, and gets ready for unrelated input. `reason` tells the Flow why the thread's trace
  /// ends here, such as that the thread has left the CPU.
  void finish(Pause reason) override;

 private:
  enum class State : uint8_t {
    /// The stream has not reached its first entry point.
    kSeekingEntry,
    kDecoding,
    /// The rest of the trace is another worker's.
    kDone,
  };

  bool is_at_sync() const { return !syncs_.empty() && syncs_.front() == cursor_; }
  bool is_beyond_span() const { return span_end_ && cursor_ >= *span_end_; }

  void decode_periods(bool is_last);
  void find_syncs();
  /// Skips bytes that cannot be decoded. Returns whether it has reached a sync from which to go on.
  bool skip_to_sync();
  /// Returns where the period at `cursor_` ends, or nothing if more input is needed first.
  std::optional<size_t> find_period_end(bool is_last) const;
  /// Returns a boundary between packets near the end of the buffer, for a period that is too long to buffer.
  size_t find_packet_boundary() const;
  /// Returns the entry point of the period from `cursor_` to `end`, if it has one.
  std::optional<size_t> find_entry(size_t end) const;
  void decode_period(size_t end, bool is_last);
  /// Returns the end of the packets that could be used.
  size_t decode_packets(size_t begin, size_t end, bool is_last);
  /// The slow way to decode, for a user who asks where in the file a packet or a decoding problem lies. It
  /// tells the Flow each packet's file offset, and returns the end of the packets that could be used.
  const uint8_t* decode_one_by_one(const uint8_t* packet, const uint8_t* end);
  /// Reports the packet at which the decoder has stopped: an Overflow, a Discard, or a damaged packet.
  void report_unusable(const uint8_t* packet, const uint8_t* end, bool is_last);
  void drop_decoded_bytes();

  const PacketSyntax& syntax_;
  Flow& flow_;
  std::unique_ptr<PeriodDecoder> decoder_;

  State state_ = State::kSeekingEntry;
  /// Whether decoding can go on at `cursor_`. At the start and after damage, it must skip to a sync first.
  bool is_in_sync_ = false;
  /// The first byte that has been neither decoded nor skipped.
  size_t cursor_ = 0;
  /// Every sync that begins before this offset has been found.
  size_t searched_until_ = 0;
  /// Where the syncs that have not been decoded begin, in ascending order.
  std::deque<size_t> syncs_;
  /// Where the span ends, once the input has reached that point.
  std::optional<size_t> span_end_;
};

}  // namespace sightline
