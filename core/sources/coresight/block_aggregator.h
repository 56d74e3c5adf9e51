// Adds up two things about one CPU's CoreSight trace: where indirect branches go, and how many cycles each
// block costs. A block is a sequence of instructions that ends in a branch, and a run is one execution of a
// block. Flow, which receives the decoded path, reports the runs and the Cycle Count packets in the order of
// the trace. The results go into two aggregates (tables whose rows with equal keys add up), `targets` and
// `blocks`. An image is a mapped binary or anonymous memory, and a block's region is the mapped part of the
// image.

#pragma once

#include <algorithm>
#include <utility>

#include "core/aggregates/aggregates.h"
#include "core/sources/coresight/block_graph.h"

namespace sightline {

class BlockAggregator {
 public:
  explicit BlockAggregator(Aggregates& aggregates) : aggregates_(aggregates) {}

  /// Returns a row that identifies the block by its image and file offset, with all counts zero.
  static BlockRow empty_row(const Block& block) {
    return {block.region->image_id, block.size, block.instructions, block.exit,
            block.region->file_offset + block.offset};
  }

  /// Notes that the block's branch was taken. The target of an indirect jump or call is then awaited. Returns
  /// are left out, because they go where the calls came from.
  void on_branch_taken(const Block& block) {
    if (!aggregates_.targets.enabled) return;
    if (block.exit == BlockExit::kIndirectJump || block.exit == BlockExit::kIndirectCall)
      pending_branch_ = &block;
  }

  bool awaits_target() const { return pending_branch_ != nullptr; }
  void forget_branch() { pending_branch_ = nullptr; }

  /// Counts that the awaited branch has led to `offset` in the file of `image`. `awaits_target()` must be
  /// true.
  void add_target(ImageId image, uint64_t offset) {
    const BlockRow source = empty_row(*pending_branch_);
    const uint64_t last_instruction =
        source.offset + BlockGraph::bytes_in(*pending_branch_, std::max(source.instructions, 1U) - 1);
    pending_branch_ = nullptr;
    aggregates_.targets.add({source.image, image, last_instruction, offset, /*count=*/1});
  }

  /// Notes that the block is about to run, so that the next cycle count covers it. `is_selected` says whether
  /// the run passes the user's filters.
  void add_run(const Block& block, bool is_selected) {
    if (untimed_runs_.size() == kMaxUntimedRuns) discard_next_count();
    untimed_runs_.push_back({&block, is_selected});
  }

  /// Divides a cycle count among the runs since the previous count. `threshold` is the lowest count that the
  /// hardware reports, or 0 if there is no such limit.
  void add_cycles(uint32_t count, uint32_t threshold) {
    if (has_seen_all_runs_ && !untimed_runs_.empty() && threshold <= kMaxThreshold) {
      divide_cycles(count, threshold);
    }
    untimed_runs_.clear();
    has_seen_all_runs_ = true;
  }

  /// Makes `add_cycles` ignore the next count, because that count also covers code that is not known.
  void discard_next_count() {
    untimed_runs_.clear();
    has_seen_all_runs_ = false;
  }

 private:
  struct Run {
    const Block* block;
    bool is_selected;
  };

  /// This bounds the memory of `untimed_runs_` in trace whose cycle counts stop coming.
  static constexpr size_t kMaxUntimedRuns = 1U << 16;
  /// With a higher threshold, a count covers too many blocks to say what any of them cost.
  static constexpr uint32_t kMaxThreshold = 16;

  /// The hardware reports a count after the first block by whose end `threshold` cycles have passed. So all
  /// runs but the last took less than the threshold together. Within that limit, the runs share the count in
  /// proportion to their instructions.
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
