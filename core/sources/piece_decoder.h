// The interface that the decoder of each source (CoreSight trace, SPE samples, ordinary samples) implements,
// so that the WebAssembly bindings can drive all kinds alike. The data of a perf.data is cut into pieces of a
// few megabytes, which worker threads decode in parallel. A worker creates one decoder for each piece, and
// feeds it the piece's spans in order. A span is the part of one AUX record's data that lies within the
// piece, or a run of whole records. A query is one question about the perf.data, such as "which functions ran
// in this thread?".

#pragma once

#include "core/aggregates/aggregates.h"
#include "core/aggregates/gaps.h"
#include "core/aggregates/selection.h"
#include "core/aggregates/timeline.h"
#include "core/aggregates/trace_locations.h"
#include "core/base/span.h"

namespace sightline {

/// What a query asks of a piece, whatever its kind of data. Each decoder also takes options of its own.
struct PieceRequest {
  /// The query's filters, such as by CPU, thread and time.
  Selection selection;
  /// Whether `PieceOutput::timeline` is wanted.
  bool timeline = false;
  /// Which aggregates are wanted. An aggregate is a table of sums, such as the runs of each branch.
  AggregateRequest aggregates;
};

/// What every decoder finds in a piece. Each decoder derives from this struct to add tables of its own.
struct PieceOutput {
  /// `sought` says what to find for `locations`. The timeline's bins are at least 2 to the power of
  /// `min_timeline_shift` nanoseconds wide.
  PieceOutput(const PieceRequest& request, const LocationRequest& sought, unsigned min_timeline_shift = 0)
      : aggregates(request.aggregates.names), timeline(min_timeline_shift), locations(sought) {}

  Aggregates aggregates;
  /// The instructions or samples over time, for each thread on each CPU.
  Timeline timeline;
  /// The counts of gaps, the places that could not be decoded, by cause.
  Gaps gaps;
  /// How many bytes were written, decoded, lost to damage, or padding.
  ByteCounts bytes;
  /// The file offsets of the packets or gaps that were sought.
  TraceLocations locations;
};

/// Decodes one piece. For each span, the caller calls `begin_span`, `feed` any number of times, and
/// `end_span`. After the last span it calls `finish`.
class PieceDecoder {
 public:
  PieceDecoder() = default;
  /// A decoder's parts refer to each other, so it cannot be copied or moved.
  PieceDecoder(const PieceDecoder&) = delete;
  PieceDecoder& operator=(const PieceDecoder&) = delete;
  virtual ~PieceDecoder() = default;

  virtual void begin_span(const Span& span) = 0;
  /// Decodes the next bytes of the span's AUX record, and returns whether more bytes are wanted. A decoder
  /// may want bytes beyond the end of the span, to complete what began within the span.
  virtual bool feed(ByteView bytes) = 0;
  virtual void end_span() = 0;
  /// Completes and returns the output, which lives as long as the decoder. Call this only once.
  virtual PieceOutput& finish() = 0;
};

}  // namespace sightline
