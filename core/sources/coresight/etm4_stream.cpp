// Feeds one CPU's ETMv4 or ETE trace to a decoder, and resumes after damage. It feeds a period at a time: the
// packets from one sync (A-Sync packet) to the next. The decoder reports the program's path to a Flow, which
// turns the path into threads, times, call stacks and counts.
//
// Worker threads decode consecutive spans (parts) of an AUX record in parallel. Each worker starts at an
// entry point, the first place after a sync at which a fresh decoder knows the address and context. It reads
// past the end of its span, up to the next worker's entry point. The state is kSeekingEntry up to this
// worker's entry point, kDecoding from there, and kDone from the next worker's entry point.
//
// The caller, EtmPieceDecoder, appends bytes to `buffer_`, and `dropped_bytes_` counts the bytes that have
// been removed from its front. The other offsets are relative to the buffer: `cursor_` is the first byte not
// yet decoded or skipped, and `syncs_` lists the syncs from there on that begin before `searched_until_`.
// `span_end_` is unset until the input has reached the span's end, and `is_beyond_span` says that the cursor
// has reached it. `is_in_sync_` is false at the start and after damage. `is_last` says that no more input
// will come. Counts of bytes are doubles because JavaScript reads them.

#include "core/sources/coresight/etm4_stream.h"

#include "core/sources/coresight/entry_point.h"

