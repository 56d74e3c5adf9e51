// A cache from a sampled address to its binary and function. Finding a function the general way takes a chain
// of a dozen loads, each of which waits for the last. A hit in this direct-mapped cache takes one load. The
// decoders of SPE and of ordinary samples look up every address here. An image is a mapped binary, and a view
// is the set of mappings that a thread has during some interval. The caller gives each view a number, because
// one address can mean different code in different views.

#pragma once

#include "core/symbols/address_spaces.h"

namespace sightline {

/// Addresses that lie in one function, in one mapping, and in one aligned chunk of `kChunkBytes`.
struct CodeRange {
  static constexpr unsigned kChunkBits = 7;
  static constexpr uint32_t kChunkBytes = 1U << kChunkBits;

  uint64_t start = 0;
  uint32_t size = 0;
  /// Identifies the set of mappings in which the addresses were looked up. It is zero only in an empty slot.
  uint32_t view_number = 0;
  /// The mapping's `pgoff` minus its start. An address plus this plus the image's `bias` is the file offset.
  /// The bias is zero for most images, but not for the kernel or for a library inside an APK.
  uint64_t address_to_offset = 0;
  ImageId image = 0;
  FunctionId function = 0;
  /// The SPE decoder stores here where the range's samples are counted: the number of the function's row in
  /// SampleProfile (the sums by function), and the number of the chunk's counters in SiteCounter (the counts
  /// by instruction). Zero means not yet known.
  uint32_t profile_row = 0, counter_chunk = 0;

  bool contains(uint64_t address, uint32_t view) const {
    return address - start < size && view_number == view;
  }

  /// Returns the largest range around `address`, which lies in `mapping`.
  static CodeRange look_up(Images& images, const Mapping& mapping, uint64_t address, uint32_t view_number) {
    // A binary without symbols counts as one function, whose ID is that of the image.
    CodeRange range{.view_number = view_number,
                    .address_to_offset = mapping.offset - mapping.start,
                    .image = mapping.image,
                    .function = mapping.image};
    const uint64_t into_mapping = address - mapping.start;
    const uint64_t into_chunk = address % kChunkBytes;
    uint64_t bytes_before = std::min(into_mapping, into_chunk);
    uint64_t bytes_after = std::min(mapping.size - into_mapping, kChunkBytes - into_chunk);

    const Image* image = images.find(mapping.image);
    if (image != nullptr && !image->functions.empty()) {
      const uint64_t offset = address + range.address_to_offset + image->bias;
      const uint32_t index = image->functions.index_at(offset);
      range.function = image->first_function + image->functions[index].function;
      bytes_before = std::min(bytes_before, offset - image->functions[index].offset);
      bytes_after = std::min(bytes_after, image->functions.end_of(index) - offset);
    }
    range.start = address - bytes_before;
    range.size = static_cast<uint32_t>(bytes_before + bytes_after);
    return range;
  }
};

class CodeCache {
 public:
  /// Returns the slot for an address. If the slot's range does not contain the address, the caller must
  /// overwrite the slot with the result of `CodeRange::look_up`.
  CodeRange& slot(uint64_t address, uint32_t view_number) {
    // The spacing gives the same address different keys in different views. The multiplier is 2^32 divided by
    // the golden ratio, which spreads similar keys over the high bits of the product.
    constexpr uint32_t kViewSpacing = 0x10001, kHashMultiplier = 0x9e3779b1;
    const uint32_t key = static_cast<uint32_t>(address >> CodeRange::kChunkBits) + view_number * kViewSpacing;
    return slots_[key * kHashMultiplier >> (32 - kSizeBits)];
  }

 private:
  static constexpr unsigned kSizeBits = 12;

  std::vector<CodeRange> slots_ = std::vector<CodeRange>(size_t{1} << kSizeBits);
};

}  // namespace sightline
