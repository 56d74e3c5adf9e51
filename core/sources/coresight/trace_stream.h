// The interface through which EtmPieceDecoder has one CPU's CoreSight trace buffered and decoded. Worker
// threads decode consecutive spans (parts) of an AUX record in parallel. A worker appends its span's bytes to
// `input()`, and then the following bytes for as long as `wants_more()` is true, because the next worker can
// start only after a synchronization packet. There is one implementation for ETMv4 and ETE (etm4_stream.h),
// and one for ETMv3 and PTM (etm3_stream.h).

#pragma once

#include "core/base/bytes.h"
#include "core/sources/coresight/stream_offsets.h"
#include "core/stacks/stack_rules.h"

namespace sightline {

class TraceStream {
 public:
  virtual ~TraceStream() = default;

  StreamBuffer& input() { return buffer_; }
  /// Where each byte of the input lies in the file. The caller fills this only if file offsets are wanted.
  StreamOffsets& offsets() { return offsets_; }

  /// Says that the span ends with the input so far. What follows is also given to the next span's worker.
  virtual void mark_span_end() = 0;
  /// Decodes as much as can be decoded without further input.
  virtual void decode_available() = 0;
  /// Whether the stream needs more input, which it may even after the span's end.
  virtual bool wants_more() const = 0;
  /// Decodes the rest, and gets ready for unrelated input. `reason` is why the trace does not show the thread
  /// any further, such as that the thread has left the CPU.
  virtual void finish(Pause reason) = 0;

 protected:
  StreamBuffer buffer_;
  StreamOffsets offsets_;
  /// The number of bytes that have been dropped from the front of the buffer. So `buffer_` begins with the
  /// byte that has this index in `offsets_`.
  uint64_t dropped_bytes_ = 0;
};

}  // namespace sightline
