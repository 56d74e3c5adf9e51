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

template <class T>
T load(const uint8_t* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

/// Bits `high` down to `low`, as the architecture manuals number them.
constexpr uint32_t bits(uint64_t value, unsigned high, unsigned low) {
  return static_cast<uint32_t>(value >> low & ((uint64_t{2} << (high - low)) - 1));
}

constexpr bool bit(uint64_t value, unsigned index) { return (value >> index & 1) != 0; }

constexpr int64_t signed_bits(uint64_t value, unsigned high, unsigned low) {
  return static_cast<int64_t>(value << (63 - high)) >> (63 - high + low);
}

/// The bytes of a stream that are not yet decoded. `kSlack` bytes past the end can be read and written, so
/// that hot loops move whole words.
class StreamBuffer {
 public:
  static constexpr size_t kSlack = 16;

  uint8_t* data() { return storage_.data(); }
  const uint8_t* data() const { return storage_.data(); }
  size_t size() const { return size_; }

  /// Grows by `count` bytes and returns where they start.
  uint8_t* extend(size_t count) {
    if (size_ + count + kSlack > storage_.size()) storage_.resize((size_ + count) * 3 / 2 + kSlack);
    size_ += count;
    return data() + size_ - count;
  }

  void append(ByteView bytes) { std::copy(bytes.begin(), bytes.end(), extend(bytes.size())); }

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
