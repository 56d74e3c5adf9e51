#pragma once

#include "core/sources/coresight/flow.h"
#include "core/sources/coresight/source_offsets.h"

namespace sightline {

/// One CPU's bytes within a span, on their way to a Flow.
class TraceStream {
 public:
  virtual ~TraceStream() = default;

  StreamBuffer& input() { return buffer_; }
  /// Filled only while locations are sought.
  SourceOffsets& offsets() { return offsets_; }
  /// The input so far is the span's own; what follows is also the next piece's.
  virtual void mark_span_end() = 0;
  /// Decodes what has enough input behind it.
  virtual void pump() = 0;
  virtual bool wants_more() const = 0;
  /// Decodes the rest, and is then ready for other input.
  virtual void finish(Pause reason) = 0;

 protected:
  StreamBuffer buffer_;
  SourceOffsets offsets_;
  uint64_t dropped_ = 0;  ///< the source's bytes before the buffer
};

/// ETMv3 and PTM, through OpenCSD. Their trace is never cut, so a span is a whole record.
std::unique_ptr<TraceStream> make_etm3_stream(const TraceUnit& unit, BlockGraph& graph, Flow& flow);

}  // namespace sightline
