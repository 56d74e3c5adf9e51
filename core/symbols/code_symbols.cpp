// Finds the functions of a binary, so that samples and trace can be counted by function. The symbol tables
// give most of the functions, the stubs of the procedure linkage table (PLT) are named after the functions
// that they call, and the unwind table tells where the remaining, nameless functions of a stripped binary
// begin.
//
// `debug` is a separate debug file, or null. Files are fetched in parts. Reading a part that has not arrived
// throws NeedBytes, after which the TypeScript side fetches the part and starts the whole operation again.

#include "core/symbols/code_symbols.h"

#include <dwarf.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/symbols/plt.h"

namespace sightline {
namespace {

bool names_code(const ElfSymbol& symbol) {
  if (symbol.name.empty()) return false;
  if (symbol.is_function()) return true;
  // Assembly often leaves its functions without a type. Arm's mapping symbols, such as `$x`, have no type
  // either, but only mark the instruction set.
  return symbol.type == STT_NOTYPE && !symbol.name.starts_with('$') && symbol.visibility != STV_HIDDEN &&
         symbol.visibility != STV_INTERNAL;
}

/// Of several symbols at one address (aliases), perf shows the one with the lowest rank. The tuple's elements
/// are compared in order, and false is lower than true.
auto alias_rank(const ElfSymbol& symbol) {
  const size_t leading_underscores = symbol.name.find_first_not_of('_');
  const size_t longest_name_first = ~symbol.name.size();
  return std::tuple(symbol.size == 0, symbol.type == STT_NOTYPE, symbol.binding == STB_WEAK,
                    symbol.binding != STB_GLOBAL, leading_underscores, longest_name_first);
}

/// Returns one symbol for each address, in ascending order. Of aliases with equal ranks, the first is kept.
std::vector<ElfSymbol> without_aliases(const std::vector<ElfSymbol>& symbols) {
  // Symbols are large, so only their addresses and indices are sorted.
  std::vector<std::pair<uint64_t, uint32_t>> order(symbols.size());
  for (uint32_t index = 0; index < order.size(); ++index) order[index] = {symbols[index].address, index};
  std::ranges::sort(order);

  std::vector<ElfSymbol> kept;
  kept.reserve(order.size());
  for (const auto& [address, index] : order) {
    if (kept.empty() || kept.back().address != address) {
      kept.push_back(symbols[index]);
    } else if (alias_rank(symbols[index]) < alias_rank(kept.back())) {
      kept.back() = symbols[index];
    }
  }
  return kept;
}

/// Returns the end of the executable section that contains `address`, or `address` itself if none does.
uint64_t end_of_code_section(const Elf& elf, uint64_t address) {
  uint64_t end = address;
  for (const ElfSection& section : elf.sections()) {
    if (section.executable && address - section.address < section.size) end = section.address + section.size;
  }
  return end;
}

std::vector<CodeSymbol> find_named_functions(const Elf& binary, const Elf* debug) {
  std::vector<ElfSymbol> symbols = read_symbols_in_code(binary, debug);
  std::erase_if(symbols, [](const ElfSymbol& symbol) { return !names_code(symbol); });
  symbols = without_aliases(symbols);
  std::vector<CodeSymbol> functions;
  uint64_t covered_until = 0;
  for (size_t index = 0; index < symbols.size(); ++index) {
    const ElfSymbol& symbol = symbols[index];
    uint64_t end = symbol.address + symbol.size;
    if (symbol.size == 0) {
      // Inside a function, a symbol without a size is a mere label. Elsewhere, such a symbol reaches up to
      // the next symbol or the end of its section.
      if (symbol.address < covered_until) continue;
      end = end_of_code_section(debug != nullptr ? *debug : binary, symbol.address);
      if (index + 1 < symbols.size()) end = std::min(end, symbols[index + 1].address);
    }
    covered_until = std::max(covered_until, end);
    if (end > symbol.address) functions.push_back({symbol.address, end, symbol.name, /*is_stub=*/false});
  }
  return functions;
}

/// The header of `.eh_frame_hdr` (Linux Standard Base Core Specification, "Exception Frames"), in the
/// encodings that linkers use. A table of EhFrameHdrEntry follows it.
struct EhFrameHdr {
  uint8_t version;
  uint8_t eh_frame_ptr_enc;
  uint8_t fde_count_enc;
  uint8_t table_enc;
  int32_t eh_frame_ptr;
  uint32_t fde_count;

