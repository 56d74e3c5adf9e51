// The expected names and addresses are what binutils lists for the same files.
#include <gtest/gtest.h>

#include <fstream>
#include <random>
#include <set>
#include <sstream>

#include "tests/core/support/machine.h"

namespace sightline::test {
namespace {

using Names = std::map<uint64_t, std::set<std::string>>;

Names listed(const std::string& path, bool has_stubs) {
  Names names;
  std::ifstream symbols(FIXTURES "/listings/" + path + ".nm.txt");
  for (std::string line; std::getline(symbols, line);) {
    std::istringstream fields(line);
    uint64_t address = 0;
    std::string size;
    std::string type;
    std::string name;
    std::getline(fields >> std::hex >> address >> size >> type >> std::ws, name);
    const bool is_function = size.size() > 1 && (type == "T" || type == "t" || type == "W");
    if (is_function) names[address & ~uint64_t{1}].insert(name);
  }
  std::ifstream stubs(FIXTURES "/listings/" + path + ".plt.txt");
  for (std::string line; has_stubs && std::getline(stubs, line);) {
    const size_t start = line.find('<') + 1;
    names[std::stoull(line, nullptr, 16)].insert(line.substr(start, line.size() - 2 - start));
  }
  return names;
}

std::map<uint64_t, std::string> names_in(const SymbolTable& table) {
  std::map<uint64_t, std::string> names;
  for (uint32_t index = 0; index < table.bounds().size(); ++index) {
    if (!table.name(index).empty()) names[table.address(index)] = table.name(index);
  }
  return names;
}

void expect_listed(const SymbolTable& table, const Names& expected) {
  auto names = names_in(table);
  ASSERT_GE(expected.size(), 4U);
  for (const auto& [address, aliases] : expected) {
    EXPECT_TRUE(aliases.contains(names[address]))
        << std::hex << address << " is " << names[address] << ", not " << *aliases.begin();
  }
}

TEST(Symbols, FunctionsAndStubsAreWhereBinutilsFindsThem) {
  for (const char* path : {"lib/libshapes.so", "stripped/libshapes.so", "usr/bin/shapes",
                           "usr/bin/shapes-bti", "usr/bin/shapes32", "boot/vmlinux"}) {
    SCOPED_TRACE(path);
    expect_listed(symbols_of(read_binary(path)), listed(path, true));
  }
}

TEST(Symbols, ADebugFileNamesWhatWasStripped) {
  const Bytes stripped = read_binary("stripped/libshapes.so");
  const Bytes debug = read_binary("debug/libshapes.so.debug");
  expect_listed(symbols_of(stripped, &debug), listed("lib/libshapes.so", true));
  EXPECT_LT(names_in(symbols_of(stripped)).size(), names_in(symbols_of(stripped, &debug)).size());
}

TEST(Symbols, OfAliasesTheStrongOneWithFewestUnderscoresWins) {
  std::set<std::string> names;
  for (const auto& [address, name] : names_in(symbols_of(read_binary("lib/libshapes.so")))) {
    if (name.find("perimeter") != std::string::npos) names.insert(name);
  }
  EXPECT_EQ(names, std::set<std::string>{"shapes_perimeter"});
}

TEST(Symbols, TheReaderAsksForTheBytesThatItNeeds) {
  const Bytes bytes = read_binary("usr/bin/shopd");
  SparseFile file(bytes.size());
  size_t supplied = 0;
  for (;;) {
    try {
      EXPECT_EQ(names_in(SymbolTable(Elf::parse(file).value(), nullptr)), names_in(symbols_of(bytes)));
      break;
    } catch (const NeedBytes& need) {
      const ByteView part = ByteView(bytes).subspan(need.offset, need.size);
      file.supply(need.offset, {part.begin(), part.end()});
      supplied += part.size();
    }
  }
  EXPECT_LT(supplied, bytes.size() / 2);
}

TEST(Symbols, ADamagedFileStillGivesSortedBounds) {
  std::mt19937 random(1);
  size_t parsed = 0;
  for (const char* path : {"usr/bin/shapes", "usr/bin/shapes32", "stripped/libshapes.so"}) {
    const Bytes whole = read_binary(path);
    for (int round = 0; round < 1500; ++round) {
      Bytes bytes = whole;
      for (int n = 0; n < 40; ++n) bytes[random() % bytes.size()] = static_cast<uint8_t>(random());
      if (round % 10 == 0) bytes.resize(random() % bytes.size());
      SparseFile file(bytes.size());
      file.supply(0, bytes);
      const auto elf = Elf::parse(file);
      if (!elf) continue;
      ++parsed;
      EXPECT_LE(elf->build_id().size(), bytes.size());
      const SymbolTable table(*elf, nullptr);
      ASSERT_TRUE(std::ranges::is_sorted(table.bounds(), {}, &FunctionBound::offset));
      ASSERT_LE(names_in(table).size(), table.bounds().size());
      ASSERT_LT(FunctionBounds(table.bounds()).index_at(random() % whole.size()), table.bounds().size());
    }
  }
  EXPECT_GT(parsed, 3000U);
}

}  // namespace
}  // namespace sightline::test
