// Feeds bytes to a decoder as a worker does, for the tests and fuzzers of all sources.

#pragma once

#include "core/sources/piece_decoder.h"

namespace sightline::test {

/// Decodes one span of an AUX record, whose bytes are `record`. The decoder gets `chunk_bytes` at a time,
/// from the span's start for as long as it wants more, which can be past the span's end.
inline void feed_span(PieceDecoder& decoder, const Span& span, ByteView record, size_t chunk_bytes) {
  decoder.begin_span(span);
  for (auto at = static_cast<size_t>(span.offset_in_segment); at < record.size(); at += chunk_bytes) {
    const bool wants_more = decoder.feed(record.subspan(at, std::min(chunk_bytes, record.size() - at)));
    if (!wants_more) break;
  }
  decoder.end_span();
}

}  // namespace sightline::test
