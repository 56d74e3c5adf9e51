#include "core/symbols/dwarf/source_map.h"

#include <iterator>
#include <utility>

#include "core/symbols/code_symbols.h"

namespace sightline::dwarf {
namespace {

std::string name_of(const Die& function) {
  const std::vector<Die> origins = function.origins();
  for (const Dwarf_Half attribute : {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name}) {
    for (const Die& origin : origins) {
      if (const std::string name = origin.text(attribute); !name.empty()) return demangle(name);
    }
  }
  return "[inlined]";
}

/// libdwarf 0.11 also sets the flag on a row that begins an epilogue.
bool ends_sequence(File& file, Dwarf_Line line) {
  Dwarf_Bool ends = 0;
  Dwarf_Bool ends_prologue = 0;
  Dwarf_Bool begins_epilogue = 0;
  Dwarf_Unsigned unused = 0;
  file.call(dwarf_lineendsequence, line, &ends);
  file.call(dwarf_prologue_end_etc, line, &ends_prologue, &begins_epilogue, &unused, &unused);
  return ends != 0 && begins_epilogue == 0;
}

std::vector<std::string> files_of(const Die& unit) {
  File& file = unit.file();
  char** names = nullptr;
  Dwarf_Signed count = 0;
  std::vector<std::string> files;
  if (!file.call(dwarf_srcfiles, unit.handle(), &names, &count)) return files;
  for (char* name : std::span(names, static_cast<size_t>(count))) {
    files.emplace_back(name);
    dwarf_dealloc(file.handle(), name, DW_DLA_STRING);
  }
  dwarf_dealloc(file.handle(), static_cast<void*>(names), DW_DLA_LIST);
  return files;
}

std::string checksum_at(File& file, Dwarf_Line_Context context, size_t index) {
  const char* name = nullptr;
  Dwarf_Unsigned unused = 0;
  Dwarf_Form_Data16* md5 = nullptr;
  file.call(dwarf_srclines_files_data_b, context, static_cast<Dwarf_Signed>(index), &name, &unused, &unused,
            &unused, &md5);
  // The GNU assembler writes zeros for a file whose checksum it was not told.
  if (md5 == nullptr || std::ranges::all_of(md5->fd_data, [](uint8_t byte) { return byte == 0; })) return {};
  constexpr std::string_view kDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : md5->fd_data) text += {kDigits[byte >> 4], kDigits[byte & 15]};
  return text;
}

}  // namespace

SourceMap::SourceMap(const std::vector<Die>& units) {
  for (const Die& die : units) {
    for (const Range& range : die.ranges(die.low_pc().value_or(0)))
      unit_ranges_.emplace_back(range, units_.size());
    units_.push_back({die});
  }
  // An inline function that several units define belongs to the first, whose copy the linker kept.
  std::ranges::sort(unit_ranges_, {},
                    [](const auto& entry) { return std::pair(entry.first.start, entry.second); });
  uint64_t covered = 0;
  for (auto& [range, unit] : unit_ranges_) {
    range.start = std::max(range.start, covered);
    covered = std::max(covered, range.end);
  }
  std::erase_if(unit_ranges_, [](const auto& entry) { return entry.first.start >= entry.first.end; });
}

std::pair<SourceMap::Unit*, const SourceMap::Row*> SourceMap::row_at(uint64_t address) {
  const auto after = std::ranges::upper_bound(unit_ranges_, address, {},
                                              [](const auto& entry) { return entry.first.start; });
  if (after == unit_ranges_.begin() || address >= after[-1].first.end) return {};
  Unit& unit = units_[after[-1].second];
  if (!std::exchange(unit.has_lines, true)) read_lines(unit);
  const auto row = std::ranges::upper_bound(unit.rows, address, {}, &Row::address);
  if (row == unit.rows.begin() || row[-1].file == kNone) return {};
  return {&unit, &row[-1]};
}

SourceMap::Line SourceMap::line_at(uint64_t address) {
  const auto [unit, row] = row_at(address);
  return row == nullptr || row->file >= unit->files.size() ? Line{}
                                                           : Line{&unit->files[row->file], row->line};
}

std::vector<SourceFrame> SourceMap::frames_at(uint64_t address) {
  const auto [found, row] = row_at(address);
  if (row == nullptr) return {};
  Unit& unit = *found;
  if (!std::exchange(unit.has_scopes, true))
    read_scopes(unit, unit.die, nullptr, unit.die.low_pc().value_or(0), 0);
  const auto file = [&](uint64_t index) {
    return index < unit.files.size() ? unit.files[static_cast<size_t>(index)] : "";
  };

  std::vector<SourceFrame> frames(1);
  const auto covers = [&](const Scope& scope) {
    return std::ranges::any_of(
        scope.ranges, [&](const Range& range) { return address >= range.start && address < range.end; });
  };
  for (const std::vector<Scope>* scopes = &unit.functions;;) {
    const auto scope = std::ranges::find_if(*scopes, covers);
    if (scope == scopes->end()) break;
    if (const auto& call = scope->inlined) {
      frames.back().file = file(call->number(DW_AT_call_file).value_or(kNone));
      frames.back().line = static_cast<uint32_t>(call->number(DW_AT_call_line).value_or(0));
      frames.push_back({name_of(*call)});
    }
    scopes = &scope->children;
  }
  frames.back().file = file(row->file);
  frames.back().line = row->line;
  std::ranges::reverse(frames);
  return frames;
}

