#pragma once

#include "core/symbols/address_spaces.h"

namespace sightline {

/// The code around an address: a stretch of one function in one mapping, within one aligned grain.
struct CodeStretch {
  uint64_t start = 0;
  uint32_t size = 0;
  /// Tells apart the maps that an address can be looked up in. Never zero.
  uint32_t view = 0;
  uint64_t to_offset = 0;  ///< added to an address, gives its offset as the mapping has it
  ImageId image = 0;
  FunctionId function = 0;
  /// The user's own. Zero in a new stretch.
  uint32_t profile_row = 0, run = 0;
};

/// Finding a function takes a chain of a dozen loads, each waiting for the last. This takes one.
class CodeCache {
 public:
  static constexpr unsigned kGrainBits = 7;
  static constexpr uint32_t kGrain = 1U << kGrainBits;

  /// It may be another's: see `holds`.
  CodeStretch& slot_of(uint64_t address, uint32_t view) {
    return slots_[(static_cast<uint32_t>(address >> kGrainBits) + view * kViewStride) * 0x9e3779b1U >>
                  (32 - kBits)];
  }

  static bool holds(const CodeStretch& stretch, uint64_t address, uint32_t view) {
    return address - stretch.start < stretch.size && stretch.view == view;
  }

  static CodeStretch look_up(Images& images, const Mapping& mapping, uint64_t address, uint32_t view) {
    CodeStretch stretch{.view = view,
                        .to_offset = mapping.offset - mapping.start,
                        .image = mapping.image,
                        .function = mapping.image};
    uint64_t before = std::min(address - mapping.start, address % kGrain);
    uint64_t after = std::min(mapping.size - (address - mapping.start), kGrain - address % kGrain);
    if (const Image* image = images.find(mapping.image); image != nullptr && !image->functions.empty()) {
      const uint64_t offset = address + stretch.to_offset + image->bias;
      const uint32_t index = image->functions.index_at(offset);
      stretch.function = image->first_function + image->functions[index].function;
      before = std::min(before, offset - image->functions[index].offset);
      after = std::min(after, image->functions.end_of(index) - offset);
    }
    stretch.start = address - before;
    stretch.size = static_cast<uint32_t>(before + after);
    return stretch;
  }

 private:
  static constexpr unsigned kBits = 12;
  static constexpr uint32_t kViewStride = 0x10001;

  std::vector<CodeStretch> slots_ = std::vector<CodeStretch>(size_t{1} << kBits);
};

}  // namespace sightline
