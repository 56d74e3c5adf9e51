#include "core/symbols/code_symbols.h"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <tuple>
#include <utility>

#include "core/symbols/plt.h"

namespace sightline {
namespace {

bool names_code(const ElfSymbol& symbol) {
  if (symbol.name.empty()) return false;
  if (symbol.type == elf::kFunction || symbol.type == elf::kIndirectFunction) return true;
  // Assembly often leaves its functions without a type. `$x` and its like only mark the instruction set.
  return symbol.type == elf::kNoType && !symbol.name.starts_with('$') && symbol.visibility != elf::kHidden &&
         symbol.visibility != elf::kInternal;
}

std::vector<CodeSymbol> read_symbol_tables(const Elf& binary, const Elf* debug) {
  std::vector<std::pair<const Elf*, const ElfSection*>> tables;
  for (const uint32_t type : {elf::kSymtab, elf::kDynsym}) {
    for (const Elf* file : {debug, &binary}) {
      if (file == nullptr) continue;
      const auto table = std::ranges::find(file->sections(), type, &ElfSection::type);
      if (table == file->sections().end()) continue;
      file->require_symbols(*table);
      tables.emplace_back(file, &*table);
    }
  }
  std::vector<ElfSymbol> symbols;
  for (const auto& [file, table] : tables) {
    const auto& sections = file->sections();
    for (const ElfSymbol& symbol : file->symbols(*table)) {
      if (symbol.section < sections.size() && sections[symbol.section].executable && names_code(symbol))
        symbols.push_back(symbol);
    }
  }
  drop_aliases(symbols);

  std::vector<CodeSymbol> found;
  uint64_t covered = 0;
  for (size_t at = 0; at < symbols.size(); ++at) {
    const ElfSymbol& symbol = symbols[at];
    uint64_t end = symbol.address + symbol.size;
    if (symbol.size == 0) {
      if (symbol.address < covered) continue;  // a label inside a function
      for (const ElfSection& section : (debug != nullptr ? *debug : binary).sections()) {
        if (section.executable && symbol.address - section.address < section.size)
          end = section.address + section.size;
      }
      if (at + 1 < symbols.size()) end = std::min(end, symbols[at + 1].address);
    }
    covered = std::max(covered, end);
    if (end > symbol.address) found.push_back({symbol.address, end, symbol.name, false});
  }
  return found;
}

/// `.eh_frame_hdr` lists where functions begin, and survives `strip`.
std::vector<uint64_t> read_unwind_index(const Elf& binary) {
  constexpr uint32_t kUsualEncodings = 0x3b031b01;  // version 1; 4-byte pointer, count and table entries
  const auto segment = std::ranges::find(binary.segments(), elf::kSegmentUnwindIndex, &ElfSegment::type);
  if (segment == binary.segments().end() || !binary.has_code()) return {};
  const ByteView index = binary.contents(*segment);
  if (index.size() < 12 || load<uint32_t>(index.data()) != kUsualEncodings) return {};
  std::vector<uint64_t> starts(std::min<size_t>(load<uint32_t>(index.data() + 8), (index.size() - 12) / 8));
  for (size_t at = 0; at < starts.size(); ++at) {
    starts[at] = segment->address + static_cast<uint64_t>(int64_t{load<int32_t>(index.data() + 12 + 8 * at)});
  }
  std::ranges::sort(starts);
  return starts;
}

/// `symbols` is in the order of addresses, and stays so.
void merge_into(std::vector<CodeSymbol>& symbols, std::vector<CodeSymbol> more) {
  std::ranges::stable_sort(more, {}, &CodeSymbol::address);
  const auto added = symbols.insert(symbols.end(), more.begin(), more.end());
  std::ranges::inplace_merge(symbols, added, {}, &CodeSymbol::address);
}

void add_stubs(const std::vector<PltStub>& found, std::vector<CodeSymbol>& symbols) {
  std::vector<CodeSymbol> stubs;
  for (const PltStub& stub : found) {
    std::string_view name = stub.target;
    const auto resolver = std::ranges::lower_bound(symbols, stub.resolver, {}, &CodeSymbol::address);
    if (name.empty() && resolver != symbols.end() && resolver->address == stub.resolver)
      name = resolver->name;
    stubs.push_back({stub.address, stub.end, name, !name.empty()});
  }
  merge_into(symbols, std::move(stubs));
}

void add_unnamed_functions(const std::vector<uint64_t>& starts, std::vector<CodeSymbol>& symbols) {
  std::vector<CodeSymbol> unnamed;
  const size_t named = symbols.size();
  size_t next = 0;
  uint64_t covered = 0;
  for (size_t at = 0; at < starts.size(); ++at) {
    for (; next < named && symbols[next].address <= starts[at]; ++next)
      covered = std::max(covered, symbols[next].end);
    if (starts[at] < covered) continue;
    uint64_t end = at + 1 < starts.size() ? starts[at + 1] : ~uint64_t{0};
    if (next < named) end = std::min(end, symbols[next].address);
    if (end > starts[at]) unnamed.push_back({starts[at], end, "", false});
  }
  merge_into(symbols, std::move(unnamed));
}

}  // namespace

void drop_aliases(std::vector<ElfSymbol>& symbols) {
  const auto rank = [](const ElfSymbol& symbol) {
    return std::tuple(symbol.size == 0, symbol.type == elf::kNoType, symbol.binding == elf::kWeak,
                      symbol.binding != elf::kGlobal, symbol.name.find_first_not_of('_'),
                      ~symbol.name.size());
  };
  // Symbols are large, so only their places are sorted. Of equal ranks, the first wins.
  std::vector<std::pair<uint64_t, uint32_t>> order(symbols.size());
  for (uint32_t at = 0; at < order.size(); ++at) order[at] = {symbols[at].address, at};
  std::ranges::sort(order);
  std::vector<ElfSymbol> kept;
  kept.reserve(order.size());
  for (const auto& [address, at] : order) {
    if (kept.empty() || kept.back().address != address)
      kept.push_back(symbols[at]);
    else if (rank(symbols[at]) < rank(kept.back()))
      kept.back() = symbols[at];
  }
  symbols = std::move(kept);
}

std::vector<CodeSymbol> find_code_symbols(const Elf& binary, const Elf* debug) {
  // Each part of the file that is not there yet starts this over, so the costly step comes last.
  const std::vector<PltStub> stubs = find_plt_stubs(binary);
  const std::vector<uint64_t> starts = read_unwind_index(binary);
  std::vector<CodeSymbol> symbols = read_symbol_tables(binary, debug);
  add_stubs(stubs, symbols);
  add_unnamed_functions(starts, symbols);
  return symbols;
}

std::string demangle(std::string_view name) {
  if (!name.starts_with("_Z")) return std::string(name);
  const size_t suffix = std::min(name.find('@'), name.size());  // a version, or "@plt"
  const std::unique_ptr<char, decltype(&std::free)> text(
      abi::__cxa_demangle(std::string(name.substr(0, suffix)).c_str(), nullptr, nullptr, nullptr), std::free);
  return text ? text.get() + std::string(name.substr(suffix)) : std::string(name);
}

}  // namespace sightline
