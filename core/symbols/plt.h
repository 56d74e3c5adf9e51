// Finds the stubs of a binary's procedure linkage table (PLT), through which it calls functions in shared
// libraries. The stubs have no symbols of their own, and knowing their targets lets them be shown as
// `name@plt`.

#pragma once

#include "core/symbols/elf_file.h"

namespace sightline {

/// A stub, with the half-open range of its link-time addresses.
struct PltStub {
  uint64_t address;
  uint64_t end;
  /// The name of the function that the stub calls. It is empty for a local indirect function (STT_GNU_IFUNC).
  std::string_view target;
  /// For a local indirect function, the address of its resolver, the function that picks an implementation at
  /// load time.
  uint64_t resolver;
  /// Whether the first four bytes are a landing pad (BTI, ENDBR64) or a switch from Thumb to Arm.
  bool has_prefix = false;
};

/// This knows the stubs of AArch64, 32-bit Arm and x86-64. Files are fetched in parts, and this throws
/// NeedBytes if a part of the file has not been fetched yet.
std::vector<PltStub> find_plt_stubs(const Elf& elf);

}  // namespace sightline
