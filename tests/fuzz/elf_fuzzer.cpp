// Headers, symbols, stubs and modules.
#include "core/symbols/data_symbols.h"
#include "core/symbols/kernel_module.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const SparseFile file = file_of({data, size});
  const auto elf = Elf::parse(file);
  if (!elf) return 0;
  elf->build_id();
  elf->has_code();
  elf->has_dwarf();
  find_symbol(*elf, "_text");
  load_segments(*elf);
  const KernelModule module(*elf);
  const SymbolTable symbols(*elf, nullptr);
  for (const FunctionBound& bound : symbols.bounds()) symbols.name(bound.function);
  const DataSymbols variables(*elf, nullptr);
  for (uint32_t object = 0; object < variables.objects().size(); ++object) variables.name(object);
  return 0;
}
