#include "core/symbols/data_symbols.h"

#include "core/symbols/code_symbols.h"

namespace sightline {

DataSymbols::DataSymbols(const Elf& binary, const Elf* debug) {
  std::vector<ElfSymbol> symbols;
  for (const Elf* elf : {&binary, debug}) {
    if (elf == nullptr) continue;
    for (const ElfSection& table : elf->sections()) {
      if (table.type != elf::kSymtab && table.type != elf::kDynsym) continue;
      std::ranges::copy_if(elf->symbols(table), std::back_inserter(symbols), [](const ElfSymbol& symbol) {
        return symbol.type == elf::kObject && symbol.size != 0 && symbol.section != 0 && !symbol.name.empty();
      });
    }
  }
  // Of aliases, the largest wins, then a global one, then the shortest name.
  std::ranges::sort(symbols, {}, [](const ElfSymbol& symbol) {
    return std::tuple(symbol.address, ~symbol.size, symbol.binding != elf::kGlobal, symbol.name.size(),
                      symbol.name);
  });
  for (const ElfSymbol& symbol : symbols) {
    if (!objects_.empty() && symbol.address - objects_.back().address < objects_.back().size) continue;
    objects_.push_back({symbol.address, symbol.size});
    names_.emplace_back(symbol.name);
  }
}

std::string DataSymbols::name(uint32_t object) const { return demangle(names_.at(object)); }

std::vector<LoadSegment> load_segments(const Elf& elf) {
  std::vector<LoadSegment> segments;
  for (const ElfSegment& segment : elf.segments()) {
    if (segment.type == elf::kSegmentLoad)
      segments.push_back({segment.offset, segment.address, segment.memory_size, segment.executable});
  }
  return segments;
}

}  // namespace sightline
