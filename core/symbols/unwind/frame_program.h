// Runs the call frame instructions (DW_CFA_*) of a function, which DWARF 5 defines in section 6.4.2, to find
// the unwind rule at one of its addresses. A function's instructions are in its FDE (frame description
// entry), and are preceded by those of a CIE (common information entry), which many functions share.

#pragma once

#include <optional>

#include "core/symbols/unwind/unwind_rule.h"

namespace sightline {

/// The fields of a CIE that unwinding needs.
struct Cie {
  /// The instructions give distances in the code, and most offsets in the stack, in these units of bytes.
  uint64_t code_alignment = 1;
  int64_t data_alignment = 1;
  uint32_t return_register = 0;
  bool is_signal_frame = false;
  /// How its FDEs write addresses, as a DW_EH_PE_* value.
  uint8_t address_encoding = 0;
  /// Whether its FDEs have augmentation data before their instructions.
  bool has_augmentation_data = false;
  ByteView instructions;
};

/// Returns the rule at `distance` bytes from the start of the function, or nothing if the instructions are
/// damaged. The rule's expressions point into the instructions.
std::optional<UnwindRule> run_frame_program(const Cie& cie, ByteView fde_instructions, uint64_t distance);

}  // namespace sightline
