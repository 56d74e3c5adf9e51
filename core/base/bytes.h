// Byte buffers, unaligned loads and the extraction of bit fields, which all of our C++ parsers and decoders
// use. They assume a little-endian machine.

#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

namespace sightline {

static_assert(std::endian::native == std::endian::little);

using ByteView = std::span<const uint8_t>;
using Bytes = std::vector<uint8_t>;

/// Reads a `T` from memory that need not be aligned. The caller checks that `sizeof(T)` bytes are there.
template <class T>
T load(const uint8_t* source) {
  T value;
  std::memcpy(&value, source, sizeof value);
  return value;
}

/// Returns the memory of a vector's elements, without copying it.
template <class T>
ByteView bytes_of(const std::vector<T>& elements) {
  return {reinterpret_cast<const uint8_t*>(elements.data()), elements.size() * sizeof(T)};
}

/// Returns the field that Arm's manuals write as `value[high:low]`. Both ends are included, and the field has
/// at most 32 bits.
constexpr uint32_t bits(uint64_t value, unsigned high, unsigned low) {
  return static_cast<uint32_t>(value >> low & ((uint64_t{2} << (high - low)) - 1));
}

constexpr bool bit(uint64_t value, unsigned index) { return (value >> index & 1) != 0; }

/// Returns the field `value[high:low]`, sign-extended.
constexpr int64_t signed_bits(uint64_t value, unsigned high, unsigned low) {
  return static_cast<int64_t>(value << (63 - high)) >> (63 - high + low);
}

/// Holds the bytes of a stream that are not yet decoded. `kSlack` bytes past the end can be read and written,
/// so that hot loops can move whole words without checking for the end.
class StreamBuffer {
 public:
  static constexpr size_t kSlack = 16;

  uint8_t* data() { return storage_.data(); }
  const uint8_t* data() const { return storage_.data(); }
  size_t size() const { return size_; }

  /// Adds `count` bytes for the caller to fill, and returns a pointer to the first.
  uint8_t* extend(size_t count) {
    if (size_ + count + kSlack > storage_.size()) storage_.resize((size_ + count) * 3 / 2 + kSlack);
    size_ += count;
    return data() + size_ - count;
  }

  void append(ByteView bytes) { std::copy(bytes.begin(), bytes.end(), extend(bytes.size())); }

  /// Removes the first `count` bytes, which must exist.
  void drop_front(size_t count) {
    size_ -= count;
    if (count != 0) std::memmove(data(), data() + count, size_);
  }

  void clear() { size_ = 0; }

 private:
  Bytes storage_ = Bytes(kSlack);
  size_t size_ = 0;
};

}  // namespace sightline
