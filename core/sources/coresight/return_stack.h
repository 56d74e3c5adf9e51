#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace sightline {

/// The trace unit's own stack of return addresses, which lets it leave out the address of most returns.
class ReturnStack {
 public:
  void push(uint64_t address) {
    addresses_[++top_ % kDepth] = address;
    if (size_ < kDepth) ++size_;
  }

  std::optional<uint64_t> pop() {
    if (size_ == 0) return std::nullopt;
    --size_;
    return addresses_[top_-- % kDepth];
  }

  void clear() { size_ = 0; }

 private:
  static constexpr unsigned kDepth = 16;

  std::array<uint64_t, kDepth> addresses_{};
  unsigned top_ = 0, size_ = 0;
};

}  // namespace sightline
