// Lists the address ranges that one traced CPU runs, for users who want the path itself. Flow, which receives
// the decoded CoreSight path, adds each block (a sequence of instructions up to a branch) that runs. Blocks
// that follow each other both in time and in memory join into one range. Several CPUs share one output, so
// the ranges are kept here until the running thread's uninterrupted run ends and Flow calls `move_into`. An
// image is a mapped binary, and a block's region is the mapped part of its image.

#pragma once

#include "core/sources/coresight/block_graph.h"

namespace sightline {

class RangeBuilder {
 public:
  /// With `names_ranges`, a range also ends where its function does, and has the function's ID, its own file
  /// offset and its number of instructions.
  explicit RangeBuilder(bool names_ranges) : names_ranges_(names_ranges) {}

  /// Notes that the block, which must not be empty, runs at `address`.
  void add(const Block& block, uint64_t address) {
    if (names_ranges_) {
      add_named(block, address);
    } else if (!continues_at(address)) {
      ranges_.push_back({.start = address});
    }
    ranges_.back().end = address + block.size;
  }

  void move_into(std::vector<AddressRange>& output) {
    output.insert(output.end(), ranges_.begin(), ranges_.end());
    ranges_.clear();
  }

 private:
  bool continues_at(uint64_t address) const { return !ranges_.empty() && ranges_.back().end == address; }

  /// Adds the part of the block that lies in each function. The caller sets the end of the last range.
  void add_named(const Block& block, uint64_t address) {
    const auto add_part = [&](FunctionId function, uint64_t bytes_before, uint32_t instructions) {
      const uint64_t start = address + bytes_before;
      // The block's previous part ends here.
      if (bytes_before != 0) ranges_.back().end = start;
      if (!continues_at(start) || ranges_.back().function != function) {
        const uint64_t offset = block.region->file_offset + block.offset + bytes_before;
        ranges_.push_back({.start = start, .offset = offset, .function = function});
      }
      ranges_.back().instructions += instructions;
    };

    const Image& image = *block.region->image;
    if (image.functions.empty()) {
      // A binary without symbols counts as one function, which has the binary's own ID.
      add_part(block.region->image_id, /*bytes_before=*/0, block.instructions);
      return;
    }
    BlockGraph::for_each_function(block, [&](const BlockGraph::FunctionPart& part) {
      add_part(image.first_function + part.bound.function, part.bytes_before, part.instructions);
    });
  }

  bool names_ranges_;
  std::vector<AddressRange> ranges_;
};

}  // namespace sightline
