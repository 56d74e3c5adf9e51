#pragma once

#include <deque>
#include <exception>
#include <utility>

#include "core/base/bytes.h"

namespace sightline {

class SparseFile;

/// The core never waits for input. It throws this; the host supplies the range and calls again.
struct NeedBytes : std::exception {
  NeedBytes(const SparseFile* file, uint64_t offset, uint64_t size)
      : file(file), offset(offset), size(size) {}
  const SparseFile* file;
  uint64_t offset;
  uint64_t size;
};

/// The parts of a file that the host has handed over.
class SparseFile {
 public:
  explicit SparseFile(uint64_t size) : size_(size) {}

  uint64_t size() const { return size_; }
  void supply(uint64_t offset, Bytes bytes) { parts_.emplace_back(offset, std::move(bytes)); }

  /// A range that leaves the file, as a damaged header asks for, is empty.
  ByteView read(uint64_t offset, uint64_t size) const {
    if (size == 0 || offset > size_ || size > size_ - offset || size > kLargestRead) return {};
    for (const auto& [start, bytes] : parts_) {
      if (offset >= start && offset + size <= start + bytes.size()) {
        return ByteView(bytes).subspan(static_cast<size_t>(offset - start), static_cast<size_t>(size));
      }
    }
    throw NeedBytes(this, offset, size);
  }

 private:
  static constexpr uint64_t kLargestRead = uint64_t{1} << 30;

  uint64_t size_;
  std::deque<std::pair<uint64_t, Bytes>> parts_;
};

}  // namespace sightline
