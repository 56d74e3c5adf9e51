// Says which function lies at each offset of a binary's file. A bound is the offset at which a function's
// code begins or resumes. The symbol table produces the bounds once, and each worker that decodes trace or
// samples gets a copy, without the names.

#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sightline {

/// The start of a range of the file that belongs to one function. The range ends at the next bound's offset,
/// so that a binary's bounds cover the whole file.
struct FunctionBound {
  uint32_t offset = 0;
  /// The index of the function's first bound, which identifies the function within its binary. A function has
  /// several bounds when another function lies inside it.
  uint32_t function = 0;
  /// The function that call stacks show for this range, identified in the same way. For `foo.cold`, the
  /// rarely run part that a compiler splits off `foo`, it is `foo`. Otherwise it equals `function`.
  uint32_t frame = 0;
  /// Whether neither a symbol nor the unwind table says where the functions in this range begin.
  uint8_t lacks_boundaries = 0;

  static void columns(auto&& column) {
    column("offset", &FunctionBound::offset);
    column("function", &FunctionBound::function);
    column("frame", &FunctionBound::frame);
    column("lacksBoundaries", &FunctionBound::lacks_boundaries);
  }
};

/// Finds the bound whose range contains a file offset, in about constant time.
class FunctionBounds {
 public:
  FunctionBounds() = default;
  /// `bounds` is sorted and, unless it is empty, starts at offset 0.
  explicit FunctionBounds(std::vector<FunctionBound> bounds);

  bool empty() const { return bounds_.empty(); }
  const FunctionBound& operator[](uint32_t index) const { return bounds_[index]; }

  /// Returns the index of the bound whose range contains `offset`. There must be at least one bound.
  uint32_t index_at(uint64_t offset) const {
    if (offset >= bounds_.back().offset) return static_cast<uint32_t>(bounds_.size() - 1);
    uint32_t index = buckets_[static_cast<size_t>(offset >> bucket_bits_)];
    while (bounds_[index + 1].offset <= offset) ++index;
    return index;
  }

  /// Returns the offset at which a bound's range ends. For the last range, that is the largest 64-bit number.
  uint64_t end_of(uint32_t index) const {
    return index + 1 < bounds_.size() ? bounds_[index + 1].offset : ~uint64_t{0};
  }

 private:
  std::vector<FunctionBound> bounds_;
  /// The file is divided into buckets of 2^`bucket_bits_` bytes. For each bucket, this has the index of the
  /// bound whose range contains the bucket's first byte.
  std::vector<uint32_t> buckets_;
  unsigned bucket_bits_ = 0;
};

}  // namespace sightline