const std::map<std::string, size_t>& SourceMap::first_units() {
  if (first_units_) return *first_units_;
  std::map<std::string, size_t>& first = first_units_.emplace();
  for (size_t unit = 0; unit < units_.size(); ++unit) {
    for (std::string& path : files_of(units_[unit].die)) first.try_emplace(std::move(path), unit);
  }
  return first;
}

std::set<std::string> SourceMap::files() {
  std::set<std::string> all;
  for (const auto& [path, unit] : first_units()) all.insert(all.end(), path);
  return all;
}

std::string SourceMap::checksum_of(const std::string& path) {
  const auto found = first_units().find(path);
  if (found == first_units().end()) return {};
  Unit& unit = units_[found->second];
  if (!std::exchange(unit.has_lines, true)) read_lines(unit);
  const auto index = static_cast<size_t>(std::ranges::find(unit.files, path) - unit.files.begin());
  return index < unit.checksums.size() ? unit.checksums[index] : std::string();
}

void SourceMap::read_lines(Unit& unit) {
  File& file = unit.die.file();
  Dwarf_Unsigned version = 0;
  Dwarf_Small tables = 0;
  Dwarf_Line_Context context = nullptr;
  if (!file.call(dwarf_srclines_b, unit.die.handle(), &version, &tables, &context)) return;

  // Before version 5, files are numbered from 1.
  if (version < 5) unit.files.emplace_back();
  std::ranges::move(files_of(unit.die), std::back_inserter(unit.files));
  for (size_t index = 0; version >= 5 && index < unit.files.size(); ++index)
    unit.checksums.push_back(checksum_at(file, context, index));

  Dwarf_Line* lines = nullptr;
  Dwarf_Signed count = 0;
  if (!file.call(dwarf_srclines_from_linecontext, context, &lines, &count)) count = 0;
  size_t sequence = 0;
  for (Dwarf_Line line : std::span(lines, static_cast<size_t>(count))) {
    Dwarf_Addr address = 0;
    Dwarf_Unsigned index = 0;
    Dwarf_Unsigned number = 0;
    file.call(dwarf_lineaddr, line, &address);
    file.call(dwarf_line_srcfileno, line, &index);
    file.call(dwarf_lineno, line, &number);
    const bool ends = ends_sequence(file, line);
    // Of several rows at one address, the last holds.
    if (unit.rows.size() > sequence && unit.rows.back().address == address) unit.rows.pop_back();
    unit.rows.push_back(
        {address, ends ? kNone : static_cast<uint32_t>(index), static_cast<uint32_t>(number)});
    if (!ends) continue;
    if (unit.rows[sequence].address == 0) unit.rows.resize(sequence);  // the linker discarded its code
    sequence = unit.rows.size();
  }
  dwarf_srclines_dealloc_b(context);
  std::ranges::stable_sort(unit.rows, {},
                           [](const Row& row) { return std::pair(row.address, row.file != kNone); });
}

/// `inlined` receives the calls that were inlined into the function that `parent` lies in, if any.
// NOLINTNEXTLINE(misc-no-recursion): bounded by kDeepestNesting
void SourceMap::read_scopes(Unit& unit, const Die& parent, std::vector<Scope>* inlined, uint64_t base,
                            unsigned depth) {
  if (depth == kDeepestNesting) return;
  for (const Die& die : parent.children()) {
    const Dwarf_Half tag = die.tag();
    const bool is_call = tag == DW_TAG_inlined_subroutine && inlined != nullptr;
    if (tag != DW_TAG_subprogram && !is_call) {
      read_scopes(unit, die, inlined, base, depth + 1);
      continue;
    }
    Scope scope{die.ranges(base), is_call ? std::optional(die) : std::nullopt};
    read_scopes(unit, die, &scope.children, base, depth + 1);
    // GCC can end a list of ranges early with an empty one, and then only the inner calls say where the outer
    // is.
    for (const Scope& child : scope.children)
      scope.ranges.insert(scope.ranges.end(), child.ranges.begin(), child.ranges.end());
    if (!scope.ranges.empty()) (is_call ? *inlined : unit.functions).push_back(std::move(scope));
  }
}

}  // namespace sightline::dwarf
