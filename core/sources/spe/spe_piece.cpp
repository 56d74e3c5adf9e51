#include "core/sources/spe/spe_piece.h"

namespace sightline {

void SpePiece::begin_span(const Span& span) {
  span_ = span;
  analyses_.begin_span(span);
  phase_ = span.skip == Span::kGuess ? Phase::kGuessing : Phase::kSkipping;
  const double skip = std::max(span.skip, 0);
  output_.edges.push_back({skip, skip});
  buffer_.clear();
  consumed_ = 0;
  parser_.reset();
}

bool SpePiece::feed(ByteView bytes) {
  // The parser looks a little past its end. So the last bytes, and what is left of a packet, go through the
  // buffer.
  constexpr size_t kStep = 512;
  while (!bytes.empty() && phase_ != Phase::kOver) {
    if (phase_ == Phase::kDecoding && bytes.size() > kStep && buffer_.size() == 0) {
      const size_t used = decode(bytes.first(bytes.size() - StreamBuffer::kSlack));
      consumed_ += used;
      bytes = bytes.subspan(used);
      if (phase_ == Phase::kOver) break;
    }
    const size_t count = std::min(kStep, bytes.size());
    buffer_.append(bytes.first(count));
    advance(false);
    const size_t left =
        phase_ == Phase::kDecoding && count < bytes.size() && buffer_.size() < count ? buffer_.size() : 0;
    if (left != 0) buffer_.clear();
    bytes = bytes.subspan(count - left);
  }
  return phase_ != Phase::kOver;
}

void SpePiece::end_span() {
  advance(true);
  if (!parser_.between_records())
    output_.bytes.lost += static_cast<double>(consumed_ + buffer_.size() - record_);
  // All else is padding, but for the end of a record that began before the buffer.
  output_.bytes.written += span_.size;
  if (span_.origin == 0) unsynced_ += output_.edges.back().max_skip;
  output_.bytes.padding = output_.bytes.written - output_.bytes.decoded - output_.bytes.lost - unsynced_;
  output_.edges.back().next_skip =
      std::max(0.0, std::max(static_cast<double>(consumed_), output_.edges.back().max_skip) - span_.size);
}

void SpePiece::advance(bool is_last) {
  if (phase_ == Phase::kGuessing) guess(is_last);
  if (phase_ == Phase::kSkipping) {
    const auto start = static_cast<uint64_t>(output_.edges.back().max_skip);
    consume(static_cast<size_t>(std::min<uint64_t>(buffer_.size(), start - consumed_)));
    if (consumed_ == start) phase_ = Phase::kDecoding;
  }
  if (phase_ == Phase::kDecoding) consume(decode({buffer_.data(), buffer_.size()}));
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
  output_.edges.back() = {is_beyond ? span_.size : padding == 0 ? 0 : skip(padding), skip(start)};
  phase_ = Phase::kSkipping;
}

/// The hot loop: the records that begin before `until`, for as long as their layouts are known.
[[gnu::noinline]] const uint8_t* SpePiece::decode_known(const uint8_t* at, const uint8_t* until,
                                                        uint64_t position, uint64_t& decoded) {
  const uint8_t* const start = at;
  // Two short loops over a batch keep more records in flight than one long one.
  for (size_t count = batch_.size(); count == batch_.size();) {
    size_t bytes = 0;
    for (count = 0; count < batch_.size() && at < until; ++count) {
      const size_t size = layouts_.read(at, batch_[count]);
      if (size == 0) break;
      batch_[count].at = position + static_cast<uint64_t>(at - start);
      bytes += size;
      at += size;
      if (*at == 0 && at < until) at = SpeParser::skip_padding(at, until);
    }
    analyses_.add(std::span(batch_).first(count));
    decoded += bytes;
  }
  return at;
}

size_t SpePiece::decode(ByteView bytes) {
  const uint8_t* at = bytes.data();
  const uint8_t* const end = at + bytes.size();
  const auto own = static_cast<uint64_t>(span_.size);
  const uint8_t* const own_end = at + std::min<uint64_t>(bytes.size(), own - std::min(own, consumed_));
  const uint8_t* const known_end = std::min(own_end, end - std::min(bytes.size(), SpeLayouts::kWindow));
  const uint64_t end_position = static_cast<uint64_t>(span_.origin) + consumed_ + bytes.size();
  const auto position = [&] { return consumed_ + static_cast<uint64_t>(at - bytes.data()); };
  uint64_t decoded = 0;
  for (;;) {
    const uint8_t* unknown = nullptr;
    if (parser_.between_records()) {
      if (at < own_end && *at == 0) at = SpeParser::skip_padding(at, own_end);
      at = decode_known(at, known_end, position(), decoded);
      if (at < own_end && *at == 0) at = SpeParser::skip_padding(at, own_end);
      if (at >= own_end) break;
      record_ = position();
      if (at < known_end) unknown = at;
    }
    const SpeParser::Status status = parser_.parse(at, end, end_position);
    if (status == SpeParser::Status::kNeedsMore) break;
    if (status == SpeParser::Status::kRecord) {
      // Whether a record without a PC is sound depends on its events, which a layout does not check.
      if (unknown != nullptr && parser_.record().has(kPc)) layouts_.learn({unknown, at});
      batch_[0] = parser_.record();
      batch_[0].at = record_;
      analyses_.add(std::span(batch_).first(1));
      decoded += position() - record_;
    } else {
      output_.gaps.add(GapKind::kCorrupt);
      output_.bytes.lost += static_cast<double>(position() - record_);
      output_.locations.gap({.span = static_cast<uint32_t>(output_.edges.size() - 1),
                             .cpu = span_.cpu,
                             .offset = span_.offset + static_cast<double>(record_),
                             .gap = GapKind::kCorrupt});
    }
  }
  output_.bytes.decoded += static_cast<double>(decoded);
  if (parser_.between_records() && position() >= own) phase_ = Phase::kOver;
  return static_cast<size_t>(at - bytes.data());
}

void SpePiece::consume(size_t count) {
  buffer_.drop_front(count);
  consumed_ += count;
}

}  // namespace sightline
