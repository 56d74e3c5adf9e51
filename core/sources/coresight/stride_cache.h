// A cache that lets the walker, our fast CoreSight decoder, handle a whole atom packet with one look-up and
// one counter. Such a packet has up to 24 atoms, each of which says whether the branch at the end of one
// block of instructions was taken. A stride is the outcome of following all of them from a given block.

#pragma once

#include "core/sources/coresight/block.h"
#include "core/sources/coresight/packet_headers.h"

namespace sightline {

struct Stride {
  /// A call, a return or a jump out of the function, before the packet's last atom.
  struct Move {
    Target target;
    /// The number of instructions from the start of the stride to the move.
    uint32_t instructions = 0;
    Transfer transfer = Transfer::kNone;
  };

  /// Identifies the first block and the packet's header. Zero marks an empty slot of the cache.
  uintptr_t key = 0;
  /// The block that the stride leads to, or null if it ends in an indirect branch.
  Block* next = nullptr;
  /// The runs of the stride that have not yet been added to its blocks' `hits`.
  uint64_t count = 0;
  uint32_t instructions = 0;
  /// The stride's part of the cache's list of moves.
  uint32_t first_move = 0;
  uint8_t move_count = 0;
  /// What the edge of the last atom means for the call stack, and whether it can change the stack.
  Transfer last_transfer = Transfer::kNone;
  bool last_edge_moves_stack = false;
  /// Whether a function ends inside one of the stride's blocks.
  bool spans_functions = false;
};

/// A hash table with linear probing.
class StrideCache {
 public:
  StrideCache() { resize(kMinSizeBits); }

  /// Returns the stride of the packet `header`, whose atoms are as in PacketHeader, from `block`. The pointer
  /// is valid until the next call. It is null if an edge is not linked, or if atoms follow an indirect
  /// branch.
  Stride* find(Block& block, uint8_t header, uint32_t atoms) {
    const uintptr_t key = reinterpret_cast<uintptr_t>(&block) + (header - etm::kAtom.first);
    Stride& stride = slots_[home_slot(key)];
    return stride.key == key ? &stride : find_or_add(key, block, atoms);
  }

  std::span<const Stride::Move> moves(const Stride& stride) const {
    return {moves_.data() + stride.first_move, stride.move_count};
  }

  /// Adds the strides' counts to the `hits` of their blocks, and zeroes them.
  void flush_counts();
  void clear();

 private:
  static constexpr unsigned kMinSizeBits = 8, kMaxSizeBits = 19;
  static_assert(sizeof(Block) > etm::kAtom.last - etm::kAtom.first, "a key is an address inside its block");

  /// Where a stride lies in the table, and what is needed to follow its edges again.
  struct Entry {
    uint32_t slot, atoms;
    Block* block;
  };

  /// Hashes by multiplying with 2^32 divided by the golden ratio.
  uint32_t home_slot(uintptr_t key) const { return static_cast<uint32_t>(key) * 0x9e3779b1U >> hash_shift_; }
  /// Returns the slot that has the key, or the empty one in which it belongs.
  uint32_t probe(uintptr_t key) const;
  Stride* find_or_add(uintptr_t key, Block& block, uint32_t atoms);
  /// Fills in the stride, and returns false if `find` must return null for it.
  bool follow_atoms(Stride& stride, Block* block, uint32_t atoms);
  void resize(unsigned size_bits);

  std::vector<Stride> slots_;
  std::vector<Entry> entries_;
  std::vector<Stride::Move> moves_;
  unsigned hash_shift_ = 0;
};

}  // namespace sightline
