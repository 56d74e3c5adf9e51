// Cuts Arm SPE data into sample records, and hands them to `analyzer_`, which counts them. One decoder
// handles one piece, the few megabytes that a worker decodes at a time. A piece consists of spans, each of
// which is a part of one AUX record's data. For each span, the TypeScript side calls `begin_span`, then
// `feed` until it returns false or the AUX record ends, and then `end_span`.
//
// A span can begin and end inside a sample record. Its skip is the number of its first bytes that belong to
// an earlier record. The decoder's phase is kGuessing while it guesses a skip that the caller does not know,
// kSkipping while it passes those bytes, and then kDecoding. It reads past the span to complete the last
// record that began in the span, and is then kDone. For each span, `output_.edges` gets the range of skips
// that give the same records, and the true skip of the next span, so that the caller can check each guess.
//
// A layout is a record's sequence of packet headers. Records of a layout that has been seen before are read
// whole by `layouts_`, and the others packet by packet by `parser_`. `consumed_` counts the span's bytes
// before `buffer_`. Counts and offsets in the output are doubles, because JavaScript reads them.

#include "core/sources/spe/spe_piece.h"

namespace sightline {
namespace {

/// Works like `skip_padding`, but is faster if there is no padding, and leaves `at` alone if it is past
/// `end`.
const uint8_t* skip_any_padding(const uint8_t* at, const uint8_t* end) {
  return at < end && *at == spe::kPaddingByte ? skip_padding(at, end) : at;
}

}  // namespace

SpePieceDecoder::SpePieceDecoder(const SpeSystem& system, const Clock& clock, AddressSpaces& spaces,
                                 AddressSpaces& data_spaces, Images& images, PieceRequest request,
                                 SpeOptions options)
    : output_(request, {.sought = LocationRequest::Sought::kGaps}, options.min_shift),
      analyzer_(system, clock, spaces, data_spaces, images, std::move(request), options, output_) {
  // The caches of binaries and memory maps outlive a piece. Each cache is emptied here if it has grown too
  // large.
  images.begin_piece();
  spaces.trim();
  data_spaces.trim();
}

void SpePieceDecoder::begin_span(const Span& span) {
  span_ = span;
  analyzer_.begin_span(span);
  phase_ = span.skip == Span::kGuess ? Phase::kGuessing : Phase::kSkipping;
  // Span::kGuess is negative, so a skip that has yet to be guessed starts as zero.
  const double skip = std::max(span.skip, 0);
  output_.edges.push_back({.min_skip = skip, .max_skip = skip});
  buffer_.clear();
  consumed_ = 0;
  parser_.reset();
}

bool SpePieceDecoder::feed(ByteView bytes) {
  // Most bytes are decoded in place, without a copy. The parser reads a little past the end of its input, so
  // the last bytes go through `buffer_`, which has slack at its end, in small steps. A packet that is split
  // between two calls also goes through the buffer.
  constexpr size_t kStepBytes = 512;
  while (!bytes.empty() && phase_ != Phase::kDone) {
    if (phase_ == Phase::kDecoding && bytes.size() > kStepBytes && buffer_.size() == 0) {
      const size_t used = decode(bytes.first(bytes.size() - StreamBuffer::kSlack));
      consumed_ += used;
      bytes = bytes.subspan(used);
      if (phase_ == Phase::kDone) break;
    }
    size_t count = std::min(kStepBytes, bytes.size());
    buffer_.append(bytes.first(count));
    process_buffer(/*is_last=*/false);
    // If all that is left in the buffer came from this step, those bytes are dropped from the buffer and
    // decoded in place.
    if (phase_ == Phase::kDecoding && count < bytes.size() && buffer_.size() < count) {
      count -= buffer_.size();
      buffer_.clear();
    }
    bytes = bytes.subspan(count);
  }
  return phase_ != Phase::kDone;
}

void SpePieceDecoder::end_span() {
  process_buffer(/*is_last=*/true);
  ByteCounts& bytes = output_.bytes;
  SpanRecordBounds& edges = output_.edges.back();
  if (parser_.is_inside_record())
    bytes.lost += static_cast<double>(consumed_ + buffer_.size() - record_start_);
  bytes.written += span_.size;
  // Bytes that are skipped at the very start of an AUX record (a segment) belong to no earlier span, and so
  // to no sample record. Padding is not counted while decoding. It is what remains of the written bytes after
  // the other counts.
  if (span_.offset_in_segment == 0) unsynced_bytes_ += edges.max_skip;
  bytes.padding = bytes.written - bytes.decoded - bytes.lost - unsynced_bytes_;

  const double last_record_end = std::max(static_cast<double>(consumed_), edges.max_skip);
  edges.next_skip = std::max(0.0, last_record_end - span_.size);
}

SpeOutput& SpePieceDecoder::finish() {
  analyzer_.finish();
  return output_;
}

void SpePieceDecoder::process_buffer(bool is_last) {
  if (phase_ == Phase::kGuessing) guess_first_record(is_last);
  if (phase_ == Phase::kSkipping) {
    const auto first_record = static_cast<uint64_t>(output_.edges.back().max_skip);
    consume(static_cast<size_t>(std::min<uint64_t>(buffer_.size(), first_record - consumed_)));
    if (consumed_ == first_record) phase_ = Phase::kDecoding;
  }
  if (phase_ == Phase::kDecoding) consume(decode({buffer_.data(), buffer_.size()}));
}

/// Sets the span's range of skips, once the buffer has enough bytes for a guess. `max_skip` is the offset of
/// the record at which decoding will start, and `min_skip` that of the padding before this record.
void SpePieceDecoder::guess_first_record(bool is_last) {
  const uint8_t* const padding_end = skip_padding(buffer_.data(), buffer_.data() + buffer_.size());
  const auto leading_padding = static_cast<uint64_t>(padding_end - buffer_.data());
  consume(static_cast<size_t>(std::min(leading_padding, span_size() - consumed_)));
  const bool is_within_span = consumed_ < span_size();
  if (is_within_span && buffer_.size() < kGuessWindowBytes && !is_last) return;

  const ByteView window(buffer_.data(), is_within_span ? std::min(buffer_.size(), kGuessWindowBytes) : 0);
  const size_t record_start = guess_record_start(window).value_or(0);
  // The previous record may end anywhere in the padding before this one.
  size_t padding_start = record_start;
  while (padding_start > 0 && window[padding_start - 1] == spe::kPaddingByte) --padding_start;

  SpanRecordBounds& edges = output_.edges.back();
  if (consumed_ + record_start > span_size()) {
    // A guess that lies beyond the span says nothing that could be checked.
    edges.min_skip = span_.size;
    edges.max_skip = span_.size;
  } else {
    // If `padding_start` is zero, only padding lies before the record, from the very start of the span.
    edges.min_skip = padding_start == 0 ? 0 : static_cast<double>(consumed_ + padding_start);
    edges.max_skip = static_cast<double>(consumed_ + record_start);
  }
  phase_ = Phase::kSkipping;
}

void SpePieceDecoder::consume(size_t count) {
  buffer_.drop_front(count);
  consumed_ += count;
}

/// Decodes the bytes that follow the first `consumed_` bytes of the span, and returns how many it has used.
size_t SpePieceDecoder::decode(ByteView bytes) {
  const uint8_t* at = bytes.data();
  const uint8_t* const end = at + bytes.size();
  const uint64_t left_in_span = span_size() - std::min(span_size(), consumed_);
  const uint8_t* const span_end = at + std::min<uint64_t>(bytes.size(), left_in_span);
  // A record that begins before `layouts_end` has enough bytes after it to be matched against the layouts.
  const uint8_t* const layouts_end = std::min(span_end, end - std::min(bytes.size(), SpeLayouts::kReadBytes));
  const uint64_t end_position = static_cast<uint64_t>(span_.offset_in_segment) + consumed_ + bytes.size();
  const auto span_offset = [&] { return consumed_ + static_cast<uint64_t>(at - bytes.data()); };

  while (true) {
    const uint8_t* record_of_new_layout = nullptr;
    if (!parser_.is_inside_record()) {
      at = skip_any_padding(at, span_end);
      at = decode_known_layouts(at, layouts_end, span_offset());
      at = skip_any_padding(at, span_end);
      if (at >= span_end) break;
      record_start_ = span_offset();
      if (at < layouts_end) record_of_new_layout = at;
    }

    const SpeParser::Status status = parser_.parse(at, end, end_position);
    if (status == SpeParser::Status::kNeedsMore) break;
    if (status == SpeParser::Status::kCorrupt) {
      count_corrupt_record(span_offset() - record_start_);
      continue;
    }
    // A record without a PC is valid only if its events say that it did not retire. Reading by layout does
    // not check the events, so no layout is learned from such a record.
    if (record_of_new_layout != nullptr && parser_.record().has(kPc))
      layouts_.learn({record_of_new_layout, at});
    add_parsed_record(span_offset() - record_start_);
  }
  if (!parser_.is_inside_record() && span_offset() >= span_size()) phase_ = Phase::kDone;
  return static_cast<size_t>(at - bytes.data());
}

/// The hot loop. It decodes the records that begin before `until` for as long as their layouts are known, and
/// returns where it has stopped. `span_offset` is the offset of `at` in the span.
[[gnu::noinline]] const uint8_t* SpePieceDecoder::decode_known_layouts(const uint8_t* at,
                                                                       const uint8_t* until,
                                                                       uint64_t span_offset) {
  const uint8_t* const start = at;
  // Two short loops over a batch, one here and one in the analyzer, keep more records in flight in the CPU
  // than one long loop would.
  while (true) {
    size_t count = 0;
    size_t record_bytes = 0;
    for (; count < batch_.size() && at < until; ++count) {
      const size_t size = layouts_.read(at, batch_[count]);
      if (size == 0) break;
      batch_[count].span_offset = span_offset + static_cast<uint64_t>(at - start);
      record_bytes += size;
      at += size;
      if (*at == spe::kPaddingByte && at < until) at = skip_padding(at, until);
    }
    analyzer_.add(std::span(batch_).first(count));
    output_.bytes.decoded += static_cast<double>(record_bytes);
    if (count < batch_.size()) return at;
  }
}

void SpePieceDecoder::add_parsed_record(uint64_t size) {
  batch_[0] = parser_.record();
  batch_[0].span_offset = record_start_;
  analyzer_.add(std::span(batch_).first(1));
  output_.bytes.decoded += static_cast<double>(size);
}

/// Counts the record as a gap, a place that could not be decoded, and notes its file offset for the user.
void SpePieceDecoder::count_corrupt_record(uint64_t size) {
  output_.gaps.add(GapKind::kCorrupt);
  output_.bytes.lost += static_cast<double>(size);
  output_.locations.gap({.span = static_cast<uint32_t>(output_.edges.size() - 1),
                         .cpu = span_.cpu,
                         .offset = span_.offset + static_cast<double>(record_start_),
                         .gap = GapKind::kCorrupt});
}

}  // namespace sightline
