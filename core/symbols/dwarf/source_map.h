#pragma once

#include <map>
#include <set>

#include "core/symbols/dwarf/die.h"

namespace sightline::dwarf {

struct SourceFrame {
  /// Of the function that was inlined. Empty for the outermost frame, whose name is the symbol's.
  std::string inlined;
  std::string file;
  uint32_t line = 0;

  bool operator==(const SourceFrame&) const = default;
};

/// From addresses to source lines. A unit is read when one of its addresses is first asked for.
class SourceMap {
 public:
  explicit SourceMap(const std::vector<Die>& units);

  /// Innermost first. Empty where there is no line table.
  std::vector<SourceFrame> frames_at(uint64_t address);

  struct Line {
    const std::string* file = nullptr;  ///< null where there is none
    uint32_t line = 0;
  };
  /// Only the innermost, which is far quicker to find.
  Line line_at(uint64_t address);

  /// Every file that a line table names.
  std::set<std::string> files();
  /// The MD5 of one of those in hexadecimal, or nothing if its line table has none.
  std::string checksum_of(const std::string& path);

 private:
  static constexpr uint32_t kNone = ~uint32_t{0};

  struct Row {
    uint64_t address;
    uint32_t file, line;  ///< the file is kNone where a sequence ends
  };

  struct Scope {
    std::vector<Range> ranges;
    std::optional<Die> inlined;
    std::vector<Scope> children;
  };

  struct Unit {
    Die die;
    bool has_lines = false, has_scopes = false;
    std::vector<std::string> files;
    /// Of DWARF 5, in the order of `files`.
    std::vector<std::string> checksums;
    std::vector<Row> rows;
    std::vector<Scope> functions;
  };

  std::pair<Unit*, const Row*> row_at(uint64_t address);
  const std::map<std::string, size_t>& first_units();
  static void read_lines(Unit& unit);
  static void read_scopes(Unit& unit, const Die& parent, std::vector<Scope>* inlined, uint64_t base,
                          unsigned depth);

  std::vector<Unit> units_;
  std::vector<std::pair<Range, size_t>> unit_ranges_;
  /// For each source file, the first unit that names it.
  std::optional<std::map<std::string, size_t>> first_units_;
};

}  // namespace sightline::dwarf
