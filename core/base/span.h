// Describes a span, the unit of input of the decoders. The AUX data of a perf.data is cut into pieces of a
// few megabytes, each of which one worker thread decodes. The data of one AUX record is called a segment, and
// a span is the part of a segment that lies in one piece. For ordinary samples, a segment is a run of whole
// records, and is never cut. `columns` names the fields as TypeScript passes them.

#pragma once

#include "core/base/clock.h"

namespace sightline {

/// The TypeScript side feeds a decoder the span's bytes, and then the following bytes of the segment for as
/// long as the decoder asks for more, since a packet can reach past the span's end. Sizes and offsets are in
/// bytes, and are doubles because they come from JavaScript.
struct Span {
  /// The value of `sink` for trace that is not wrapped in formatter frames.
  static constexpr int32_t kUnframed = -1;
  /// The value of `skip` that tells the decoder to guess where the first SPE record starts.
  static constexpr int32_t kGuess = -1;

  double size = 0;
  /// The offset of the span within its segment.
  double offset_in_segment = 0;
  int32_t cpu = -1;
  /// The thread that ran, unless the trace itself names a thread. For both `cpu` and `tid`, -1 means unknown.
  int32_t tid = -1;
  /// The time at which the kernel closed the AUX record. For ordinary samples, this is instead the number of
  /// samples before the span, because samples without a time use their number in the file as their time.
  Time time = 0;
  /// For CoreSight, the number of the sink, the trace buffer that received the bytes. A sink interleaves the
  /// trace of several CPUs in formatter frames of 16 bytes.
  int32_t sink = kUnframed;
  /// For SPE, the number of leading bytes that belong to an SPE record that began before the span.
  int32_t skip = 0;
  /// The offset of the span within the perf.data file.
  double offset = 0;
  /// Whether the span has records that are read but not counted, because the ordinary samples of later spans
  /// depend on them. Such a record has the previous reading of a counter, or a deferred call chain.
  uint8_t is_context = 0;

  static void columns(auto&& column) {
    column("size", &Span::size);
    column("offsetInSegment", &Span::offset_in_segment);
    column("cpu", &Span::cpu);
    column("tid", &Span::tid);
    column("time", &Span::time);
    column("sink", &Span::sink);
    column("skip", &Span::skip);
    column("offset", &Span::offset);
    column("isContext", &Span::is_context);
  }
};

}  // namespace sightline
