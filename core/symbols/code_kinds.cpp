// Divides the code of a binary for 32-bit Arm into ranges of Arm code, Thumb code and data, by its symbols.
// The procedure linkage table (PLT) has the stubs through which the binary calls shared libraries.

#include "core/symbols/code_kinds.h"

#include <algorithm>
#include <limits>

#include "core/symbols/code_symbols.h"
#include "core/symbols/plt.h"

namespace sightline {
namespace {

/// The link-time address at which a kind of code begins.
struct Start {
  uint64_t address;
  CodeKind kind;
};

/// Returns kUnknown for any other symbol. The name of a mapping symbol can have a suffix, as in `$t.12`.
CodeKind kind_of_mapping_symbol(const ElfSymbol& symbol) {
  const std::string_view name = symbol.name.substr(0, symbol.name.find('.'));
  if (name == "$a") return CodeKind::kArm;
  if (name == "$t") return CodeKind::kThumb;
  if (name == "$d") return CodeKind::kData;
  return CodeKind::kUnknown;
}

std::vector<Start> starts_from_mapping_symbols(const std::vector<ElfSymbol>& symbols) {
  std::vector<Start> starts;
  for (const ElfSymbol& symbol : symbols) {
    const CodeKind kind = kind_of_mapping_symbol(symbol);
    if (kind != CodeKind::kUnknown) starts.push_back({symbol.address, kind});
  }
  return starts;
}

std::vector<Start> starts_from_functions(std::vector<ElfSymbol> symbols) {
  std::erase_if(symbols, [](const ElfSymbol& symbol) { return !symbol.is_function(); });
  std::ranges::stable_sort(symbols, {}, &ElfSymbol::address);
  std::vector<Start> starts;
  uint64_t covered_until = 0;
  for (size_t index = 0; index < symbols.size(); ++index) {
    const ElfSymbol& function = symbols[index];
    starts.push_back({function.address, function.is_thumb ? CodeKind::kThumb : CodeKind::kArm});
    covered_until = std::max(covered_until, function.address + function.size);
    // A function without a size reaches up to the next one. After any other, unknown code can follow.
    const bool is_before_gap = index + 1 == symbols.size() || symbols[index + 1].address > covered_until;
    if (is_before_gap && covered_until > function.address) {
      starts.push_back({covered_until, CodeKind::kUnknown});
    }
  }
  return starts;
}

/// A stub is Arm code, but can begin with the two Thumb instructions `bx pc; nop`.
void add_plt_stubs(const Elf& binary, std::vector<Start>& starts) {
  constexpr uint64_t kThumbPrefixBytes = 4;
  for (const PltStub& stub : find_plt_stubs(binary)) {
    if (stub.has_prefix) starts.push_back({stub.address, CodeKind::kThumb});
    starts.push_back({stub.address + (stub.has_prefix ? kThumbPrefixBytes : 0), CodeKind::kArm});
  }
}

}  // namespace

CodeKinds find_code_kinds(const Elf& binary, const Elf* debug) {
  const std::vector<ElfSymbol> symbols = read_symbols_in_code(binary, debug);
  std::vector<Start> starts = starts_from_mapping_symbols(symbols);
  CodeKinds kinds{.has_mapping_symbols = !starts.empty()};
  if (!kinds.has_mapping_symbols) {
    starts = starts_from_functions(symbols);
    add_plt_stubs(binary, starts);
  }

  // The ends of the sections come first, so that a start at the same offset holds.
  const auto add_bound = [&](uint64_t offset, CodeKind kind) {
    if (offset <= std::numeric_limits<uint32_t>::max()) {
      kinds.bounds.push_back({static_cast<uint32_t>(offset), kind});
    }
  };
  for (const ElfSection& section : binary.sections()) {
    if (section.executable) add_bound(section.offset + section.size, CodeKind::kUnknown);
  }
  for (const auto& [address, kind] : starts) {
    if (const auto offset = binary.offset_of(address)) add_bound(*offset, kind);
  }
  std::ranges::stable_sort(kinds.bounds, {}, &CodeKindBound::offset);
  return kinds;
}

}  // namespace sightline
