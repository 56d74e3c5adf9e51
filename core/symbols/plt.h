#pragma once

#include "core/symbols/elf.h"

namespace sightline {

struct PltStub {
  uint64_t address, end;
  std::string_view target;  ///< empty for a stub of a local indirect function
  uint64_t resolver;        ///< that function's address
};

/// Finds the stubs by their instructions, because their size varies with the linker, BTI and PAC.
std::vector<PltStub> find_plt_stubs(const Elf& elf);

}  // namespace sightline
