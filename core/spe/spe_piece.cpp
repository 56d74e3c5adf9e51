#include "core/spe/spe_piece.h"

namespace sightline {

void SpePiece::begin_span(const Span& span) {
  span_ = span;
  analyses_.begin_span(span);
  phase_ = span.skip == Span::kGuess ? Phase::kGuessing : Phase::kSkipping;
  const double skip = std::max(span.skip, 0);
  edges_.push_back({skip, skip});
  buffer_.clear();
  consumed_ = 0;
  parser_.reset();
}

bool SpePiece::feed(ByteView bytes) {
  // Small steps keep the buffer in the cache.
  constexpr size_t kStep = size_t{16} << 10;
  for (size_t at = 0; at < bytes.size() && phase_ != Phase::kOver; at += kStep) {
    buffer_.append(bytes.subspan(at, std::min(kStep, bytes.size() - at)));
    advance(false);
  }
  return phase_ != Phase::kOver;
}

void SpePiece::end_span() {
  advance(true);
  if (!parser_.between_records()) bytes_.lost += static_cast<double>(consumed_ + buffer_.size() - record_);
  // All else is padding, but for the end of a record that began before the buffer.
  bytes_.written += span_.size;
  if (span_.origin == 0) unsynced_ += edges_.back().most_skip;
  bytes_.padding = bytes_.written - bytes_.decoded - bytes_.lost - unsynced_;
  edges_.back().next_skip =
      std::max(0.0, std::max(static_cast<double>(consumed_), edges_.back().most_skip) - span_.size);
}

void SpePiece::advance(bool is_last) {
  if (phase_ == Phase::kGuessing) guess(is_last);
  if (phase_ == Phase::kSkipping) {
    const auto start = static_cast<uint64_t>(edges_.back().most_skip);
    consume(static_cast<size_t>(std::min<uint64_t>(buffer_.size(), start - consumed_)));
    if (consumed_ == start) phase_ = Phase::kDecoding;
  }
  if (phase_ == Phase::kDecoding) decode();
}

void SpePiece::guess(bool is_last) {
  constexpr size_t kWindow = 4096;
  const auto own = static_cast<uint64_t>(span_.size);
  const uint8_t* first = SpeParser::skip_padding(buffer_.data(), buffer_.data() + buffer_.size());
  consume(static_cast<size_t>(
      std::min<uint64_t>(static_cast<uint64_t>(first - buffer_.data()), own - consumed_)));
  if (consumed_ < own && buffer_.size() < kWindow && !is_last) return;

  const ByteView window(buffer_.data(), consumed_ < own ? std::min(buffer_.size(), kWindow) : 0);
  const size_t start = guess_record_start(window).value_or(0);
  size_t padding = start;
  while (padding > 0 && window[padding - 1] == 0) --padding;
  const auto skip = [&](size_t offset) { return static_cast<double>(std::min(own, consumed_ + offset)); };
  // A guess that lies beyond the span says nothing that could be checked.
  const bool is_beyond = consumed_ + start > own;
  edges_.back() = {is_beyond ? span_.size : padding == 0 ? 0 : skip(padding), skip(start)};
  phase_ = Phase::kSkipping;
}

void SpePiece::decode() {
  const uint8_t* at = buffer_.data();
  const uint8_t* const end = at + buffer_.size();
  const auto own = static_cast<uint64_t>(span_.size);
  const uint8_t* const own_end = at + std::min<uint64_t>(buffer_.size(), own - std::min(own, consumed_));
  const uint64_t end_position = static_cast<uint64_t>(span_.origin) + consumed_ + buffer_.size();
  const auto position = [&] { return consumed_ + static_cast<uint64_t>(at - buffer_.data()); };
  uint64_t decoded = 0;
  for (;;) {
    if (parser_.between_records()) {
      if (at < own_end && *at == 0) at = SpeParser::skip_padding(at, own_end);
      if (at >= own_end) break;
      record_ = position();
    }
    const SpeParser::Status status = parser_.parse(at, end, end_position);
    if (status == SpeParser::Status::kNeedsMore) break;
    if (status == SpeParser::Status::kRecord) {
      analyses_.add(parser_.record(), record_);
      decoded += position() - record_;
    } else {
      gaps_.add(GapKind::kCorrupt);
      bytes_.lost += static_cast<double>(position() - record_);
      places_.gap({.span = static_cast<uint32_t>(edges_.size() - 1),
                   .cpu = span_.cpu,
                   .offset = span_.offset + static_cast<double>(record_),
                   .gap = GapKind::kCorrupt});
    }
  }
  bytes_.decoded += static_cast<double>(decoded);
  consume(static_cast<size_t>(at - buffer_.data()));
  if (parser_.between_records() && consumed_ >= own) phase_ = Phase::kOver;
}

void SpePiece::consume(size_t count) {
  buffer_.drop_front(count);
  consumed_ += count;
}

}  // namespace sightline
