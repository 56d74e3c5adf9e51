#pragma once

#include "core/aggregates/gaps.h"

namespace sightline {

/// What to find in a piece. Decoding goes packet by packet for it, and so is slow.
struct LocationRequest {
  /// The order is that of SOUGHT in web/core/module.ts.
  enum class Sought : uint8_t { kNothing, kGaps, kOffset, kInstruction };

  Sought sought = Sought::kNothing;
  /// The first packet at or after a file offset, or the one that shows an instruction to have run.
  uint32_t span = 0;
  int32_t cpu = -1;
  double value = 0;
};

/// A packet, and how far the path had come.
struct TraceLocation {
  uint32_t span = 0;
  int32_t cpu = -1;
  double offset = 0;    ///< in the file
  double executed = 0;  ///< by its CPU, since the span began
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

/// Ties the file's bytes to what was decoded from them.
class TraceLocations {
 public:
  static constexpr unsigned kMostOfAGap = 20;

  explicit TraceLocations(LocationRequest request = {}) : request_(request) {}

  bool enabled() const { return request_.sought != Sought::kNothing; }
  bool needs_span(uint32_t span) const {
    return request_.sought <= Sought::kGaps || (span == request_.span && rows_.empty());
  }

  void gap(const TraceLocation& place) {
    if (request_.sought == Sought::kGaps && listed_[{place.gap, place.image}]++ < kMostOfAGap)
      rows_.push_back(place);
  }

  /// After the packet at `place`, its CPU has `executed` so many.
  void pass(const TraceLocation& place, double executed) {
    if (request_.sought <= Sought::kGaps || place.cpu != request_.cpu || !rows_.empty()) return;
    if (request_.sought == Sought::kOffset ? place.offset >= request_.value : executed > request_.value)
      rows_.push_back(place);
  }

  const std::vector<TraceLocation>& rows() const { return rows_; }

 private:
  using Sought = LocationRequest::Sought;

  LocationRequest request_;
  std::map<std::pair<GapKind, ImageId>, uint64_t> listed_;
  std::vector<TraceLocation> rows_;
};

}  // namespace sightline
