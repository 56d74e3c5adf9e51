// Counts the gaps, the places at which trace or samples could not be decoded, by their cause. Decoding goes
// on after a gap, and the counts tell the user how far to trust the result. Each piece, the few megabytes of
// a perf.data that one worker thread decodes, has its own counts. `columns` lists the fields that TypeScript
// receives.

#pragma once

#include <map>
#include <vector>

#include "core/symbols/images.h"

namespace sightline {

/// The cause of a gap. The values cross to TypeScript.
enum class GapKind : uint8_t {
  /// The trace led into code whose bytes are not available.
  kMissingCode,
  /// The trace unit's FIFO overflowed.
  kOverflow,
  /// A packet or a record makes no sense.
  kCorrupt,
  /// The trace buffer wrapped around and lost data, which the kernel marks with a barrier packet.
  kBarrier,
  /// The bytes come from a trace source that the capture does not describe.
  kUnknownTraceId,
  /// The trace describes a path that is impossible in the binary, which may be the wrong version.
  kCodeMismatch,
  /// The trace does not say where control went. That happens at a Q element, which gives only a number of
  /// instructions, and at a return whose address should come from the decoder's empty return stack.
  kNoPath,
  /// A PERF_RECORD_SAMPLE is too short for its fields, or is of no known event.
  kBadSample,

  // The remaining kinds say why the stack of an ordinary sample lacks its outermost callers.

  /// The stack goes on above the copy that `--call-graph dwarf` has made.
  kStackCopyTooSmall,
  /// Neither an unwind rule nor the frame pointer leads to a caller.
  kCannotUnwind,
  /// The stack has more frames than the kernel records, or than Sightline keeps.
  kStackTooDeep,
  /// The deferred part of a call chain is not in the file, or unwinding fell short before the file was
  /// shared.
  kIncompleteChain,
};

/// The number of gaps of one kind in one image, which is a mapped binary or an anonymous region.
struct Gap {
  GapKind kind = GapKind::kMissingCode;
  /// For kUnknownTraceId, `image` holds the trace ID instead, and `count` is a number of bytes.
  ImageId image = kUnknownImage;
  double count = 0;

  static void columns(auto&& column) {
    column("kind", &Gap::kind);
    column("image", &Gap::image);
    column("count", &Gap::count);
  }
};

/// What became of a piece's bytes. Decoding can start only at an entry point, such as a synchronization
/// packet. So a worker decodes from its piece's first entry point to the next piece's, and the counts of a
/// single piece need not add up. Summed over all pieces, written - decoded - lost - padding is the number of
/// bytes that were skipped because they came before the first entry point of their trace.
struct ByteCounts {
  /// The bytes that known trace sources wrote within the piece itself.
  double written = 0;
  double decoded = 0;
  /// The bytes that had to be skipped, such as after a corrupt packet.
  double lost = 0;
  double padding = 0;

  bool operator==(const ByteCounts&) const = default;

  static void columns(auto&& column) {
    column("written", &ByteCounts::written);
    column("decoded", &ByteCounts::decoded);
    column("lost", &ByteCounts::lost);
    column("padding", &ByteCounts::padding);
  }
};

/// Counts gaps by kind and image.
class Gaps {
 public:
  void add(GapKind kind, ImageId image = kUnknownImage, uint64_t count = 1) {
    counts_[{kind, image}] += count;
  }

  std::vector<Gap> rows() const {
    std::vector<Gap> rows;
    rows.reserve(counts_.size());
    for (const auto& [key, count] : counts_) {
      const auto [kind, image] = key;
      rows.push_back({kind, image, static_cast<double>(count)});
    }
    return rows;
  }

 private:
  std::map<std::pair<GapKind, ImageId>, uint64_t> counts_;
};

}  // namespace sightline
