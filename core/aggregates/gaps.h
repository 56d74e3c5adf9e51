#pragma once

#include <map>
#include <vector>

#include "core/symbols/images.h"

namespace sightline {

/// The order is that of GAP_KINDS in web/engine.
enum class GapKind : uint8_t {
  kMissingCode,     ///< walks that ended in code we lack
  kOverflow,        ///< the trace unit's FIFO overflowed
  kCorrupt,         ///< packets or records that make no sense
  kBarrier,         ///< the sink wrapped and lost data
  kUnknownTraceId,  ///< bytes of a source that the capture does not describe
  kCodeMismatch,    ///< the trace took a path that the code does not have
  kNoPath,          ///< the trace does not say where control went: a Q element, or an empty return stack
};

struct Gap {
  GapKind kind = GapKind::kMissingCode;
  ImageId image = kUnknownImage;  ///< for kUnknownTraceId, the trace ID
  double count = 0;

  bool operator==(const Gap&) const = default;

  static void columns(auto&& column) {
    column("kind", &Gap::kind);
    column("image", &Gap::image);
    column("count", &Gap::count);
  }
};

/// What became of a piece's bytes. A piece decodes from its first entry point to the next piece's, so what
/// comes before a first sync shows only in the sum of all pieces: `written` less the other three.
struct ByteCounts {
  double written = 0;  ///< by known sources, within the piece's own spans
  double decoded = 0, lost = 0, padding = 0;

  bool operator==(const ByteCounts&) const = default;

  static void columns(auto&& column) {
    column("written", &ByteCounts::written);
    column("decoded", &ByteCounts::decoded);
    column("lost", &ByteCounts::lost);
    column("padding", &ByteCounts::padding);
  }
};

/// Everything that could not be decoded, by name.
class Gaps {
 public:
  void add(GapKind kind, ImageId image = kUnknownImage, uint64_t count = 1) {
    counts_[{kind, image}] += count;
  }

  std::vector<Gap> rows() const {
    std::vector<Gap> rows;
    rows.reserve(counts_.size());
    for (const auto& [key, count] : counts_)
      rows.push_back({key.first, key.second, static_cast<double>(count)});
    return rows;
  }

 private:
  std::map<std::pair<GapKind, ImageId>, uint64_t> counts_;
};

}  // namespace sightline
