// Evaluates the DWARF expressions (DWARF 5, section 2.5) in unwind rules. Compilers use them for PLT stubs,
// signal frames, stacks that a function has aligned, and frames that hold SVE vectors.

#pragma once

#include "core/symbols/unwind/thread_state.h"

namespace sightline {

/// `cfa`, if given, is on the expression's stack at the start. Returns nothing if the expression is damaged,
/// has an operation that unwind rules do not use, or needs a register or memory that `state` lacks.
std::optional<uint64_t> evaluate(ByteView expression, const ThreadState& state, std::optional<uint64_t> cfa);

}  // namespace sightline
