// A hash table with 64-bit keys for the decoders' hot loops. It keeps its entries in one array and probes
// linearly, so a look-up follows no pointers and an insertion rarely allocates.

#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace sightline {

/// 2^64 divided by the golden ratio. Multiplying by it spreads similar keys over the high bits of the
/// product.
constexpr uint64_t kFibonacciHashMultiplier = 0x9e3779b97f4a7c15;

/// The key with all bits set marks an empty slot, and must not be used. Entries cannot be removed.
template <class Value>
class FlatMap {
 public:
  FlatMap() { clear(); }

  /// Returns the value for `key`, which is value-initialized if it is new. The reference is valid until the
  /// next insertion.
  Value& operator[](uint64_t key) {
    Slot* slot = &probe(key);
    if (slot->key == key) return slot->value;
    ++size_;
    if (size_ * 2 > slots_.size()) {
      grow();
      slot = &probe(key);
    }
    slot->key = key;
    return slot->value;
  }

  /// Returns the value for `key` if it lies in the first slot that is probed, as most values do. Otherwise it
  /// returns null, even though the key may be in a later slot. This fast path is small enough to be inlined
  /// into a hot loop.
  Value* find_in_first_slot(uint64_t key) {
    Slot& slot = slots_[first_index(key)];
    return slot.key == key ? &slot.value : nullptr;
  }

  size_t size() const { return size_; }

  void clear() {
    slots_.assign(size_t{1} << kInitialIndexBits, Slot{});
    shift_ = 64 - kInitialIndexBits;
    size_ = 0;
  }

  /// Calls `visit(key, value)` for each entry, in no particular order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.key != kEmptyKey) visit(slot.key, slot.value);
    }
  }

 private:
  static constexpr uint64_t kEmptyKey = ~uint64_t{0};
  static constexpr unsigned kInitialIndexBits = 4;

  struct Slot {
    uint64_t key = kEmptyKey;
    Value value{};
  };

  size_t first_index(uint64_t key) const {
    return static_cast<size_t>(key * kFibonacciHashMultiplier >> shift_);
  }

  /// Returns the slot that holds `key`, or else the empty slot in which it belongs.
  Slot& probe(uint64_t key) {
    size_t index = first_index(key);
    while (slots_[index].key != key && slots_[index].key != kEmptyKey) {
      index = (index + 1) & (slots_.size() - 1);
    }
    return slots_[index];
  }

  void grow() {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (Slot& slot : old) {
      if (slot.key != kEmptyKey) probe(slot.key) = std::move(slot);
    }
  }

  /// The number of slots is a power of two, and at most half of them are used.
  std::vector<Slot> slots_;
  /// Shifting a hash right by this many bits leaves the index of a slot.
  unsigned shift_ = 0;
  size_t size_ = 0;
};

/// Packs two 32-bit numbers into one key.
constexpr uint64_t pair_key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace sightline
