// Lets the user go between a CoreSight packet in a perf.data file and the instructions that were decoded from
// it, and finds the packets at which gaps occur, the places that could not be decoded. The decoders' fast
// loops keep no file offsets, so one piece (a few megabytes of trace) is decoded again, packet by packet, to
// answer a request.
//
// A span is the part of an AUX record's trace that lies in the piece. An image is a mapped binary. `columns`
// lists the fields that TypeScript receives.

#pragma once

#include "core/aggregates/gaps.h"

namespace sightline {

/// Says what to find in a piece.
struct LocationRequest {
  /// The values cross to TypeScript.
  enum class Sought : uint8_t {
    kNothing,
    /// The request is for the first few gaps of each kind and image.
    kGaps,
    /// The request is for the first packet at or after the file offset `value`.
    kOffset,
    /// The request is for the packet that shows an instruction to have run. `value` is the number of
    /// instructions that the CPU ran in the span before that instruction.
    kInstruction
  };

  Sought sought = Sought::kNothing;
  /// For kOffset and kInstruction, the index of the span and the CPU in whose trace to look.
  uint32_t span = 0;
  int32_t cpu = -1;
  double value = 0;
};

/// Where a packet lies, both in the file and in its CPU's stream of instructions.
struct TraceLocation {
  uint32_t span = 0;
  int32_t cpu = -1;
  /// The offset of the packet in the file.
  double offset = 0;
  /// The number of instructions that the CPU has executed in the span before the packet.
  double executed = 0;
  /// For the location of a gap, its kind and the binary that it concerns.
  GapKind gap = GapKind::kMissingCode;
  ImageId image = kUnknownImage;

  static void columns(auto&& column) {
    column("span", &TraceLocation::span);
    column("cpu", &TraceLocation::cpu);
    column("offset", &TraceLocation::offset);
    column("executed", &TraceLocation::executed);
    column("gap", &TraceLocation::gap);
    column("image", &TraceLocation::image);
  }
};

/// A decoder reports its packets and gaps to this class, which keeps the locations that were requested.
class TraceLocations {
 public:
  explicit TraceLocations(LocationRequest request = {}) : request_(request) {}

  bool enabled() const { return request_.sought != Sought::kNothing; }

  /// Whether the span must be decoded. A search for one packet needs only the requested span, and only until
  /// the packet is found.
  bool needs_span(uint32_t span) const {
    return !seeks_one_packet() || (span == request_.span && rows_.empty());
  }

  /// Reports a gap.
  void gap(const TraceLocation& location) {
    if (request_.sought != Sought::kGaps) return;
    uint64_t& count = gap_counts_[{location.gap, location.image}];
    if (count < kMaxLocationsPerGap) rows_.push_back(location);
    ++count;
  }

  /// Reports that the decoder has passed a packet. `executed_after` is `packet.executed` plus the
  /// instructions that this packet showed to have run.
  void pass(const TraceLocation& packet, double executed_after) {
    if (!seeks_one_packet() || packet.cpu != request_.cpu || !rows_.empty()) return;
    const bool is_reached = request_.sought == Sought::kOffset ? packet.offset >= request_.value
                                                               : executed_after > request_.value;
    if (is_reached) rows_.push_back(packet);
  }

  const std::vector<TraceLocation>& rows() const { return rows_; }

 private:
  using Sought = LocationRequest::Sought;

  /// At most this many locations are kept for each kind of gap in each image.
  static constexpr unsigned kMaxLocationsPerGap = 20;

  /// Returns whether the request is a `kOffset` or a `kInstruction`.
  bool seeks_one_packet() const { return request_.sought > Sought::kGaps; }

  LocationRequest request_;
  std::map<std::pair<GapKind, ImageId>, uint64_t> gap_counts_;
  std::vector<TraceLocation> rows_;
};

}  // namespace sightline
