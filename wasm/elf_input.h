// How the functions that JavaScript calls read ELF files, in both WebAssembly modules (`sightline` and
// `inspector`). The core never waits for input: JavaScript fills a `SparseFile` with the ranges that it has
// read, and a function that lacks a range answers with `{ need: { offset, size, debug } }`. JavaScript then
// supplies that range and calls the function again. Inside C++, the lack of a range is the exception
// NeedBytes. `object(property<"name">(value), ...)` builds a JavaScript object.

#pragma once

#include "core/symbols/elf_file.h"
#include "core/symbols/sparse_file.h"
#include "wasm/objects.h"

namespace sightline::wasm {

/// `debug` tells whether the bytes are to come from the separate debug file.
inline auto need_answer(const NeedBytes& missing, const SparseFile* debug_file) {
  return object(property<"need">(object(property<"offset">(static_cast<double>(missing.offset)),
                                        property<"size">(static_cast<double>(missing.size)),
                                        property<"debug">(missing.file == debug_file))));
}

/// Returns what `read` makes of the parsed file, or the range that is needed first, or null if the file is
/// not ELF. `debug_file` is a second file that `read` may use.
template <class Read>
auto read_elf(const SparseFile& file, Read read, const SparseFile* debug_file = nullptr) {
  using Need = decltype(need_answer(std::declval<NeedBytes>(), debug_file));
  using Answer = Output<OneOf<std::invoke_result_t<Read, const Elf&>, Need, TypeScript<"null">>>;
  try {
    const std::optional<Elf> elf = Elf::parse(file);
    if (!elf) return Answer(val::null());
    return Answer(read(*elf));
  } catch (const NeedBytes& missing) {
    return Answer(need_answer(missing, debug_file));
  }
}

inline void bind_sparse_file() {
  emscripten::class_<SparseFile>("SparseFile")
      .constructor(+[](double size) { return std::make_unique<SparseFile>(static_cast<uint64_t>(size)); })
      .function(
          "supply(offset, bytes)", +[](SparseFile& file, double offset, const Input<Bytes>& bytes) {
            file.supply(static_cast<uint64_t>(offset), bytes.read());
          });
}

}  // namespace sightline::wasm
