#include "core/symbols/kernel_module.h"

#include <algorithm>

namespace sightline {
namespace {

/// The shift and the width, which is zero for a relocation that is no branch.
std::pair<uint8_t, uint8_t> field_of(uint32_t type) {
  constexpr uint32_t kTestBranch = 279, kConditional = 280, kJump = 282, kCall = 283;
  if (type == kJump || type == kCall) return {0, 26};
  return {5, type == kConditional ? 19 : type == kTestBranch ? 14 : 0};
}

}  // namespace

KernelModule::KernelModule(const Elf& elf) {
  for (uint32_t index = 0; index < elf.sections().size(); ++index) {
    const ElfSection& section = elf.sections()[index];
    if (section.executable && !elf.name_of(section).starts_with(".init")) {
      sections.push_back({index, section.type == elf::kNoBits ? 0 : static_cast<double>(section.offset),
                          static_cast<double>(section.size),
                          static_cast<double>(std::max<uint64_t>(section.alignment, 1))});
    }
    if (section.type != elf::kSymtab || !symbols.empty()) continue;
    for (const ElfSymbol& symbol : elf.symbols(section)) {
      symbols.push_back({symbol.section, static_cast<double>(symbol.address),
                         static_cast<double>(symbol.size), symbol.type == elf::kFunction});
      names.emplace_back(symbol.name);
    }
  }
  for (const ElfSection& table : elf.sections()) {
    if (elf.machine() != elf::kMachineAarch64 || table.type != elf::kRela ||
        std::ranges::find(sections, table.info, &Section::index) == sections.end())
      continue;
    for (const ElfRelocation& relocation : elf.relocations(table)) {
      const auto [shift, width] = field_of(relocation.type);
      if (width == 0 || relocation.symbol >= symbols.size()) continue;
      branches.push_back({table.info, relocation.symbol, static_cast<double>(relocation.address),
                          static_cast<double>(static_cast<int64_t>(relocation.addend)), shift, width});
    }
  }
}

}  // namespace sightline
