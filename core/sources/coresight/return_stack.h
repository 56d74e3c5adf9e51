// A decoder's copy of the return stack with which CoreSight hardware can shorten its trace (TRCCONFIGR.RS).
// The hardware pushes the return address of each call. If an indirect branch goes to the top entry, the
// hardware pops the entry and leaves out the branch's address packet. The decoder finds the address by doing
// the same.

#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace sightline {

class ReturnStack {
 public:
  /// A full stack loses its oldest entry.
  void push(uint64_t address) {
    top_ = (top_ + 1) % kMaxDepth;
    addresses_[top_] = address;
    if (size_ < kMaxDepth) ++size_;
  }

  std::optional<uint64_t> pop() {
    if (size_ == 0) return std::nullopt;
    const uint64_t address = addresses_[top_];
    top_ = (top_ + kMaxDepth - 1) % kMaxDepth;
    --size_;
    return address;
  }

  void clear() { size_ = 0; }

 private:
  /// This is the depth of OpenCSD's copy, so that both decoders forget the same entries.
  static constexpr unsigned kMaxDepth = 16;

  /// This is a ring, whose newest entry is at `top_`.
  std::array<uint64_t, kMaxDepth> addresses_{};
  unsigned top_ = 0, size_ = 0;
};

}  // namespace sightline
