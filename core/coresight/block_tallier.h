#pragma once

#include <utility>

#include "core/analysis/tallies.h"
#include "core/coresight/block_graph.h"

namespace sightline {

/// What the block graph's counters do not tell: where one CPU's indirect branches go, and what its blocks
/// cost.
class BlockTallier {
 public:
  explicit BlockTallier(Tallies& tallies) : tallies_(tallies) {}

  static BlockRow row_of(const Block& block) {
    return {block.region->id, block.size, block.instructions, block.exit,
            block.region->file_offset + block.offset};
  }

  /// The block has run and taken its branch. Returns are left out: they go where the calls came from.
  void branched(const Block& block) {
    if (tallies_.targets.enabled && (block.exit == Exit::kIndirectJump || block.exit == Exit::kIndirectCall))
      branch_ = &block;
  }

  bool awaits_target() const { return branch_ != nullptr; }
  void lose_target() { branch_ = nullptr; }

  void reach_target(ImageId image, uint64_t offset) {
    const BlockRow from = row_of(*std::exchange(branch_, nullptr));
    tallies_.targets.add(
        {from.image, image, from.offset + from.size - from.size / from.instructions, offset, 1});
  }

  void run(const Block& block, bool counts) {
    if (since_count_.size() == kLongestStretch) lose_cycles();
    since_count_.emplace_back(&block, counts);
  }

  /// A cycle count covers several blocks. They share it by their instructions.
  void cycles(uint32_t count) {
    double instructions = 0;
    for (const auto& [block, counts] : since_count_) instructions += block->instructions;
    for (const auto& [block, counts] : since_count_) {
      if (!counts || !is_whole_) continue;
      BlockRow row = row_of(*block);
      row.cycles = count * (block->instructions / instructions);
      row.timed_runs = 1;
      tallies_.blocks.add(row);
    }
    since_count_.clear();
    is_whole_ = true;
  }

  /// The next count also covers something that we have not seen, and so is not used.
  void lose_cycles() {
    since_count_.clear();
    is_whole_ = false;
  }

 private:
  static constexpr size_t kLongestStretch = 1U << 16;

  Tallies& tallies_;
  const Block* branch_ = nullptr;
  std::vector<std::pair<const Block*, bool>> since_count_;
  bool is_whole_ = false;
};

}  // namespace sightline
