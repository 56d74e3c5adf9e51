#pragma once

#include "core/sources/coresight/block.h"

namespace sightline {

/// What one atom packet does from one block.
struct Stride {
  /// A call, a return or a jump out of the function, before the packet's last atom.
  struct Move {
    Target target;
    uint32_t instructions = 0;  ///< since the stride's start
    Transfer transfer = Transfer::kNone;
  };

  uintptr_t key = 0;
  /// Null after an indirect branch.
  Block* next = nullptr;
  /// Not yet in the blocks' `hits`.
  uint64_t count = 0;
  uint32_t instructions = 0;
  uint32_t first_move = 0;
  uint8_t moves = 0;
  /// Of the last atom.
  Transfer transfer = Transfer::kNone;
  bool moves_stack = false;
  /// Whether a function ends inside one of its blocks.
  bool spans_functions = false;
};

/// Remembers strides, so that a packet of several atoms is one look-up and one counter.
class Strides {
 public:
  /// Atom packets have the headers from this one up.
  static constexpr uint8_t kFirstHeader = 0xc0;

  Strides() { resize(kInitialBits); }

  /// Null where an edge is not linked, or atoms follow an indirect branch. It holds until the next call.
  Stride* find(Block& block, uint8_t header, uint32_t atoms) {
    const uintptr_t key = reinterpret_cast<uintptr_t>(&block) + (header - kFirstHeader);
    Stride& stride = slots_[slot_of(key)];
    return stride.key == key ? &stride : search(key, block, atoms);
  }

  const Stride::Move* moves_of(const Stride& stride) const { return moves_.data() + stride.first_move; }

  /// Moves the counts into the blocks.
  void settle();
  void clear();

 private:
  static constexpr unsigned kInitialBits = 8, kMaxBits = 19;
  static_assert(sizeof(Block) >= 256 - kFirstHeader, "a key is an address inside its block");

  struct Known {
    uint32_t slot, atoms;
    Block* block;
  };

  uint32_t slot_of(uintptr_t key) const { return static_cast<uint32_t>(key) * 0x9e3779b1U >> shift_; }
  uint32_t probe(uintptr_t key) const;
  Stride* search(uintptr_t key, Block& block, uint32_t atoms);
  bool trace(Stride& stride, Block* block, uint32_t atoms);
  void resize(unsigned bits);

  std::vector<Stride> slots_;
  std::vector<Known> known_;
  std::vector<Stride::Move> moves_;
  unsigned shift_ = 0;
};

}  // namespace sightline
