// Lists the address ranges that one traced CPU runs, for queries that want the path itself. It joins the
// blocks (runs of instructions up to a branch) that follow each other in memory. Several CPUs share one
// output, so it holds the ranges back until the running thread leaves the CPU.

#pragma once

#include "core/sources/coresight/block_graph.h"

namespace sightline {

class RangeBuilder {
 public:
  /// With `names_ranges`, a range also ends where its function does, and carries its function and offset.
  explicit RangeBuilder(bool names_ranges) : names_ranges_(names_ranges) {}

  /// The block, which must not be empty, runs at `address`.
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
      add_part(block.region->id, /*bytes_before=*/0, block.instructions);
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
