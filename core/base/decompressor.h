// One streaming interface to the zstd, bzip2, xz and zlib decompressors. It unpacks the records of `perf
// record -z`, archives such as those of `perf archive`, and compressed binaries.

#pragma once

#include <memory>

#include "core/base/bytes.h"

namespace sightline {

/// Decompresses one stream, which may consist of several compressed frames in a row. The last frame need not
/// be finished.
class Decompressor {
 public:
  /// How many bytes one call of `run` has read and written, and whether the call failed, such as on damaged
  /// input.
  struct Step {
    size_t consumed = 0;
    size_t produced = 0;
    bool failed = false;
  };

  static std::unique_ptr<Decompressor> zstd();
  static std::unique_ptr<Decompressor> bzip2();
  static std::unique_ptr<Decompressor> xz();
  static std::unique_ptr<Decompressor> zlib();

  virtual ~Decompressor() = default;

  /// Decompresses until `input` is used up or `output` is full.
  virtual Step run(ByteView input, std::span<uint8_t> output) = 0;
};

}  // namespace sightline
