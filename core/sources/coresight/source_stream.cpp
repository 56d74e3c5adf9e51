#include "core/sources/coresight/source_stream.h"

#include <utility>

namespace sightline {
namespace {

/// Trace with syncs further apart than this is decoded in parts, to bound the buffer.
constexpr size_t kLongestPeriod = size_t{1} << 20;
constexpr size_t kLookAhead = TraceClock::kLookAhead;

}  // namespace

void SourceStream::mark_span_end() {
  span_end_ = buffer_.size();
  flow_.bytes().written += static_cast<double>(dropped_ + buffer_.size());
}

void SourceStream::finish(Pause reason) {
  if (!span_end_) mark_span_end();
  advance(true);
  if (state_ == State::kRunning) {
    flow_.bytes().lost += static_cast<double>(buffer_.size() - begin_);
    flow_.stop(buffer_.data() + buffer_.size(), reason);
  }
  decoder_->reset();
  buffer_.clear();
  offsets_.clear();
  dropped_ = 0;
  state_ = State::kSeeking;
  in_sync_ = false;
  begin_ = searched_ = 0;
  syncs_.clear();
  span_end_.reset();
}

void SourceStream::advance(bool is_last) {
  if (state_ == State::kDone) return buffer_.clear();
  find_syncs();
  flow_.clock().set_horizon(buffer_.data() + buffer_.size());
  while (state_ != State::kDone) {
    if (!in_sync_) {
      const size_t resumed = syncs_.empty() ? std::max(begin_, searched_) : syncs_.front();
      if (state_ == State::kRunning)
        flow_.bytes().lost += static_cast<double>(resumed) - static_cast<double>(begin_);
      begin_ = resumed;
      if (state_ == State::kSeeking && span_end_ && begin_ >= *span_end_) state_ = State::kDone;
      if (syncs_.empty() || state_ == State::kDone) break;
    }
    const auto end = end_of_period(is_last);
    if (!end) break;
    decode_period(*end, is_last && *end == buffer_.size());
  }
  drop_decoded();
}

void SourceStream::find_syncs() {
  // Eleven zeros and 0x80. Whatever their alignment, the zeros cover one of the words that this looks at.
  const uint8_t* bytes = buffer_.data();
  const size_t size = buffer_.size();
  if (size < searched_ + kSyncSize) return;
  for (size_t at = searched_; at + 4 <= size; at += 8) {
    if (load<uint32_t>(bytes + at) != 0) continue;
    size_t end = at + 4;
    while (end < size && bytes[end] == 0) ++end;
    if (end < size && bytes[end] == 0x80 && end + 1 >= searched_ + kSyncSize) {
      const size_t start = end + 1 - kSyncSize;
      if (load<uint64_t>(bytes + start) == 0 && load<uint16_t>(bytes + start + 8) == 0)
        syncs_.push_back(start);
    }
    at = end - 7;
  }
  searched_ = size - (kSyncSize - 1);
}

std::optional<size_t> SourceStream::end_of_period(bool is_last) const {
  const size_t size = buffer_.size();
  if (begin_ == size) return std::nullopt;
  const size_t later = !syncs_.empty() && syncs_.front() == begin_ ? 1 : 0;
  if (syncs_.size() > later) {
    const size_t end = syncs_[later];
    const bool can_look_ahead = is_last || syncs_.size() > later + 1 || size - end >= kLookAhead;
    return can_look_ahead ? std::optional(end) : std::nullopt;
  }
  if (is_last) return size;
  if (size - begin_ < kLongestPeriod) return std::nullopt;

  const uint8_t* bytes = buffer_.data();
  const size_t limit = size - kLookAhead;
  size_t end = limit;
  for (size_t at = begin_, step = 0; at < limit; at += step) {
    step = syntax_.whole_size(bytes + at, bytes + size);
    if (step == 0) return limit;
    if (syntax_.header(bytes[at]).kind != PacketKind::kException &&
        syntax_.header(bytes[at]).kind != PacketKind::kContext) {
      end = at + step;
    }
  }
  return end;
}

void SourceStream::decode_period(size_t end, bool is_last) {
  size_t begin = begin_;
  const bool at_sync = !syncs_.empty() && syncs_.front() == begin_;
  if (at_sync) syncs_.pop_front();

  if (state_ == State::kSeeking) {
    // Speculative trace is never cut, and its commits count on every packet.
    const auto entry = syntax_.unit().is_speculative() ? std::optional(begin) : find_entry(end);
    if (!entry) {
      begin_ = end;
      return;
    }
    begin = drop_path_packets(*entry);
    flow_.repeat_until(buffer_.data() + *entry);
    state_ = State::kRunning;
  } else if (at_sync && span_end_ && begin_ >= *span_end_) {
    if (const auto entry = find_entry(end)) {
      decode(begin, *entry, false);
      flow_.stop(buffer_.data() + *entry, Pause::kNone);
      state_ = State::kDone;
      return;
    }
  }
  const size_t stop = decode(begin, end, is_last);
  flow_.bytes().decoded += static_cast<double>(stop - begin_);
  (in_sync_ ? flow_.bytes().padding : flow_.bytes().lost) += static_cast<double>(end - stop);
  flow_.repeat_until(nullptr);
  begin_ = end;
}

/// Returns where the packets that could be used end.
size_t SourceStream::decode(size_t begin, size_t end, bool is_last) {
  const uint8_t* const limit = buffer_.data() + end;
  const uint8_t* stop = flow_.seeks_locations() ? decode_by_packet(buffer_.data() + begin, limit)
                                                : decoder_->decode({buffer_.data() + begin, limit});
  const auto used = static_cast<size_t>(stop - buffer_.data());
  in_sync_ = std::all_of(stop, limit, [](uint8_t byte) { return byte == 0; });
  if (in_sync_) return used;

  const PacketKind kind = syntax_.header(*stop).kind;
  const uint8_t extension = kind == PacketKind::kExtension && limit - stop >= 2 ? stop[1] : 0;
  constexpr ptrdiff_t kExceptionWithAddress = 21;
  const bool cut_short = kind == PacketKind::kException ? limit - stop < kExceptionWithAddress
                                                        : stop + syntax_.size(stop, limit) > limit;
  if (is_last && cut_short) return used;
  decoder_->reset();
  const GapKind reason = extension == kOverflowPayload ? GapKind::kOverflow : GapKind::kCorrupt;
  flow_.lose(extension == kDiscardPayload ? std::nullopt : std::optional(reason));
  return used;
}

const uint8_t* SourceStream::decode_by_packet(const uint8_t* packet, const uint8_t* limit) {
  while (packet < limit) {
    // An exception goes with its address.
    const uint8_t* next = packet;
    for (bool goes_on = true, is_first = true; goes_on && next < limit; is_first = false) {
      const size_t size = syntax_.whole_size(next, limit);
      goes_on = syntax_.header(*next).kind == (is_first ? PacketKind::kException : PacketKind::kContext);
      next = size == 0 ? limit : next + size;
    }
    flow_.enter_packet(offsets_.at(dropped_ + static_cast<uint64_t>(packet - buffer_.data())));
    const uint8_t* stop = decoder_->decode({packet, next});
    flow_.leave_packet(next);
    if (stop != next) return stop;
    packet = next;
  }
  return limit;
}

/// Returns where the entry point's packet ends.
std::optional<size_t> SourceStream::find_entry(size_t end) const {
  const uint8_t* bytes = buffer_.data();
  end = std::min(end, begin_ + kLookAhead);
  bool has_info = false;
  bool has_context = false;
  bool has_address = false;
  bool in_exception = false;
  for (size_t at = begin_, size = 0; at < end && (size = syntax_.whole_size(bytes + at, bytes + end)) != 0;
       at += size) {
    const PacketKind kind = syntax_.header(bytes[at]).kind;
    has_info |= kind == PacketKind::kTraceInfo;
    if (!has_info) continue;
    if (kind == PacketKind::kContext || kind == PacketKind::kAddressWithContext)
      has_context |= syntax_.context(bytes + at).has_value();
    if (kind == PacketKind::kAddress || kind == PacketKind::kAddressWithContext)
      has_address = !std::exchange(in_exception, false);
    if (kind == PacketKind::kException) in_exception = syntax_.exception(bytes + at).has_address;
    if (kind == PacketKind::kAtoms || kind == PacketKind::kException || kind == PacketKind::kSourceAddress ||
        kind == PacketKind::kQ) {
      has_address = false;
    }
    if (has_address && has_context) return at + size;
  }
  return std::nullopt;
}

/// What happens before the entry point is the previous piece's. Keeps only the packets that later ones are
/// compressed against, moved up to the entry, and returns where they now begin.
size_t SourceStream::drop_path_packets(size_t entry) {
  uint8_t* bytes = buffer_.data();
  size_t kept = begin_;
  for (size_t at = begin_, size = 0; at < entry; at += size) {
    size = syntax_.size(bytes + at, bytes + entry);
    switch (syntax_.header(bytes[at]).kind) {
      case PacketKind::kExtension:
      case PacketKind::kTraceInfo:
      case PacketKind::kTimestamp:
      case PacketKind::kContext:
      case PacketKind::kAddress:
      case PacketKind::kAddressWithContext:
        std::memmove(bytes + kept, bytes + at, size);
        kept += size;
        break;
      default:
        break;
    }
  }
  const size_t begin = entry - (kept - begin_);
  std::memmove(bytes + begin, bytes + begin_, kept - begin_);
  return begin;
}

void SourceStream::drop_decoded() {
  const size_t count = std::min(begin_, searched_);
  buffer_.drop_front(count);
  offsets_.forget_before(dropped_ += count);
  begin_ -= count;
  searched_ -= count;
  for (size_t& sync : syncs_) sync -= count;
  if (span_end_) *span_end_ -= std::min(*span_end_, count);
}

}  // namespace sightline
