#pragma once

#include <utility>

#include "core/aggregates/aggregates.h"
#include "core/sources/coresight/block_graph.h"

namespace sightline {

/// What the block graph's counters do not tell: where one CPU's indirect branches go, and what its blocks
/// cost.
class BlockAggregator {
 public:
  explicit BlockAggregator(Aggregates& aggregates) : aggregates_(aggregates) {}

  static BlockRow row_of(const Block& block) {
    return {block.region->id, block.size, block.instructions, block.exit,
            block.region->file_offset + block.offset};
  }

  /// The block has run and taken its branch. Returns are left out: they go where the calls came from.
  void branched(const Block& block) {
    if (aggregates_.targets.enabled &&
        (block.exit == Exit::kIndirectJump || block.exit == Exit::kIndirectCall))
      branch_ = &block;
  }

  bool awaits_target() const { return branch_ != nullptr; }
  void lose_target() { branch_ = nullptr; }

  void reach_target(ImageId image, uint64_t offset) {
    const BlockRow from = row_of(*std::exchange(branch_, nullptr));
    aggregates_.targets.add(
        {from.image, image, from.offset + from.size - from.size / from.instructions, offset, 1});
  }

  void run(const Block& block, bool counts) {
    if (since_count_.size() == kLongestStretch) lose_cycles();
    since_count_.emplace_back(&block, counts);
  }

  /// A count is reported after the first block by whose end `threshold` cycles have passed. The blocks before
  /// that one therefore took less than the threshold together. Within that bound, the blocks share the count
  /// by their instructions.
  void cycles(uint32_t count, uint32_t threshold) {
    if (is_whole_ && !since_count_.empty() && threshold <= kCoarsestThreshold) share(count, threshold);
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
  /// Above this a count covers too many blocks to say what any of them cost.
  static constexpr uint32_t kCoarsestThreshold = 16;

  void share(uint32_t count, uint32_t threshold) {
    double instructions = 0;
    for (const auto& [block, counts] : since_count_) instructions += block->instructions;
    const double earlier_instructions = instructions - since_count_.back().first->instructions;
    double earlier_cycles = count * (earlier_instructions / instructions);
    if (threshold != 0) earlier_cycles = std::min(earlier_cycles, threshold - 1.0);
    for (size_t n = 0; n < since_count_.size(); ++n) {
      const auto& [block, counts] = since_count_[n];
      if (!counts) continue;
      BlockRow row = row_of(*block);
      const bool is_last = n + 1 == since_count_.size();
      row.cycles =
          is_last ? count - earlier_cycles : earlier_cycles * (block->instructions / earlier_instructions);
      row.timed_runs = 1;
      aggregates_.blocks.add(row);
    }
  }

  Aggregates& aggregates_;
  const Block* branch_ = nullptr;
  std::vector<std::pair<const Block*, bool>> since_count_;
  bool is_whole_ = false;
};

}  // namespace sightline
