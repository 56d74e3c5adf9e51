// The second module, which is loaded when code is first looked at. web/core/inspector.ts has its
// types.
#include "core/arch/disassembler.h"
#include "core/symbols/dwarf/source_map.h"
#include "core/symbols/dwarf/variables.h"
#include "wasm/sparse_file.h"

namespace sightline::wasm {
namespace {

class DebugInfo {
 public:
  explicit DebugInfo(const Elf& elf)
      : file_(elf), units_(file_.units()), sources_(units_), variables_(units_) {}

  std::string problem() const { return file_.problem(); }

  val frames_at(uint64_t address) {
    val frames = val::array();
    for (const dwarf::SourceFrame& each : sources_.frames_at(address)) {
      val frame = val::object();
      if (!each.inlined.empty()) frame.set("inlined", each.inlined);
      frame.set("file", each.file);
      frame.set("line", each.line);
      frames.call<void>("push", frame);
    }
    return frames;
  }

  val lines_at(uint64_t address, size_t instructions) {
    std::vector<const std::string*> names;
    std::vector<uint32_t> files(instructions);
    std::vector<uint32_t> lines(instructions);
    for (size_t n = 0; n < instructions; ++n) {
      const auto [name, line] = sources_.line_at(address + 4 * uint64_t{n});
      if (name == nullptr) continue;
      files[n] = static_cast<uint32_t>(std::ranges::find(names, name) - names.begin());
      if (files[n] == names.size()) names.push_back(name);
      lines[n] = line;
    }
    val table = val::object();
    table.set("names", val::array());
    for (const std::string* name : names) table["names"].call<void>("push", *name);
    table.set("file", to_array(files));
    table.set("line", to_array(lines));
    return table;
  }

  std::string checksum_of(const std::string& path) { return sources_.checksum_of(path); }

  val files() {
    val names = val::array();
    for (const std::string& name : sources_.files()) names.call<void>("push", name);
    return names;
  }

  val field_at(uint64_t address, uint64_t offset) {
    const auto found = variables_.field_at(address, offset);
    if (!found) return val::undefined();
    val field = val::object();
    field.set("path", found->path);
    field.set("offset", static_cast<double>(found->offset));
    field.set("size", static_cast<double>(found->size));
    return field;
  }

 private:
  dwarf::File file_;
  std::vector<dwarf::Die> units_;
  dwarf::SourceMap sources_;
  dwarf::Variables variables_;
};

val read_debug_info(const SparseFile& file) {
  return or_need([&] {
    const auto elf = Elf::parse(file);
    return elf ? val(std::make_shared<DebugInfo>(*elf)) : val::null();
  });
}

val disassemble(uint32_t opcode, uint64_t address) {
  static const Disassembler kDisassembler;
  const Disassembly found = kDisassembler.disassemble(opcode, address);
  val instruction = val::object();
  instruction.set("text", found.text);
  instruction.set("exit", static_cast<unsigned>(found.exit));
  instruction.set("conditional", found.conditional);
  instruction.set("target", found.target);
  return instruction;
}

}  // namespace

EMSCRIPTEN_BINDINGS(inspector) {
  bind_sparse_file();
  emscripten::class_<DebugInfo>("DebugInfo")
      .smart_ptr<std::shared_ptr<DebugInfo>>("DebugInfoPointer")
      .function("problem", &DebugInfo::problem)
      .function("framesAt", &DebugInfo::frames_at)
      .function("linesAt", &DebugInfo::lines_at)
      .function("files", &DebugInfo::files)
      .function("checksumOf", &DebugInfo::checksum_of)
      .function("fieldAt", &DebugInfo::field_at);
  emscripten::function("readDebugInfo", &read_debug_info);
  emscripten::function("isConditional", &is_conditional_branch);
  emscripten::function("disassemble", &disassemble);
}

}  // namespace sightline::wasm
