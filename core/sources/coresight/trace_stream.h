// Buffers one CPU's CoreSight trace on its way to a decoder. EtmPieceDecoder appends the CPU's bytes of a
// span, the part of an AUX record that one worker decodes. There is one implementation for ETMv4 and ETE
// (etm4_stream.h), and one for ETMv3 and PTM (etm3_stream.h).

#pragma once

#include "core/base/bytes.h"
#include "core/sources/coresight/stream_offsets.h"
#include "core/stacks/stack_rules.h"

namespace sightline {

class TraceStream {
 public:
  virtual ~TraceStream() = default;

  StreamBuffer& input() { return buffer_; }
  /// Where the input lies in the file. The caller fills it only if the query wants file offsets.
  StreamOffsets& offsets() { return offsets_; }

  /// Says that the input so far lies within the span. What follows is also given to the next span's worker.
  virtual void mark_span_end() = 0;
  /// Decodes as much as can be decoded without further input.
  virtual void decode_available() = 0;
  /// Whether the stream needs more input, which it may even after the span's end.
  virtual bool wants_more() const = 0;
  /// Decodes the rest, and gets ready for unrelated input. `reason` is why the trace stops here.
  virtual void finish(Pause reason) = 0;

 protected:
  StreamBuffer buffer_;
  StreamOffsets offsets_;
  /// The number of bytes that have been dropped from the front of the buffer.
  uint64_t dropped_ = 0;
};

}  // namespace sightline
