// Extracts the code sections, the symbols and the branch relocations of a kernel module (a .ko file), so that
// the TypeScript side can link the module as the kernel's loader does: give its sections addresses, and fill
// in the targets of its branches. Other relocations are left out, because decoding trace needs to know only
// where branches go. Offsets and sizes become doubles, so that they arrive in TypeScript as ordinary numbers.

#include "core/symbols/kernel_module.h"

#include <algorithm>
#include <optional>

namespace sightline {
namespace {

/// The bits of an opcode that hold a branch's distance: `width` bits, starting at bit `shift`.
struct ImmediateField {
  uint8_t shift;
  uint8_t width;
};

/// Returns nothing for a relocation that is not a branch's.
std::optional<ImmediateField> branch_field(uint32_t relocation_type) {
  switch (relocation_type) {
    case R_AARCH64_JUMP26:
    case R_AARCH64_CALL26:
      return ImmediateField{.shift = 0, .width = 26};
    case R_AARCH64_CONDBR19:
      return ImmediateField{.shift = 5, .width = 19};
    case R_AARCH64_TSTBR14:
      return ImmediateField{.shift = 5, .width = 14};
    default:
      return std::nullopt;
  }
}

}  // namespace

KernelModule::KernelModule(const Elf& elf) {
  for (uint32_t index = 0; index < elf.sections().size(); ++index) {
    const ElfSection& section = elf.sections()[index];
    // The kernel frees the .init sections once the module has been initialized.
    if (section.executable && !elf.name_of(section).starts_with(".init")) add_section(section, index);
    if (section.type == SHT_SYMTAB && symbols.empty()) add_symbols(elf, section);
  }
  if (elf.machine() != EM_AARCH64) return;
  for (const ElfSection& table : elf.sections()) {
    if (table.type != SHT_RELA) continue;
    // A relocation table's `sh_info` is the index of the section that it patches.
    const bool applies_to_code = std::ranges::find(sections, table.info, &Section::index) != sections.end();
    if (applies_to_code) add_branches(elf, table);
  }
}

/// A section without bytes in the file, such as the PLT that the loader fills, gets the offset zero. In ELF,
/// an alignment of 0 means the same as 1.
void KernelModule::add_section(const ElfSection& section, uint32_t index) {
  sections.push_back({.index = index,
                      .offset = section.type == SHT_NOBITS ? 0 : static_cast<double>(section.offset),
                      .size = static_cast<double>(section.size),
                      .alignment = static_cast<double>(std::max<uint64_t>(section.alignment, 1))});
}

void KernelModule::add_symbols(const Elf& elf, const ElfSection& table) {
  for (const ElfSymbol& symbol : elf.symbols(table)) {
    symbols.push_back({.section = symbol.section,
                       .value = static_cast<double>(symbol.address),
                       .size = static_cast<double>(symbol.size),
                       .is_function = symbol.type == STT_FUNC});
    names.emplace_back(symbol.name);
  }
}

void KernelModule::add_branches(const Elf& elf, const ElfSection& table) {
  for (const ElfRelocation& relocation : elf.relocations(table)) {
    const auto field = branch_field(relocation.type);
    if (!field || relocation.symbol >= symbols.size()) continue;
    branches.push_back({.section = table.info,
                        .symbol = relocation.symbol,
                        .offset = static_cast<double>(relocation.address),
                        .addend = static_cast<double>(static_cast<int64_t>(relocation.addend)),
                        .shift = field->shift,
                        .width = field->width});
  }
}

}  // namespace sightline
