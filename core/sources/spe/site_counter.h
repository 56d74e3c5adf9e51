// Counts SPE samples by site, that is, by instruction of a binary. Searching a hash table for each sample
// would take longer than decoding the sample. So each small chunk of code has a plain array of counters, and
// the caller, RecordAnalyzer, caches the chunk's number. An image is a mapped binary, and an Aggregate is a
// hash table of rows.

#pragma once

#include "core/aggregates/code_rows.h"

namespace sightline {

class SiteCounter {
 public:
  static constexpr uint32_t kChunkBytes = 128, kInstructionBytes = 4;

  /// Returns the number, which is never zero, of the chunk that begins at `offset` in the image's file.
  [[gnu::noinline]] uint32_t chunk_number(ImageId image, uint64_t offset) {
    Chunk& chunk = chunks_.row_of({image, offset}, [&] { return Chunk{image, 0, offset}; });
    if (chunk.number == 0) {
      counters_.emplace_back();
      chunk.number = static_cast<uint32_t>(counters_.size());
    }
    return chunk.number;
  }

  void count(uint32_t chunk_number, uint32_t offset_in_chunk) {
    ++counters_[chunk_number - 1][offset_in_chunk / kInstructionBytes];
  }

  /// Adds a row for each instruction that has samples.
  void add_to(Aggregate<SiteCountRow>& aggregate) const {
    for (const Chunk& chunk : chunks_.rows()) {
      uint64_t offset = chunk.offset;
      for (const uint32_t count : counters_[chunk.number - 1]) {
        if (count != 0) aggregate.add({chunk.image, offset, static_cast<double>(count)});
        offset += kInstructionBytes;
      }
    }
  }

 private:
  struct Chunk {
    ImageId image;
    /// One more than the chunk's index in `counters_`.
    uint32_t number;
    uint64_t offset;

    AggregateKey key() const { return {image, offset}; }
  };

  Aggregate<Chunk> chunks_;
  std::vector<std::array<uint32_t, kChunkBytes / kInstructionBytes>> counters_;
};

}  // namespace sightline
