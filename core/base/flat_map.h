#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace sightline {

/// An open-addressing hash table from 64-bit keys, for hot loops. The key ~0 is reserved.
template <class Value>
class FlatMap {
 public:
  FlatMap() { clear(); }

  /// The reference holds until the next insertion. A new value is value-initialised.
  Value& operator[](uint64_t key) {
    Slot* slot = &probe(key);
    if (slot->key == key) return slot->value;
    if (++size_ * 2 > slots_.size()) {
      grow();
      slot = &probe(key);
    }
    slot->key = key;
    return slot->value;
  }

  /// The value if it lies in the first slot that is tried, as most do. Small enough to be inlined into a hot
  /// loop.
  Value* find_at_once(uint64_t key) {
    Slot& slot = slots_[home_of(key)];
    return slot.key == key ? &slot.value : nullptr;
  }

  size_t size() const { return size_; }

  void clear() {
    slots_.assign(size_t{1} << kInitialBits, Slot{});
    shift_ = 64 - kInitialBits;
    size_ = 0;
  }

  /// Visits in no useful order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const Slot& slot : slots_) {
      if (slot.key != kEmpty) visit(slot.key, slot.value);
    }
  }

 private:
  static constexpr uint64_t kEmpty = ~uint64_t{0};
  static constexpr unsigned kInitialBits = 4;

  struct Slot {
    uint64_t key = kEmpty;
    Value value{};
  };

  size_t home_of(uint64_t key) const { return static_cast<size_t>(key * 0x9e3779b97f4a7c15 >> shift_); }

  Slot& probe(uint64_t key) {
    size_t at = home_of(key);
    while (slots_[at].key != key && slots_[at].key != kEmpty) at = (at + 1) & (slots_.size() - 1);
    return slots_[at];
  }

  void grow() {
    std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
    --shift_;
    for (Slot& slot : old) {
      if (slot.key != kEmpty) probe(slot.key) = std::move(slot);
    }
  }

  std::vector<Slot> slots_;
  unsigned shift_ = 0;
  size_t size_ = 0;
};

constexpr uint64_t pair_key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

}  // namespace sightline
