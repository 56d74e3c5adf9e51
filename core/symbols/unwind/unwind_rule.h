// An unwind rule says how to get from the registers of a function, at one of its instructions, to those of
// its caller. It is one row of the table in DWARF 5, section 6.4, "Call Frame Information". The CFA, or
// canonical frame address, is the value that the stack pointer had just before the call. Registers have their
// DWARF numbers.

#pragma once

#include <vector>

#include "core/base/bytes.h"

namespace sightline {

/// Rules for higher registers, such as those of floating point, are ignored. The highest that unwinding needs
/// is AArch64's VG, the length of an SVE vector, on which the size of a stack frame can depend.
constexpr uint32_t kUnwoundRegisterCount = 47;

/// Where the value is that a register had in the caller.
struct RegisterRule {
  enum class Kind : uint8_t {
    kUnchanged,
    kUndefined,
    /// The value was saved at the address CFA + `operand`.
    kAtOffset,
    /// The value is CFA + `operand`.
    kIsOffset,
    /// The value is in the register with the number `operand`.
    kInRegister,
    /// The value was saved at the address that `expression` computes.
    kAtExpression,
    kIsExpression,
  };

  uint32_t number = 0;
  Kind kind = Kind::kUnchanged;
  int64_t operand = 0;
  ByteView expression;
};

/// The CFA is what `expression` computes or, if that is empty, a register plus an offset.
struct CfaRule {
  uint64_t base_register = 0;
  int64_t offset = 0;
  ByteView expression;
};

struct UnwindRule {
  CfaRule cfa;
  /// The rules of the registers whose values differ in the caller.
  std::vector<RegisterRule> registers;
  /// The register that holds the return address once those rules have been applied.
  uint32_t return_register = 0;
  /// Whether this is the frame that the kernel makes for a signal handler. Its "caller" was interrupted, so
  /// the caller's address is that of the next instruction to run, and does not follow a call.
  bool is_signal_frame = false;
};

}  // namespace sightline