namespace sightline {
namespace {

/// A longer period is decoded in parts, to bound the buffer.
constexpr size_t kMaxPeriodBytes = size_t{1} << 20;

/// Returns the end of the packet. An exception must be decoded together with its address packet, so for an
/// exception it returns the end of that address packet. Returns `end` if a packet is invalid or cut short.
const uint8_t* end_of_packet_group(const PacketSyntax& syntax, const uint8_t* packet, const uint8_t* end) {
  // The group goes on after an exception, and after any context packets that follow that.
  PacketKind continuing_kind = PacketKind::kException;
  while (packet < end) {
    const size_t size = syntax.whole_size(packet, end);
    if (size == 0) break;
    if (syntax.header(*packet).kind != continuing_kind) return packet + size;
    continuing_kind = PacketKind::kContext;
    packet += size;
  }
  return end;
}

}  // namespace

/// Notes that the span ends with the input so far.
void Etm4Stream::mark_span_end() {
  span_end_ = buffer_.size();
  flow_.bytes().written += static_cast<double>(dropped_bytes_ + buffer_.size());
}

/// Decodes the rest, and gets ready for unrelated input. `reason` is why the thread's trace stops here.
void Etm4Stream::finish(Pause reason) {
  if (!span_end_) mark_span_end();
  decode_periods(/*is_last=*/true);
  // In the other states, the Flow has either not started or has been stopped already.
  if (state_ == State::kDecoding) {
    flow_.bytes().lost += static_cast<double>(buffer_.size() - cursor_);
    flow_.stop(buffer_.data() + buffer_.size(), reason);
  }
  decoder_->reset();
  buffer_.clear();
  offsets_ = {};
  dropped_bytes_ = 0;
  state_ = State::kSeekingEntry;
  is_in_sync_ = false;
  cursor_ = 0;
  searched_until_ = 0;
  syncs_.clear();
  span_end_.reset();
}

void Etm4Stream::decode_periods(bool is_last) {
  if (state_ == State::kDone) {
    buffer_.clear();
    return;
  }
  find_syncs();
  flow_.clock().set_buffer_end(buffer_.data() + buffer_.size());
  while (state_ != State::kDone) {
    if (!is_in_sync_ && !skip_to_sync()) break;
    const std::optional<size_t> end = find_period_end(is_last);
    if (!end) break;
    decode_period(*end, is_last && *end == buffer_.size());
  }
  drop_decoded_bytes();
}

void Etm4Stream::find_syncs() {
  constexpr size_t kZeroCount = etm::kSyncSize - 1;
  const uint8_t* bytes = buffer_.data();
  const size_t size = buffer_.size();
  if (size < searched_until_ + etm::kSyncSize) return;
  // A sync is eleven zeros and then 0x80. It is enough to test four bytes in every eight, because eleven
  // zeros in a row always cover one such group of four.
  size_t at = searched_until_;
  while (at + 4 <= size) {
    if (load<uint32_t>(bytes + at) != 0) {
      at += 8;
      continue;
    }
    size_t zeros_end = at + 4;
    while (zeros_end < size && bytes[zeros_end] == 0) ++zeros_end;
    if (zeros_end < size && zeros_end >= searched_until_ + kZeroCount) {
      const size_t start = zeros_end - kZeroCount;
      if (PacketSyntax::is_sync(bytes + start)) syncs_.push_back(start);
    }
    at = zeros_end + 1;
  }
  searched_until_ = size - kZeroCount;
}

/// Skips bytes that cannot be decoded. Returns whether it has reached a sync from which to go on.
bool Etm4Stream::skip_to_sync() {
  // If no sync has been found, only the bytes that have been searched are skipped, as the rest may begin one.
  const size_t resumed = syncs_.empty() ? std::max(cursor_, searched_until_) : syncs_.front();
  // The bytes before this worker's entry point are not its to decode, and so do not count as lost.
  if (state_ == State::kDecoding) {
    flow_.bytes().lost += static_cast<double>(resumed) - static_cast<double>(cursor_);
  }
  cursor_ = resumed;
  if (state_ == State::kSeekingEntry && is_beyond_span()) state_ = State::kDone;
  return !syncs_.empty() && state_ != State::kDone;
}

/// Returns where the period at `cursor_` ends, or nothing if more input is needed first.
std::optional<size_t> Etm4Stream::find_period_end(bool is_last) const {
  const size_t size = buffer_.size();
  if (cursor_ == size) return std::nullopt;
  // This is an index into `syncs_`. A sync at the cursor begins this period, and so cannot end it.
  const size_t next_sync = is_at_sync() ? 1 : 0;
  if (next_sync < syncs_.size()) {
    // The Flow's clock reads ahead for the next timestamp, up to two syncs or kMaxLookAhead bytes. The period
    // waits for that much input, so that the times do not depend on the sizes of the input's chunks.
    const size_t end = syncs_[next_sync];
    const bool can_look_ahead =
        is_last || next_sync + 1 < syncs_.size() || size - end >= TraceClock::kMaxLookAhead;
    return can_look_ahead ? std::optional(end) : std::nullopt;
  }
  if (is_last) return size;
  if (size - cursor_ < kMaxPeriodBytes) return std::nullopt;
  return find_packet_boundary();
}

/// Returns a boundary between packets near the end of the buffer, at which to split a period that is too
/// long.
size_t Etm4Stream::find_packet_boundary() const {
  const uint8_t* bytes = buffer_.data();
  const size_t limit = buffer_.size() - TraceClock::kMaxLookAhead;
  size_t boundary = limit;
  size_t at = cursor_;
  while (at < limit) {
    const size_t size = syntax_.whole_size(bytes + at, bytes + buffer_.size());
    if (size == 0) return limit;
    const PacketKind kind = syntax_.header(bytes[at]).kind;
    at += size;
    // An exception must stay with its address, and context packets can come between the two.
    if (kind != PacketKind::kException && kind != PacketKind::kContext) boundary = at;
  }
  return boundary;
}

/// Returns the entry point of the period from `cursor_` to `end`, if it has one.
std::optional<size_t> Etm4Stream::find_entry(size_t end) const {
  // Both workers search equally far, however much each has buffered, so that they agree on the result.
  const size_t size = std::min(end - cursor_, TraceClock::kMaxLookAhead);
  const std::optional<size_t> offset = find_entry_point(syntax_, {buffer_.data() + cursor_, size});
  return offset ? std::optional(cursor_ + *offset) : std::nullopt;
}

void Etm4Stream::decode_period(size_t end, bool is_last) {
  size_t begin = cursor_;
  const bool begins_with_sync = is_at_sync();
  if (begins_with_sync) syncs_.pop_front();

  if (state_ == State::kSeekingEntry) {
    // Speculative trace, whose packets later ones commit or cancel, is never cut between workers. No packet
    // of it may be left out, so decoding starts at the sync itself.
    const auto entry = syntax_.unit().is_speculative() ? std::optional(begin) : find_entry(end);
    if (!entry) {
      cursor_ = end;
      return;
    }
    // The previous worker decodes the path up to the entry point. Of the packets before that point, only the
    // ones that set up the decoder's state are decoded again here. `keep_state_packets` moves those within
    // the buffer, so that they end at the entry point, and returns where they begin. The Flow is told that
    // they are repeated.
    begin += keep_state_packets(syntax_, {buffer_.data() + begin, *entry - begin});
    flow_.set_repeated_end(buffer_.data() + *entry);
    state_ = State::kDecoding;
  } else if (begins_with_sync && is_beyond_span()) {
    // The next worker starts at the first entry point whose sync lies beyond the span, so this worker stops
    // there.
    if (const auto next_workers_entry = find_entry(end)) {
      decode_packets(begin, *next_workers_entry, /*is_last=*/false);
      flow_.stop(buffer_.data() + *next_workers_entry, Pause::kNone);
      state_ = State::kDone;
      return;
    }
  }

  const size_t used_end = decode_packets(begin, end, is_last);
  ByteCounts& counts = flow_.bytes();
  counts.decoded += static_cast<double>(used_end - cursor_);
  double& unused = is_in_sync_ ? counts.padding : counts.lost;
  unused += static_cast<double>(end - used_end);
  flow_.set_repeated_end(nullptr);
  cursor_ = end;
}

/// Returns the end of the packets that could be used. It also sets `is_in_sync_`, to whether the bytes from
/// there to `end` are only padding.
size_t Etm4Stream::decode_packets(size_t begin, size_t end, bool is_last) {
  const uint8_t* const first = buffer_.data() + begin;
  const uint8_t* const limit = buffer_.data() + end;
  const uint8_t* stop =
      flow_.seeks_locations() ? decode_one_by_one(first, limit) : decoder_->decode({first, limit});
  // Zeros after the last packet are padding.
  is_in_sync_ = std::all_of(stop, limit, [](uint8_t byte) { return byte == 0; });
  if (!is_in_sync_) report_unusable(stop, limit, is_last);
  return static_cast<size_t>(stop - buffer_.data());
}

/// Decodes slowly, telling the Flow each packet's file offset. This is for a user who asks where in the file
/// a packet or a decoding problem lies. Returns the end of the packets that could be used.
const uint8_t* Etm4Stream::decode_one_by_one(const uint8_t* packet, const uint8_t* end) {
  while (packet < end) {
    const uint8_t* next = end_of_packet_group(syntax_, packet, end);
    flow_.enter_packet(offsets_.at(dropped_bytes_ + static_cast<uint64_t>(packet - buffer_.data())));
    const uint8_t* stop = decoder_->decode({packet, next});
    flow_.leave_packet(next);
    if (stop != next) return stop;
    packet = next;
  }
  return end;
}

/// Reports the packet at which the decoder has stopped: an Overflow, a Discard, or a damaged packet.
void Etm4Stream::report_unusable(const uint8_t* packet, const uint8_t* end, bool is_last) {
  // This is the size of an Exception packet together with a 64-bit address and a whole context.
  constexpr ptrdiff_t kMaxExceptionBytes = 21;
  const PacketKind kind = syntax_.header(*packet).kind;
  const bool is_cut_short = kind == PacketKind::kException ? end - packet < kMaxExceptionBytes
                                                           : packet + syntax_.size(packet, end) > end;
  // It is normal for the AUX buffer to end inside a packet.
  if (is_last && is_cut_short) return;

  decoder_->reset();
  const uint8_t extension = kind == PacketKind::kExtension && end - packet >= 2 ? packet[1] : 0;
  if (extension == etm::kDiscardPayload) {
    // A Discard packet stops decoding until the next sync, but is not reported to the user as a fault.
    flow_.lose_sync(/*reason=*/std::nullopt);
  } else {
    flow_.lose_sync(extension == etm::kOverflowPayload ? GapKind::kOverflow : GapKind::kCorrupt);
  }
}

void Etm4Stream::drop_decoded_bytes() {
  const size_t count = std::min(cursor_, searched_until_);
  buffer_.drop_front(count);
  dropped_bytes_ += count;
  offsets_.forget_before(dropped_bytes_);
  cursor_ -= count;
  searched_until_ -= count;
  for (size_t& sync : syncs_) sync -= count;
  if (span_end_) *span_end_ -= std::min(*span_end_, count);
}

}  // namespace sightline
