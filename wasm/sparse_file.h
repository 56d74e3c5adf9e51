// Both modules read files this way.
#pragma once

#include <emscripten/bind.h>

#include "core/symbols/sparse_file.h"
#include "wasm/columns.h"

namespace sightline::wasm {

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

inline void bind_sparse_file() {
  emscripten::class_<SparseFile>("SparseFile")
      .constructor(+[](double size) { return std::make_unique<SparseFile>(static_cast<uint64_t>(size)); })
      .function(
          "supply", +[](SparseFile& file, double offset, const val& bytes) {
            file.supply(static_cast<uint64_t>(offset), from_array<uint8_t>(bytes));
          });
}

}  // namespace sightline::wasm
