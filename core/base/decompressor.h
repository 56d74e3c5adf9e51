#pragma once

#include <memory>

#include "core/base/bytes.h"

namespace sightline {

/// Streams that may be several frames in a row, or one that is never closed.
class Decompressor {
 public:
  struct Step {
    size_t consumed = 0;
    size_t produced = 0;
    bool failed = false;
  };

  static std::unique_ptr<Decompressor> zstd();
  static std::unique_ptr<Decompressor> bzip2();
  static std::unique_ptr<Decompressor> xz();

  virtual ~Decompressor() = default;

  /// Goes on until `input` is used up or `output` is full.
  virtual Step run(ByteView input, std::span<uint8_t> output) = 0;
};

}  // namespace sightline
