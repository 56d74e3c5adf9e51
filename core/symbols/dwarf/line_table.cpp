// Reads the DWARF line table of one compilation unit with libdwarf, and sorts it for look-ups by address.
// SourceMap uses the table to find the source line of an instruction. A row gives the file and line of the
// code from its address up to the next row's address. Rows form sequences, each of which covers one
// contiguous range of code and ends with a row whose file is `kEndOfSequence`.
//
// `file.call(function, ...)` calls a libdwarf function, supplies its error argument, and returns whether it
// succeeded. `unit` is the root entry of the compilation unit.

#include "core/symbols/dwarf/line_table.h"

#include <iterator>
#include <utility>

namespace sightline::dwarf {
namespace {

bool ends_sequence(File& file, Dwarf_Line line) {
  Dwarf_Bool has_end_flag = 0;
  Dwarf_Bool ends_prologue = 0;
  Dwarf_Bool begins_epilogue = 0;
  Dwarf_Unsigned unused = 0;
  file.call(dwarf_lineendsequence, line, &has_end_flag);
  file.call(dwarf_prologue_end_etc, line, &ends_prologue, &begins_epilogue, &unused, &unused);
  // libdwarf 0.11 also sets the flag on a row that begins an epilogue.
  return has_end_flag != 0 && begins_epilogue == 0;
}

/// Returns the MD5 of a source file in hexadecimal, or an empty string if the table has none.
std::string read_checksum(File& file, Dwarf_Line_Context context, size_t file_index) {
  const char* name = nullptr;
  Dwarf_Unsigned unused = 0;
  Dwarf_Form_Data16* md5 = nullptr;
  file.call(dwarf_srclines_files_data_b, context, static_cast<Dwarf_Signed>(file_index), &name, &unused,
            &unused, &unused, &md5);
  // The GNU assembler writes zeros for a file whose checksum it was not given.
  if (md5 == nullptr || std::ranges::all_of(md5->fd_data, [](uint8_t byte) { return byte == 0; })) return {};
  constexpr std::string_view kHexDigits = "0123456789abcdef";
  std::string text;
  for (const uint8_t byte : md5->fd_data) text += {kHexDigits[byte / 16], kHexDigits[byte % 16]};
  return text;
}

}  // namespace

std::vector<std::string> source_files(const Die& unit) {
  File& file = unit.file();
  char** names = nullptr;
  Dwarf_Signed count = 0;
  if (!file.call(dwarf_srcfiles, unit.handle(), &names, &count)) return {};
  std::vector<std::string> paths;
  for (char* name : std::span(names, static_cast<size_t>(count))) {
    paths.emplace_back(name);
    dwarf_dealloc(file.handle(), name, DW_DLA_STRING);
  }
  dwarf_dealloc(file.handle(), static_cast<void*>(names), DW_DLA_LIST);
  return paths;
}

LineTable::LineTable(const Die& unit) {
  File& file = unit.file();
  Dwarf_Unsigned version = 0;
  Dwarf_Small table_count = 0;
  Dwarf_Line_Context context = nullptr;
  if (!file.call(dwarf_srclines_b, unit.handle(), &version, &table_count, &context)) return;

  files_ = source_files(unit);
  if (version < 5) {
    // Before DWARF 5, files are numbered from 1, so index 0 gets an empty path.
    files_.emplace(files_.begin());
  } else {
    for (size_t index = 0; index < files_.size(); ++index)
      checksums_.push_back(read_checksum(file, context, index));
  }
  read_rows(file, context);
  dwarf_srclines_dealloc_b(context);

  // Where one sequence ends at the address at which another begins, the end comes first.
  std::ranges::stable_sort(rows_, {},
                           [](const Row& row) { return std::pair(row.address, row.file != kEndOfSequence); });
}

void LineTable::read_rows(File& file, Dwarf_Line_Context context) {
  Dwarf_Line* lines = nullptr;
  Dwarf_Signed count = 0;
  if (!file.call(dwarf_srclines_from_linecontext, context, &lines, &count)) return;

  size_t sequence_start = 0;
  for (Dwarf_Line line : std::span(lines, static_cast<size_t>(count))) {
    Dwarf_Addr address = 0;
    Dwarf_Unsigned file_index = 0;
    Dwarf_Unsigned line_number = 0;
    file.call(dwarf_lineaddr, line, &address);
    file.call(dwarf_line_srcfileno, line, &file_index);
    file.call(dwarf_lineno, line, &line_number);
    const bool is_end = ends_sequence(file, line);

    // Of several rows of a sequence at one address, the last one counts.
    if (rows_.size() > sequence_start && rows_.back().address == address) rows_.pop_back();
    rows_.push_back({.address = address,
                     .file = is_end ? kEndOfSequence : static_cast<uint32_t>(file_index),
                     .line = static_cast<uint32_t>(line_number)});
    if (is_end) {
      const bool was_discarded_by_linker = rows_[sequence_start].address == 0;
      if (was_discarded_by_linker) rows_.resize(sequence_start);
      sequence_start = rows_.size();
    }
  }
}

const LineTable::Row* LineTable::row_at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(rows_, address, {}, &Row::address);
  if (next == rows_.begin()) return nullptr;
  const Row& row = *std::prev(next);
  return row.file == kEndOfSequence ? nullptr : &row;
}

const std::string* LineTable::file(uint64_t index) const {
  return index < files_.size() ? &files_[static_cast<size_t>(index)] : nullptr;
}

std::string LineTable::checksum_of(const std::string& path) const {
  const auto index = static_cast<size_t>(std::ranges::find(files_, path) - files_.begin());
  return index < checksums_.size() ? checksums_[index] : std::string();
}

}  // namespace sightline::dwarf
