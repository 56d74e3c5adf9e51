#include "core/image/data_symbols.h"
#include "core/image/symbol_table.h"
#include "wasm/sparse_file.h"

namespace sightline::wasm {
namespace {

val identify(const SparseFile& file) {
  return or_need([&] {
    const auto elf = Elf::parse(file);
    if (!elf) return val::null();
    const ByteView id = elf->build_id();
    val identity = val::object();
    identity.set("buildId", to_array(Bytes(id.begin(), id.end())));
    identity.set("isArm", elf->machine() == elf::kMachineAarch64 || elf->machine() == elf::kMachineArm);
    identity.set("hasCode", elf->has_code());
    identity.set("hasSymtab", elf->has_section(elf::kSymtab));
    identity.set("hasDwarf", elf->has_dwarf());
    identity.set("isAarch64", elf->machine() == elf::kMachineAarch64);
    return identity;
  });
}

/// `anchor` names a symbol whose file offset is wanted, or is empty.
val read_symbols(const SparseFile& binary, const SparseFile* debug, const std::string& anchor) {
  return or_need(
      [&] {
        const auto elf = Elf::parse(binary);
        if (!elf) return val::null();
        const auto extra = debug != nullptr ? Elf::parse(*debug) : std::nullopt;
        const auto address = anchor.empty() ? std::nullopt : find_symbol(extra.value_or(*elf), anchor);
        const auto offset = address ? elf->offset_of(*address) : std::nullopt;
        SymbolTable table(*elf, extra ? &*extra : nullptr);
        DataSymbols variables(*elf, extra ? &*extra : nullptr);
        val symbols = val::object();
        symbols.set("segments", to_table(load_segments(*elf)));
        symbols.set("objects", to_table(variables.objects()));
        symbols.set("variables", val(std::move(variables)));
        symbols.set("bounds", to_table(table.bounds()));
        symbols.set("table", val(std::move(table)));
        if (offset) symbols.set("anchorOffset", static_cast<double>(*offset));
        return symbols;
      },
      debug);
}

}  // namespace

EMSCRIPTEN_BINDINGS(binaries) {
  bind_sparse_file();
  emscripten::class_<DataSymbols>("DataSymbols").function("name", &DataSymbols::name);
  emscripten::class_<SymbolTable>("SymbolTable")
      .function("name", &SymbolTable::name)
      .function("address", &SymbolTable::address);
  emscripten::function("identify", &identify);
  emscripten::function("readSymbols", &read_symbols, emscripten::allow_raw_pointers());
}

}  // namespace sightline::wasm
