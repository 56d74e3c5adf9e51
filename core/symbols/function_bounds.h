#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sightline {

/// One stretch of a binary's file, up to the next one's offset. Together they cover all of it.
struct FunctionBound {
  uint32_t offset = 0;
  /// The index of the function's first stretch. A function has several when another lies inside it.
  uint32_t function = 0;
  /// The function that this one stands for on a call stack: `foo` for `foo.cold`, else itself.
  uint32_t frame = 0;
  /// Whether neither a symbol nor the unwind table says where the functions in this stretch begin.
  uint8_t shapeless = 0;

  static void columns(auto&& column) {
    column("offset", &FunctionBound::offset);
    column("function", &FunctionBound::function);
    column("frame", &FunctionBound::frame);
    column("shapeless", &FunctionBound::shapeless);
  }
};

/// Finds the stretch at a file offset in about constant time.
class FunctionBounds {
 public:
  FunctionBounds() = default;
  /// `bounds` is sorted and, unless it is empty, starts at offset 0.
  explicit FunctionBounds(std::vector<FunctionBound> bounds);

  bool empty() const { return bounds_.empty(); }
  const FunctionBound& operator[](uint32_t index) const { return bounds_[index]; }

  uint32_t index_at(uint64_t offset) const {
    if (offset >= bounds_.back().offset) return static_cast<uint32_t>(bounds_.size() - 1);
    uint32_t index = buckets_[static_cast<size_t>(offset >> shift_)];
    while (bounds_[index + 1].offset <= offset) ++index;
    return index;
  }

  uint64_t end_of(uint32_t index) const {
    return index + 1 < bounds_.size() ? bounds_[index + 1].offset : ~uint64_t{0};
  }

 private:
  std::vector<FunctionBound> bounds_;
  std::vector<uint32_t> buckets_;
  unsigned shift_ = 0;
};

}  // namespace sightline
