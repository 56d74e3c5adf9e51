// Lets the ELF and DWARF readers work on a file of which only some ranges have been fetched. This code runs
// as WebAssembly and never waits for input: reading any other range throws NeedBytes. The host, the
// TypeScript code that called the reader, then fetches that range and starts the operation again.

#pragma once

#include <deque>
#include <exception>
#include <utility>

#include "core/base/bytes.h"

namespace sightline {

class SparseFile;

/// Names a range of a file that the host must supply.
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

  /// Returns exactly `size` bytes, or throws NeedBytes. Returns no bytes for a range that is too large or
  /// reaches past the end of the file, as one from a damaged header can.
  ByteView read(uint64_t offset, uint64_t size) const {
    if (size == 0 || offset > size_ || size > size_ - offset || size > kMaxReadBytes) return {};
    for (const auto& [start, bytes] : parts_) {
      if (offset >= start && offset + size <= start + bytes.size()) {
        return ByteView(bytes).subspan(static_cast<size_t>(offset - start), static_cast<size_t>(size));
      }
    }
    throw NeedBytes(this, offset, size);
  }

 private:
  static constexpr uint64_t kMaxReadBytes = uint64_t{1} << 30;

  uint64_t size_;
  /// Each part is a file offset and the bytes from there on.
  std::deque<std::pair<uint64_t, Bytes>> parts_;
};

}  // namespace sightline
