// Builds the index with which FunctionBounds finds the function at a file offset, which decoders ask for very
// often. A bound is the offset at which a function's range of the file begins, and the bounds are sorted and
// start at 0. The file is divided into buckets of 2^`bucket_bits_` bytes, and `buckets_` has the index of the
// bound whose range contains the first byte of each bucket, so that a search has only a few steps left.

#include "core/symbols/function_bounds.h"

#include <utility>

namespace sightline {

FunctionBounds::FunctionBounds(std::vector<FunctionBound> bounds) : bounds_(std::move(bounds)) {
  if (bounds_.empty()) return;
  // Buckets are made as small as this limit on the size of the index allows.
  constexpr uint64_t kMaxBucketsPerBound = 8;
  const uint64_t last_offset = bounds_.back().offset;
  while ((last_offset >> bucket_bits_) > kMaxBucketsPerBound * bounds_.size()) ++bucket_bits_;
  // Offsets from the last bound on need no bucket, because `index_at` handles those offsets before it reads a
  // bucket.
  uint32_t index = 0;
  for (uint64_t offset = 0; offset < last_offset; offset += uint64_t{1} << bucket_bits_) {
    while (bounds_[index + 1].offset <= offset) ++index;
    buckets_.push_back(index);
  }
}

}  // namespace sightline
