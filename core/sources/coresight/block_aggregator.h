// Adds up two things about one CPU's CoreSight trace: where indirect branches go, and how many cycles each
// block costs. A block is a run of instructions that ends in a branch, and its own counters tell only how
// often it ran. Flow, which receives the decoded path, reports the blocks and the cycle counts in the order
// of the trace. The results go into aggregates, the tables of sums that a query asks for. An image is a
// mapped binary or an anonymous region.

#pragma once

#include <utility>

#include "core/aggregates/aggregates.h"
#include "core/sources/coresight/block_graph.h"

namespace sightline {

class BlockAggregator {
 public:
  explicit BlockAggregator(Aggregates& aggregates) : aggregates_(aggregates) {}

  /// Returns a row that identifies the block, with all its counts zero.
  static BlockRow empty_row(const Block& block) {
    return {block.region->id, block.size, block.instructions, block.exit,
            block.region->file_offset + block.offset};
  }

  /// The block has run and taken its branch. Returns are left out: they go where the calls came from.
  void take_branch(const Block& block) {
    if (!aggregates_.targets.enabled) return;
    if (block.exit == BlockExit::kIndirectJump || block.exit == BlockExit::kIndirectCall)
      pending_branch_ = &block;
  }

  bool awaits_target() const { return pending_branch_ != nullptr; }
  void forget_branch() { pending_branch_ = nullptr; }

  /// The pending indirect branch has led to `offset` in the file of `image`.
  void add_target(ImageId image, uint64_t offset) {
    const BlockRow source = empty_row(*pending_branch_);
    pending_branch_ = nullptr;
    // The last instruction is taken to have the block's average size, which is exact except in Thumb code.
    const uint64_t last_instruction = source.offset + source.size - source.size / source.instructions;
    aggregates_.targets.add({source.image, image, last_instruction, offset, /*count=*/1});
  }

  /// The block is about to run, so the next cycle count covers it.
  void add_run(const Block& block, bool is_selected) {
    if (untimed_runs_.size() == kMaxUntimedRuns) discard_next_count();
    untimed_runs_.push_back({&block, is_selected});
  }

  /// Divides a cycle count among the blocks that have run since the previous one.
  void add_cycles(uint32_t count, uint32_t threshold) {
    if (has_seen_all_runs_ && !untimed_runs_.empty() && threshold <= kMaxThreshold) {
      divide_cycles(count, threshold);
    }
    untimed_runs_.clear();
    has_seen_all_runs_ = true;
  }

  /// The next cycle count also covers something that the trace does not show, so it must not be used.
  void discard_next_count() {
    untimed_runs_.clear();
    has_seen_all_runs_ = false;
  }

 private:
  struct Run {
    const Block* block;
    /// Whether the run is within the query's selection.
    bool is_selected;
  };

  static constexpr size_t kMaxUntimedRuns = 1U << 16;
  /// With a higher threshold, a count covers too many blocks to say what any of them cost.
  static constexpr uint32_t kMaxThreshold = 16;

  /// The trace unit reports a count after the first block by whose end `threshold` cycles have passed. The
  /// blocks before that one therefore took less than the threshold together. Within that bound, the blocks
  /// share the count in proportion to their instructions.
  void divide_cycles(uint32_t count, uint32_t threshold) {
    double instructions = 0;
    for (const Run& run : untimed_runs_) instructions += run.block->instructions;
    const Run& last = untimed_runs_.back();
    const double earlier_instructions = instructions - last.block->instructions;
    double earlier_cycles = count * (earlier_instructions / instructions);
    if (threshold != 0) earlier_cycles = std::min(earlier_cycles, threshold - 1.0);

    for (const Run& run : untimed_runs_) {
      if (!run.is_selected) continue;
      BlockRow row = empty_row(*run.block);
      row.cycles = &run == &last ? count - earlier_cycles
                                 : earlier_cycles * (run.block->instructions / earlier_instructions);
      row.timed_runs = 1;
      aggregates_.blocks.add(row);
    }
  }

  Aggregates& aggregates_;
  /// The block whose indirect branch has been taken to a target that the trace has not given yet.
  const Block* pending_branch_ = nullptr;
  /// The blocks that have run since the last cycle count.
  std::vector<Run> untimed_runs_;
  /// Whether `untimed_runs_` has everything that the next cycle count covers.
  bool has_seen_all_runs_ = false;
};

}  // namespace sightline
