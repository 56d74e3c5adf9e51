#include "core/symbols/symbol_table.h"

#include <algorithm>
#include <limits>
#include <unordered_map>

#include "core/symbols/code_symbols.h"

namespace sightline {
namespace {

constexpr uint32_t kNotAdded = ~uint32_t{0};

/// `foo` for `foo.cold` and `foo.cold.2`, else nothing.
std::string_view hot_name(std::string_view name) {
  const size_t at = name.rfind(".cold");
  if (at == std::string_view::npos) return {};
  return name.find_first_not_of(".0123456789", at + 5) == std::string_view::npos ? name.substr(0, at) : "";
}

}  // namespace

SymbolTable::SymbolTable(const Elf& binary, const Elf* debug) {
  struct Open {
    uint32_t function;
    uint64_t end;
  };
  std::vector<Open> open;
  // What follows a function is the rest of the one around it, or else code without a name.
  const auto close_before = [&](uint64_t address) {
    while (!open.empty() && open.back().end <= address) {
      const uint64_t end = open.back().end;
      while (!open.empty() && open.back().end <= end) open.pop_back();
      const uint32_t rest = end < address ? add(binary, end, "", open.empty()) : kNotAdded;
      if (rest != kNotAdded && !open.empty())
        bounds_[rest].function = bounds_[rest].frame = open.back().function;
    }
  };

  bounds_.push_back({.shapeless = 1});
  const auto first = std::ranges::find(binary.segments(), elf::kSegmentLoad, &ElfSegment::type);
  entries_.push_back({first == binary.segments().end() ? 0 : first->address, 0, 0});
  for (const CodeSymbol& symbol : find_code_symbols(binary, debug)) {
    close_before(symbol.address);
    const std::string name = std::string(symbol.name) + (symbol.is_stub ? "@plt" : "");
    const uint32_t function = add(binary, symbol.address, name, false);
    if (function != kNotAdded) open.push_back({function, symbol.end});
  }
  close_before(~uint64_t{0});
  join_cold_parts();
}

uint32_t SymbolTable::add(const Elf& binary, uint64_t address, std::string_view name, bool shapeless) {
  const auto offset = binary.offset_of(address);
  if (!offset || *offset < bounds_.back().offset || *offset > std::numeric_limits<uint32_t>::max())
    return kNotAdded;
  if (*offset > bounds_.back().offset) {
    bounds_.emplace_back();
    entries_.emplace_back();
  }
  const auto index = static_cast<uint32_t>(bounds_.size() - 1);
  bounds_.back() = {static_cast<uint32_t>(*offset), index, index, shapeless};
  entries_.back() = {address, static_cast<uint32_t>(names_.size()), static_cast<uint32_t>(name.size())};
  names_ += name;
  return index;
}

void SymbolTable::join_cold_parts() {
  struct Namesakes {
    std::vector<uint32_t> hot, cold;
  };
  std::unordered_map<std::string_view, Namesakes> split;
  for (uint32_t at = 0; at < bounds_.size(); ++at) {
    if (const auto name = hot_name(raw_name(at)); !name.empty()) split[name].cold.push_back(at);
  }
  for (uint32_t at = 0; at < bounds_.size() && !split.empty(); ++at) {
    if (const auto found = split.find(raw_name(at)); found != split.end()) found->second.hot.push_back(at);
  }
  for (const auto& [name, parts] : split) {
    // Static functions can share a name. The linker keeps their hot and cold parts in one order.
    if (parts.hot.size() != 1 && parts.hot.size() != parts.cold.size()) continue;
    for (size_t at = 0; at < parts.cold.size(); ++at) {
      bounds_[parts.cold[at]].frame = parts.hot[std::min(at, parts.hot.size() - 1)];
    }
  }
}

std::string_view SymbolTable::raw_name(uint32_t function) const {
  const Entry& entry = entries_.at(function);
  return std::string_view(names_).substr(entry.name, entry.name_size);
}

std::string SymbolTable::name(uint32_t function) const { return demangle(raw_name(function)); }

std::optional<uint64_t> find_symbol(const Elf& elf, std::string_view name) {
  for (const ElfSection& table : elf.sections()) {
    if (table.type != elf::kSymtab) continue;
    for (const ElfSymbol& symbol : elf.symbols(table)) {
      if (symbol.name == name) return symbol.address;
    }
  }
  return std::nullopt;
}

}  // namespace sightline
