#pragma once

#include <map>
#include <vector>

#include "core/image/images.h"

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
  ImageId image = kUnknownImage;
  double count = 0;

  bool operator==(const Gap&) const = default;

  static void columns(auto&& column) {
    column("kind", &Gap::kind);
    column("image", &Gap::image);
    column("count", &Gap::count);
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
