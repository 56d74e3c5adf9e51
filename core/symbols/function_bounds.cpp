// Builds the index with which FunctionBounds finds the function at a file offset. The file is divided into
// buckets of equal size, and the index has the function at the start of each, so that a search has only a few
// steps left.

#include "core/symbols/function_bounds.h"

#include <utility>

namespace sightline {

FunctionBounds::FunctionBounds(std::vector<FunctionBound> bounds) : bounds_(std::move(bounds)) {
  if (bounds_.empty()) return;
  constexpr uint64_t kMaxBucketsPerBound = 8;
  const uint64_t last_offset = bounds_.back().offset;
  while ((last_offset >> bucket_bits_) > kMaxBucketsPerBound * bounds_.size()) ++bucket_bits_;
  uint32_t index = 0;
  for (uint64_t offset = 0; offset < last_offset; offset += uint64_t{1} << bucket_bits_) {
    while (bounds_[index + 1].offset <= offset) ++index;
    buckets_.push_back(index);
  }
}

}  // namespace sightline
