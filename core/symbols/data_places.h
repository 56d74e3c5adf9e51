#pragma once

#include "core/symbols/address_spaces.h"

namespace sightline {

/// What a data address belongs to.
struct DataPlace {
  static constexpr uint32_t kNoObject = ~uint32_t{0};
  /// Memory that no record describes, reached through the stack pointer.
  static constexpr uint32_t kStack = kNoObject - 1;
  static constexpr uint64_t kNoAddress = ~uint64_t{0};

  ImageId image = kUnknownImage;
  uint32_t object = kNoObject;
  /// For a binary's own data, where the linker put it.
  uint64_t link_address = kNoAddress;
};

/// `code` has a thread's executable mappings, and `data` the others, which most captures do not record. A
/// binary's variables are found from where its code was loaded.
DataPlace locate_data(const ThreadView& code, const ThreadView& data, Images& images, uint64_t address);

}  // namespace sightline
