// Fuzzes the reading of a binary's unwind rules from `.eh_frame` and `.debug_frame`, and the evaluation of
// DWARF expressions. The input is an ELF file. Its last bytes are also evaluated as an expression.

#include "core/symbols/unwind/expression.h"
#include "core/symbols/unwind/unwind_table.h"
#include "tests/fuzz/input.h"

using namespace sightline;
using namespace sightline::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const ByteView input(data, size);
  ThreadState state;
  state.set_stack(/*start=*/0, input);
  for (uint32_t number = 0; number < kUnwoundRegisterCount; number += 2) state.set(number, 8 * number);
  evaluate(input.last(std::min<size_t>(size, 12)), state, /*cfa=*/16);

  SparseFile file(size);
  file.supply(0, Bytes(input.begin(), input.end()));
  const std::optional<Elf> elf = Elf::parse(file);
  if (!elf) return 0;
  UnwindTable table;
  table.add_sections_of(*elf);
  constexpr uint64_t kCodeEnd = 0x1000, kStepBytes = 28;
  for (uint64_t address = 0; address < kCodeEnd; address += kStepBytes) {
    const UnwindRule* rule = table.rule_at(address);
    if (rule == nullptr) continue;
    require(rule->return_register < kUnwoundRegisterCount, "the return address is in a known register");
    evaluate(rule->cfa.expression, state, std::nullopt);
    for (const RegisterRule& saved : rule->registers) {
      require(saved.number < kUnwoundRegisterCount, "a rule is for a known register");
      evaluate(saved.expression, state, /*cfa=*/16);
    }
  }
  return 0;
}
