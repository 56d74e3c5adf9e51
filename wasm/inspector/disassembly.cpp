// Binds the disassembler, and the functions that find the instructions of 32-bit Arm code. They belong to the
// second WebAssembly module, `inspector`, and web/symbols calls them. A `kind` is a `CodeKind`.
//
// `object(property<"name">(value), ...)` builds a JavaScript object, and `to_js` converts any other value.
// `read_elf` parses a file that JavaScript supplies in parts, and can answer with a range of bytes that it
// needs first.

#include "core/arch/aarch32_splitter.h"
#include "core/arch/disassembler.h"
#include "core/symbols/code_kinds.h"
#include "wasm/elf_input.h"

namespace sightline::wasm {
namespace {

/// `debug_file` is a separate file with more symbols, or null.
auto read_code_kinds(const SparseFile& binary, const SparseFile* debug_file) {
  const auto read = [&](const Elf& elf) {
    const auto debug = debug_file != nullptr ? Elf::parse(*debug_file) : std::nullopt;
    const CodeKinds kinds = find_code_kinds(elf, debug ? &*debug : nullptr);
    return object(property<"bounds">(kinds.bounds), property<"hasMappingSymbols">(kinds.has_mapping_symbols));
  };
  return read_elf(binary, read, debug_file);
}

auto split(const Input<Bytes>& bytes, uint32_t offset, uint8_t kind, bool may_contain_data) {
  return to_js(split_aarch32({bytes.read(), offset, static_cast<CodeKind>(kind), may_contain_data}));
}

// The next two functions are called for every instruction of a binary, so they take and return only numbers.

bool is_conditional(uint32_t opcode, uint8_t kind, uint8_t it_condition) {
  const Instruction instruction{
      .opcode = opcode, .kind = static_cast<CodeKind>(kind), .it_condition = it_condition};
  return describe_branch(instruction, /*address=*/0).conditional;
}

bool is_indirect_jump(uint32_t opcode, uint8_t kind) {
  const Instruction instruction{.opcode = opcode, .kind = static_cast<CodeKind>(kind)};
  return describe_branch(instruction, /*address=*/0).exit == BlockExit::kIndirectJump;
}

auto disassemble(uint32_t opcode, uint8_t size, uint8_t kind, uint8_t it_condition, uint64_t address) {
  static const Disassembler kDisassembler;
  const Instruction instruction{opcode, size, static_cast<CodeKind>(kind), it_condition};
  const BranchDescription branch = describe_branch(instruction, address);
  return object(property<"text">(kDisassembler.disassemble(instruction, address)),
                property<"exit">(branch.exit), property<"conditional">(branch.conditional),
                property<"target">(branch.target));
}

}  // namespace

EMSCRIPTEN_BINDINGS(disassembly) {
  emscripten::function("readCodeKinds(binary, debugFile)", &read_code_kinds,
                       emscripten::allow_raw_pointers());
  emscripten::function("splitAarch32(bytes, offset, kind, mayContainData)", &split);
  emscripten::function("isConditional(opcode, kind, itCondition)", &is_conditional);
  emscripten::function("isIndirectJump(opcode, kind)", &is_indirect_jump);
  emscripten::function("disassemble(opcode, size, kind, itCondition, address)", &disassemble);
}

}  // namespace sightline::wasm
