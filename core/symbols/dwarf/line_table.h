// The DWARF line table of one compilation unit, which gives the source file and line of each instruction.
// SourceMap keeps one table for each unit that it has looked into.

#pragma once

#include <string>
#include <vector>

#include "core/symbols/dwarf/die.h"

namespace sightline::dwarf {

class LineTable {
 public:
  /// The source location of the instructions from `address` up to the next row's address.
  struct Row {
    uint64_t address;
    /// The index to pass to `LineTable::file`.
    uint32_t file;
    uint32_t line;
  };

  /// `unit` is the unit's root entry. The table is empty if the unit has no line table, or if the line table
  /// cannot be read.
  explicit LineTable(const Die& unit);

  /// Returns null if the table does not cover the link-time address.
  const Row* row_at(uint64_t address) const;
  /// Returns the path of the file that a row or a DW_AT_call_file refers to, or null if there is no such
  /// file.
  const std::string* file(uint64_t index) const;
  /// Returns the MD5 checksum of a file in hexadecimal, or an empty string if the table has no checksum for
  /// the file.
  std::string checksum_of(const std::string& path) const;

 private:
  /// The `file` of a row that ends a sequence of instructions, and so covers no code.
  static constexpr uint32_t kEndOfSequence = ~uint32_t{0};

  void read_rows(File& file, Dwarf_Line_Context context);

  std::vector<std::string> files_;
  /// The checksum of each of `files_`. Only DWARF 5 has checksums.
  std::vector<std::string> checksums_;
  /// The rows are sorted by address.
  std::vector<Row> rows_;
};

/// Returns the paths of the source files in a unit's line table, without keeping its rows.
std::vector<std::string> source_files(const Die& unit);

}  // namespace sightline::dwarf
