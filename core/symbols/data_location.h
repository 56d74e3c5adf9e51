// Finds the image (a mapped binary or an anonymous region) and the variable that the data address of a sample
// belongs to. The SPE decoder uses this to count and filter loads and stores by variable.

#pragma once

#include "core/symbols/address_spaces.h"

namespace sightline {

/// What a data address belongs to.
struct DataLocation {
  static constexpr uint32_t kNoObject = ~uint32_t{0};
  /// The value of `object` for memory that no MMAP record describes and that was reached through the stack
  /// pointer.
  static constexpr uint32_t kStack = kNoObject - 1;
  static constexpr uint64_t kNoAddress = ~uint64_t{0};

  ImageId image = kUnknownImage;
  /// The index of the variable in `Image::objects`.
  uint32_t object = kNoObject;
  /// The link-time address, if the data lies in one of a binary's ELF segments.
  uint64_t link_address = kNoAddress;
};

/// `code` has a thread's executable mappings, and `data` its other mappings, which most captures do not
/// record. A binary's variables are found without those, from the address at which its code was loaded.
DataLocation locate_data(const ThreadView& code, const ThreadView& data, Images& images, uint64_t address);

}  // namespace sightline
