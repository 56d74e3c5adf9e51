#pragma once

#include <array>
#include <deque>

#include "core/base/flat_map.h"
#include "core/sources/coresight/etm_output.h"
#include "core/sources/coresight/strides.h"
#include "core/symbols/address_spaces.h"

namespace sightline {

/// The code behind one extent of an image. Every process that maps it shares its blocks and their counters.
struct Region {
  static constexpr unsigned kPageBits = 10;
  using Page = std::array<Block*, (1U << kPageBits) / 4>;

  ImageId id = kUnknownImage;
  const Image* image = nullptr;
  uint64_t file_offset = 0;
  uint32_t size = 0;  ///< how much of the mapping the file has bytes for
  std::vector<std::unique_ptr<Page>> pages;
  FlatMap<Block*> by_range;
  Block missing;
};

/// Each basic block is decoded once and counts how often each of its edges is taken.
class BlockGraph {
 public:
  BlockGraph(Images& images, bool waits_are_branches)
      : images_(images), waits_are_branches_(waits_are_branches) {}

  Region& region(const Mapping& mapping) {
    images_.find(mapping.image);  // notes that this piece depends on the image
    Region* region = mapping.extent < regions_.size() ? regions_[mapping.extent].get() : nullptr;
    return region != nullptr && region->image != nullptr ? *region : open_region(mapping);
  }

  /// The AArch64 block that starts at `offset`, or the region's `missing` one.
  Block& block_at(Region& region, uint64_t offset) {
    if (offset >= region.size) return region.missing;
    const auto& page = region.pages[static_cast<size_t>(offset >> Region::kPageBits)];
    Block* block = page ? (*page)[bits(offset, Region::kPageBits - 1, 2)] : nullptr;
    return block != nullptr ? *block : decode(region, static_cast<uint32_t>(offset));
  }

  /// The node for a range that was found some other way. `describe` is called once, for its last instruction.
  template <class Describe>
  Block& range(Region& region, uint32_t offset, uint32_t size, uint32_t instructions, bool ends_in_atom,
               Describe describe) {
    Block*& block = region.by_range[pair_key(offset, size | (ends_in_atom ? 1 : 0))];
    if (block == nullptr)
      block = &add(region, offset, size, instructions, ends_in_atom ? describe() : Ending{});
    return *block;
  }

  struct Ending {
    Exit exit = Exit::kNone;
    int32_t jump = 0;
  };

  /// Makes the edge one that the walker can step along, if it stays within the region's code.
  void link(Block& block, bool taken);

  /// Copies the bytes that the region has at `offset`, and returns how many there were.
  size_t read(const Region& region, uint64_t offset, std::span<uint8_t> out);

  static Target target_at(const Region& region, uint64_t offset);

  /// Calls `visit(bound, bytes before, instructions before, instructions)` for each function in the block.
  template <class Visit>
  static void for_each_function(const Block& block, Visit visit) {
    const FunctionBounds& functions = block.region->image->functions;
    const uint64_t start = block.region->file_offset + block.offset;
    const auto instructions_in = [&](uint64_t bytes) {
      return static_cast<uint32_t>(bytes * block.instructions / block.size);
    };
    uint64_t done = 0;
    for (uint32_t index = functions.index_at(start); done < block.size; ++index) {
      const uint64_t until = std::min<uint64_t>(functions.end_of(index) - start, block.size);
      visit(functions[index], done, instructions_in(done), instructions_in(until) - instructions_in(done));
      done = until;
    }
  }

  /// Zeroes the counters, and forgets the blocks if they have outgrown their budget.
  void begin_piece();
  /// Instructions by function since `begin_piece`.
  std::vector<FunctionCount> profile();
  const std::deque<Block>& blocks() {
    strides_.settle();
    return blocks_;
  }

  Strides& strides() { return strides_; }

 private:
  Region& open_region(const Mapping& mapping);
  Block& decode(Region& region, uint32_t offset);
  Block& add(Region& region, uint32_t offset, uint32_t size, uint32_t instructions, Ending ending);

  Images& images_;
  bool waits_are_branches_;
  std::vector<std::unique_ptr<Region>> regions_;
  std::deque<Block> blocks_;
  Strides strides_;
};

}  // namespace sightline
