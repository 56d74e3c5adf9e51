// tests/oracles compares the lines themselves with llvm-symbolizer's.
#include <gtest/gtest.h>

#include <random>

#include "core/symbols/dwarf/source_map.h"
#include "core/symbols/dwarf/variables.h"
#include "tests/core/support/machine.h"

namespace sightline::test {
namespace {

struct Reading {
  size_t lines = 0;
  std::string field, problem;
};

Reading read(const Bytes& bytes, uint64_t offset_in_workers) {
  SparseFile sparse(bytes.size());
  sparse.supply(0, bytes);
  const Elf elf = Elf::parse(sparse).value();
  dwarf::File file(elf);
  const std::vector<dwarf::Die> units = file.units();
  dwarf::SourceMap sources(units);
  Reading reading;
  const ElfSegment text = *std::ranges::find(elf.segments(), true, &ElfSegment::executable);
  for (uint64_t at = 0; at < text.file_size; at += 4)
    reading.lines += sources.frames_at(text.address + at).empty() ? 0 : 1;
  const auto field = dwarf::Variables(units).field_at(find_symbol(elf, "workers").value(), offset_in_workers);
  reading.field = field ? field->path + " " + std::to_string(field->size) : "";
  reading.problem = file.problem();
  return reading;
}

TEST(Dwarf, AFieldIsFoundThroughArraysAndStructures) {
  // By `struct worker` in recommend.h: 16 bytes, 32,768 encoded ones, 2,048 events of 16 bytes, and 1,280
  // more.
  constexpr uint64_t kEvents = 16 + 32768;
  constexpr uint64_t kWorker = 66880;
  const Bytes binary = read_binary("usr/bin/recommend");
  EXPECT_EQ(read(binary, 5).field, "[0].random 4");
  EXPECT_EQ(read(binary, 2 * kWorker + kEvents + uint64_t{16} * 7 + 9).field, "[2].events[7].seconds 4");
  EXPECT_EQ(read(binary, kWorker - 1).field, "[0] 1") << "padding";
}

TEST(Dwarf, DamageCostsLinesAndIsNamed) {
  const Bytes whole = read_binary("usr/bin/recommend");
  SparseFile sparse(whole.size());
  sparse.supply(0, whole);
  const Elf elf = Elf::parse(sparse).value();
  std::vector<ElfSection> sections;
  std::ranges::copy_if(elf.sections(), std::back_inserter(sections), [&](const ElfSection& section) {
    return elf.name_of(section).starts_with(".debug_");
  });
  ASSERT_EQ(read(whole, 0).problem, "");

  std::mt19937 random(1);
  size_t named = 0;
  size_t partly_read = 0;
  for (int round = 0; round < 400; ++round) {
    Bytes bytes = whole;
    for (int n = 0; n < 12; ++n) {
      const ElfSection& section = sections[random() % sections.size()];
      bytes[section.offset + random() % section.size] = static_cast<uint8_t>(random());
    }
    const Reading reading = read(bytes, 40'000);
    named += reading.problem.empty() ? 0 : 1;
    partly_read += !reading.problem.empty() && reading.lines != 0 ? 1 : 0;
  }
  EXPECT_GT(named, 100U);
  EXPECT_GT(partly_read, 50U);
}

}  // namespace
}  // namespace sightline::test
