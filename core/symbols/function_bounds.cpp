#include "core/symbols/function_bounds.h"

#include <utility>

namespace sightline {

FunctionBounds::FunctionBounds(std::vector<FunctionBound> bounds) : bounds_(std::move(bounds)) {
  if (bounds_.empty()) return;
  constexpr uint64_t kBucketsPerBound = 8;
  const uint64_t last = bounds_.back().offset;
  while (last >> shift_ > kBucketsPerBound * bounds_.size()) ++shift_;
  uint32_t index = 0;
  for (uint64_t offset = 0; offset < last; offset += uint64_t{1} << shift_) {
    while (bounds_[index + 1].offset <= offset) ++index;
    buckets_.push_back(index);
  }
}

}  // namespace sightline
