#include "core/symbols/data_symbols.h"
#include "core/symbols/kernel_module.h"
#include "core/symbols/symbol_table.h"
#include "wasm/sparse_file.h"

namespace sightline::wasm {
namespace {

val extent_of(const ElfSection& section) {
  val extent = val::object();
  extent.set("offset", static_cast<double>(section.offset));
  extent.set("size", static_cast<double>(section.size));
  return extent;
}

/// The compressed data of each section that has any, after its header.
val compressed_streams(const Elf& elf) {
  // GNU's own header is as long as Elf32_Chdr.
  constexpr uint64_t kElf32ChdrBytes = 12, kElf64ChdrBytes = 24;
  const val streams = val::array();
  for (ElfSection section : elf.sections()) {
    const bool is_gnu = elf.name_of(section).starts_with(".zdebug_");
    const uint64_t header_bytes = is_gnu || !elf.is_64_bit() ? kElf32ChdrBytes : kElf64ChdrBytes;
    if (!(section.compressed || is_gnu) || section.size < header_bytes) continue;
    section.offset += header_bytes;
    section.size -= header_bytes;
    streams.call<void>("push", extent_of(section));
  }
  return streams;
}

val identify(const SparseFile& file) {
  return or_need([&] {
    const auto elf = Elf::parse(file);
    if (!elf) return val::null();
    const ByteView id = elf->build_id();
    val identity = val::object();
    identity.set("buildId", to_array(Bytes(id.begin(), id.end())));
    identity.set("machine", elf->machine());
    identity.set("isMade", elf->section_named(".sightline") != nullptr);
    identity.set("isTruncated", elf->is_truncated());
    identity.set("isRelocatable", elf->is_relocatable());
    for (const auto& [key, name] :
         {std::pair("debugLink", ".gnu_debuglink"), {"debugData", ".gnu_debugdata"}}) {
      if (const ElfSection* section = elf->section_named(name)) identity.set(key, extent_of(*section));
    }
    identity.set("compressed", compressed_streams(*elf));
    identity.set("hasCode", elf->has_code());
    identity.set("hasSymtab", elf->has_section(elf::kSymtab));
    identity.set("hasDwarf", elf->has_dwarf());
    identity.set("isAarch64", elf->machine() == elf::kMachineAarch64);
    return identity;
  });
}

val read_module(const SparseFile& file) {
  return or_need([&] {
    const auto elf = Elf::parse(file);
    if (!elf) return val::null();
    const KernelModule module(*elf);
    val tables = val::object();
    tables.set("sections", to_table(module.sections));
    tables.set("symbols", to_table(module.symbols));
    tables.set("branches", to_table(module.branches));
    tables.set("names", val::array(module.names));
    return tables;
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
        if (address) symbols.set("anchorAddress", *address);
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
      .function("symbol", &SymbolTable::symbol)
      .function("address", &SymbolTable::address);
  emscripten::function("identify", &identify);
  emscripten::function("readModule", &read_module);
  emscripten::function("readSymbols", &read_symbols, emscripten::allow_raw_pointers());
}

}  // namespace sightline::wasm