  bool has_usual_encodings() const {
    return version == 1 && eh_frame_ptr_enc == (DW_EH_PE_pcrel | DW_EH_PE_sdata4) &&
           fde_count_enc == DW_EH_PE_udata4 && table_enc == (DW_EH_PE_datarel | DW_EH_PE_sdata4);
  }
};

/// Both fields are relative to the start of `.eh_frame_hdr`.
struct EhFrameHdrEntry {
  int32_t initial_location;
  int32_t fde_address;
};

/// Returns the sorted addresses at which the unwind table says that functions begin. That table survives
/// `strip`.
std::vector<uint64_t> read_function_starts(const Elf& binary) {
  const auto segment = std::ranges::find(binary.segments(), uint32_t{PT_GNU_EH_FRAME}, &ElfSegment::type);
  if (segment == binary.segments().end() || !binary.has_code()) return {};
  const ByteView contents = binary.contents(*segment);
  if (contents.size() < sizeof(EhFrameHdr)) return {};
  const auto header = load<EhFrameHdr>(contents.data());
  if (!header.has_usual_encodings()) return {};

  const ByteView table = contents.subspan(sizeof header);
  std::vector<uint64_t> starts(std::min<size_t>(header.fde_count, table.size() / sizeof(EhFrameHdrEntry)));
  for (size_t index = 0; index < starts.size(); ++index) {
    const auto entry = load<EhFrameHdrEntry>(table.data() + index * sizeof(EhFrameHdrEntry));
    starts[index] = segment->address + static_cast<uint64_t>(int64_t{entry.initial_location});
  }
  std::ranges::sort(starts);
  return starts;
}

/// Inserts `more` into `symbols`, which is sorted by address and stays sorted.
void merge_into(std::vector<CodeSymbol>& symbols, std::vector<CodeSymbol> more) {
  std::ranges::stable_sort(more, {}, &CodeSymbol::address);
  const auto added = symbols.insert(symbols.end(), more.begin(), more.end());
  std::ranges::inplace_merge(symbols, added, {}, &CodeSymbol::address);
}

/// A stub of a local indirect function (STT_GNU_IFUNC) has no symbol in its relocation. So the stub gets the
/// name of the resolver, the function that picks an implementation at load time.
std::string_view name_of_stub(const PltStub& stub, const std::vector<CodeSymbol>& symbols) {
  if (!stub.target.empty()) return stub.target;
  const auto resolver = std::ranges::lower_bound(symbols, stub.resolver, {}, &CodeSymbol::address);
  if (resolver == symbols.end() || resolver->address != stub.resolver) return {};
  return resolver->name;
}

void add_stubs(const std::vector<PltStub>& stubs, std::vector<CodeSymbol>& symbols) {
  std::vector<CodeSymbol> named_stubs;
  for (const PltStub& stub : stubs) {
    const std::string_view name = name_of_stub(stub, symbols);
    named_stubs.push_back({stub.address, stub.end, name, /*is_stub=*/!name.empty()});
  }
  merge_into(symbols, std::move(named_stubs));
}

/// Adds a function for each of `starts` that no symbol covers. The function reaches up to the next start or
/// symbol.
void add_unnamed_functions(const std::vector<uint64_t>& starts, std::vector<CodeSymbol>& symbols) {
  std::vector<CodeSymbol> unnamed;
  auto next_symbol = symbols.begin();
  uint64_t covered_until = 0;
  for (size_t index = 0; index < starts.size(); ++index) {
    const uint64_t start = starts[index];
    while (next_symbol != symbols.end() && next_symbol->address <= start) {
      covered_until = std::max(covered_until, next_symbol->end);
      ++next_symbol;
    }
    if (start < covered_until) continue;
    uint64_t end = index + 1 < starts.size() ? starts[index + 1] : ~uint64_t{0};
    if (next_symbol != symbols.end()) end = std::min(end, next_symbol->address);
    if (end > start) unnamed.push_back({start, end, /*name=*/"", /*is_stub=*/false});
  }
  merge_into(symbols, std::move(unnamed));
}

}  // namespace

std::vector<ElfSymbol> read_symbols_in_code(const Elf& binary, const Elf* debug) {
  // All tables are fetched before any is parsed, because each NeedBytes starts the work over.
  std::vector<std::pair<const Elf*, const ElfSection*>> tables;
  for (const uint32_t type : {SHT_SYMTAB, SHT_DYNSYM}) {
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
    const std::vector<ElfSymbol> in_code = file->symbols(*table, [&](const ElfSymbol& symbol) {
      return symbol.section < sections.size() && sections[symbol.section].executable;
    });
    symbols.insert(symbols.end(), in_code.begin(), in_code.end());
  }
  return symbols;
}

std::vector<CodeSymbol> find_code_symbols(const Elf& binary, const Elf* debug) {
  // Each part of a file that has not been fetched yet starts this function over, so the costly step comes
  // last.
  const std::vector<PltStub> stubs = find_plt_stubs(binary);
  const std::vector<uint64_t> starts = read_function_starts(binary);
  std::vector<CodeSymbol> symbols = find_named_functions(binary, debug);
  add_stubs(stubs, symbols);
  add_unnamed_functions(starts, symbols);
  return symbols;
}

}  // namespace sightline
