#include <emscripten/bind.h>

#include "core/image/symbol_table.h"
#include "wasm/columns.h"

namespace sightline::wasm {
namespace {

/// Runs `step`, and turns a NeedBytes into the answer `{ need: { offset, size, debug } }`.
template <class Step>
val or_need(Step step, const SparseFile* debug = nullptr) {
  try {
    return step();
  } catch (const NeedBytes& missing) {
    val need = val::object();
    need.set("offset", static_cast<double>(missing.offset));
    need.set("size", static_cast<double>(missing.size));
    need.set("debug", missing.file == debug);
    val answer = val::object();
    answer.set("need", need);
    return answer;
  }
}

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
        val symbols = val::object();
        symbols.set("bounds", to_table(table.bounds()));
        symbols.set("table", std::move(table));
        if (offset) symbols.set("anchorOffset", static_cast<double>(*offset));
        return symbols;
      },
      debug);
}

}  // namespace

EMSCRIPTEN_BINDINGS(binaries) {
  emscripten::class_<SparseFile>("SparseFile")
      .constructor(+[](double size) { return std::make_unique<SparseFile>(static_cast<uint64_t>(size)); })
      .function(
          "supply", +[](SparseFile& file, double offset, const val& bytes) {
            file.supply(static_cast<uint64_t>(offset), from_array<uint8_t>(bytes));
          });
  emscripten::class_<SymbolTable>("SymbolTable")
      .function("name", &SymbolTable::name)
      .function("address", &SymbolTable::address);
  emscripten::function("identify", &identify);
  emscripten::function("readSymbols", &read_symbols, emscripten::allow_raw_pointers());
}

}  // namespace sightline::wasm
