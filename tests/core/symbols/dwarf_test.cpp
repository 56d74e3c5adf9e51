// Checks that DWARF types name the field at a byte of a variable, and that damaged DWARF is reported and read
// as far as it goes. The source lines themselves are compared with llvm-symbolizer's in tests/oracles.

#include <gtest/gtest.h>

#include <random>

#include "core/symbols/dwarf/source_map.h"
#include "core/symbols/dwarf/variables.h"
#include "core/symbols/symbol_table.h"
#include "tests/core/support/machine.h"

namespace sightline::test {
namespace {

/// The DWARF of the simulator's program `recommend`, which has a global array `struct worker workers[]`.
class Program {
 public:
  explicit Program(const Bytes& bytes = read_binary("usr/bin/recommend"))
      : file_(whole_file(bytes)), elf_(Elf::parse(file_).value()), dwarf_(elf_), units_(dwarf_.units()) {}

  /// Describes the field at a byte of `workers`, such as "[0].random, size 4".
  std::string field_of_workers(uint64_t offset) const {
    const auto field = dwarf::Variables(units_).field_at(find_symbol(elf_, "workers").value(), offset);
    return field ? field->path + ", size " + std::to_string(field->size) : "";
  }

  size_t count_instructions_with_lines() const {
    dwarf::SourceMap sources(units_);
    const ElfSegment text = *std::ranges::find_if(elf_.segments(), &ElfSegment::executable);
    size_t count = 0;
    for (uint64_t offset = 0; offset < text.file_size; offset += 4) {
      if (!sources.frames_at(text.address + offset).empty()) ++count;
    }
    return count;
  }

  std::vector<ElfSection> debug_sections() const {
    std::vector<ElfSection> sections;
    for (const ElfSection& section : elf_.sections()) {
      if (elf_.name_of(section).starts_with(".debug_")) sections.push_back(section);
    }
    return sections;
  }

  /// The first error in what has been read so far.
  const std::string& problem() const { return dwarf_.problem(); }

 private:
  static SparseFile whole_file(const Bytes& bytes) {
    SparseFile file(bytes.size());
    file.supply(0, bytes);
    return file;
  }

  SparseFile file_;
  Elf elf_;
  dwarf::File dwarf_;
  std::vector<dwarf::Die> units_;
};

// This is the layout of `struct worker` in recommend.h. It ends with padding.
constexpr uint64_t kWorkerSize = 66880;
constexpr uint64_t kEventsOffset = 16 + 32768;
constexpr uint64_t kEventSize = 16;

TEST(Dwarf, AFieldIsFoundThroughArraysAndStructures) {
  const Program program;
  EXPECT_EQ(program.field_of_workers(5), "[0].random, size 4");
  EXPECT_EQ(program.field_of_workers(2 * kWorkerSize + kEventsOffset + 7 * kEventSize + 9),
            "[2].events[7].seconds, size 4");
}

TEST(Dwarf, PaddingIsOneByteOfItsStructure) {
  EXPECT_EQ(Program().field_of_workers(kWorkerSize - 1), "[0], size 1");
}

TEST(Dwarf, AnIntactFileHasNoProblem) {
  const Program program;
  EXPECT_GT(program.count_instructions_with_lines(), 0U);
  EXPECT_NE(program.field_of_workers(0), "");
  EXPECT_EQ(program.problem(), "");
}

TEST(Dwarf, DamageIsReportedAndTheRestIsStillRead) {
  constexpr int kRounds = 400;
  constexpr int kDamagedBytes = 12;
  const Bytes intact = read_binary("usr/bin/recommend");
  const std::vector<ElfSection> sections = Program(intact).debug_sections();

  std::mt19937 random(1);
  size_t reported = 0;
  size_t reported_with_lines = 0;
  for (int round = 0; round < kRounds; ++round) {
    Bytes damaged = intact;
    for (int n = 0; n < kDamagedBytes; ++n) {
      const ElfSection& section = sections[random() % sections.size()];
      damaged[section.offset + random() % section.size] = static_cast<uint8_t>(random());
    }
    const Program program(damaged);
    const bool has_lines = program.count_instructions_with_lines() != 0;
    program.field_of_workers(kEventsOffset);  // This reads the types, which may be damaged too.
    if (program.problem().empty()) continue;
    ++reported;
    if (has_lines) ++reported_with_lines;
  }
  EXPECT_GT(reported, 100U);
  EXPECT_GT(reported_with_lines, 50U);
}

}  // namespace
}  // namespace sightline::test
