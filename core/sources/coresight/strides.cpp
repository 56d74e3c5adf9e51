#include "core/sources/coresight/strides.h"

#include <utility>

namespace sightline {

uint32_t Strides::probe(uintptr_t key) const {
  uint32_t slot = slot_of(key);
  while (slots_[slot].key != key && slots_[slot].key != 0) slot = (slot + 1) & (slots_.size() - 1);
  return slot;
}

Stride* Strides::search(uintptr_t key, Block& block, uint32_t atoms) {
  if (Stride& found = slots_[probe(key)]; found.key == key) return &found;
  // Collisions are mispredicted branches, so the table is kept sparse.
  if (4 * known_.size() >= slots_.size()) {
    const unsigned bits = 32 - shift_;
    if (bits == kMaxBits) {
      settle();
      clear();
    }
    resize(std::min(bits + 1, kMaxBits));
  }
  Stride stride{.key = key, .first_move = static_cast<uint32_t>(moves_.size())};
  if (!trace(stride, &block, atoms)) {
    moves_.resize(stride.first_move);
    return nullptr;
  }
  known_.push_back({probe(key), atoms, &block});
  return &(slots_[known_.back().slot] = stride);
}

bool Strides::trace(Stride& stride, Block* block, uint32_t atoms) {
  for (; atoms != 1; atoms >>= 1) {
    const bool taken = (atoms & 1) != 0;
    const bool is_last = atoms >> 1 == 1;
    stride.instructions += block->instructions;
    stride.spans_functions |= block->spans_functions;
    stride.transfer = block->transfers[taken];
    stride.moves_stack = (block->detours[taken] & Block::kMovesStack) != 0;
    if (taken && block->is_indirect()) return is_last;
    block = block->next[taken];
    if (block == nullptr) return false;
    if (is_last || !stride.moves_stack) continue;
    moves_.push_back({block->target, stride.instructions, stride.transfer});
    ++stride.moves;
  }
  stride.next = block;
  return true;
}

void Strides::resize(unsigned bits) {
  const std::vector<Stride> old = std::exchange(slots_, std::vector<Stride>(size_t{1} << bits));
  shift_ = 32 - bits;
  for (Known& known : known_) {
    const Stride& stride = old[known.slot];
    known.slot = probe(stride.key);
    slots_[known.slot] = stride;
  }
}

void Strides::settle() {
  for (auto [slot, atoms, block] : known_) {
    const uint64_t count = std::exchange(slots_[slot].count, 0);
    if (count == 0) continue;
    for (; atoms != 1; atoms >>= 1) {
      block->hits[atoms & 1] += count;
      block = block->next[atoms & 1];
    }
  }
}

void Strides::clear() {
  known_.clear();
  moves_.clear();
  resize(kInitialBits);
}

}  // namespace sightline
