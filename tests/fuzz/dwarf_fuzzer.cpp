// Lines, inlined frames, the fields of variables, and the disassembler.
#include "core/arch/disassembler.h"
#include "core/symbols/data_symbols.h"
#include "core/symbols/dwarf/source_map.h"
#include "core/symbols/dwarf/variables.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  constexpr size_t kMaxAsked = 64;
  static const Disassembler kDisassembler;
  if (size >= 4) kDisassembler.disassemble(load<uint32_t>(data + size / 2 - 2), 0x1000);
  const SparseFile file = file_of({data, size});
  const auto elf = Elf::parse(file);
  if (!elf) return 0;
  dwarf::File debug(*elf);
  const std::vector<dwarf::Die> units = debug.units();
  dwarf::SourceMap sources(units);
  sources.files();
  const SymbolTable symbols(*elf, nullptr);
  for (size_t n = 0; n < std::min(symbols.bounds().size(), kMaxAsked); ++n)
    sources.frames_at(symbols.address(symbols.bounds()[n].function) + 16);
  dwarf::Variables variables(units);
  const DataSymbols named(*elf, nullptr);
  for (size_t n = 0; n < std::min(named.objects().size(), kMaxAsked); ++n)
    variables.field_at(named.objects()[n].address, named.objects()[n].size / 2);
  return 0;
}
