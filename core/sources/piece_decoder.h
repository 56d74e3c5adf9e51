// The interface that every source of trace or samples (CoreSight, SPE) implements. A worker creates one
// decoder for each piece, the few megabytes of a capture that it decodes at a time, and feeds it the piece's
// spans in order. A span is the part of one AUX record that lies within the piece.

#pragma once

#include "core/aggregates/aggregates.h"
#include "core/aggregates/gaps.h"
#include "core/aggregates/selection.h"
#include "core/aggregates/timeline.h"
#include "core/aggregates/trace_locations.h"
#include "core/base/span.h"

namespace sightline {

/// What a query asks of a piece of any source. Each source also takes a struct of options of its own.
struct PieceRequest {
  /// The query's filters, such as by CPU, thread and time.
  Selection selection;
  /// Whether `PieceOutput::timeline` is wanted.
  bool timeline = false;
  /// Which aggregates, or tables of sums, are wanted.
  AggregateRequest aggregates;
};

/// What every source finds in a piece. Each source derives from this to add tables of its own.
struct PieceOutput {
  /// The timeline's bins are at least 2 to the power of `min_timeline_shift` nanoseconds wide.
  PieceOutput(const PieceRequest& request, const LocationRequest& sought, unsigned min_timeline_shift = 0)
      : aggregates(request.aggregates.names), timeline(min_timeline_shift), locations(sought) {}

  Aggregates aggregates;
  /// The instructions or samples over time, for each thread on each CPU.
  Timeline timeline;
  /// The counts of what could not be decoded, by cause.
  Gaps gaps;
  /// How many bytes were written, decoded, lost to damage, or padding.
  ByteCounts bytes;
  /// The file offsets of the packets or gaps that were sought.
  TraceLocations locations;
};

/// Decodes one piece. The calls are `begin_span`, any number of `feed`, and `end_span` for each span, and
/// then `finish`. A virtual call passes a whole chunk of bytes, so it costs nothing per packet.
class PieceDecoder {
 public:
  PieceDecoder() = default;
  /// A decoder's parts refer to each other, so it cannot be copied or moved.
  PieceDecoder(const PieceDecoder&) = delete;
  PieceDecoder& operator=(const PieceDecoder&) = delete;
  virtual ~PieceDecoder() = default;

  virtual void begin_span(const Span& span) = 0;
  /// Takes the next bytes of the span's AUX record, and returns whether the decoder wants more. It may want
  /// bytes beyond the end of the span, to complete what began within it.
  virtual bool feed(ByteView bytes) = 0;
  virtual void end_span() = 0;
  /// Completes the output, which lives as long as the decoder. It must be called only once.
  virtual PieceOutput& finish() = 0;
};

}  // namespace sightline
