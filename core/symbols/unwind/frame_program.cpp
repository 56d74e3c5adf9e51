// An interpreter of DWARF's call frame instructions (DWARF 5, section 6.4.2). The instructions describe a
// table with a row for each address of a function. A row says how to compute the CFA, which is the caller's
// stack pointer, and where each of the caller's registers was saved. Each instruction either changes the
// current row, or advances the address to which the row applies. The interpreter stops at the wanted address.

#include "core/symbols/unwind/frame_program.h"

#include <dwarf.h>

#include <array>

#include "core/base/byte_cursor.h"

namespace sightline {
namespace {

using Kind = RegisterRule::Kind;

/// Compilers nest DW_CFA_remember_state only one deep, so more than this is taken for damage.
constexpr size_t kMaxRememberedRows = 16;
/// AArch64 uses these two opcodes to say that the return address is signed from here on, or no longer is.
constexpr uint8_t kNegateRaState = 0x2d, kNegateRaStateWithPc = 0x2c;

struct Row {
  CfaRule cfa;
  std::array<RegisterRule, kUnwoundRegisterCount> registers;
};

class FrameProgram {
 public:
  FrameProgram(const Cie& cie, uint64_t wanted_distance) : cie_(cie), wanted_distance_(wanted_distance) {}

  /// Returns false if the instructions are damaged.
  bool run(ByteView instructions) {
    code_ = ByteCursor(instructions);
    while (!code_.at_end() && distance_ <= wanted_distance_) step();
    return !code_.failed();
  }

  /// DW_CFA_restore goes back to the rules that hold when this is called, which is after the CIE has run.
  void keep_initial_row() { initial_row_ = row_; }

  UnwindRule rule() const {
    UnwindRule rule{row_.cfa, {}, cie_.return_register, cie_.is_signal_frame};
    for (const RegisterRule& saved : row_.registers) {
      if (saved.kind != Kind::kUnchanged) rule.registers.push_back(saved);
    }
    return rule;
  }

 private:
  void step() {
    const auto opcode = code_.read<uint8_t>();
    // Three instructions have their opcode in the top two bits, and their first operand in the other six.
    const uint32_t operand = bits(opcode, 5, 0);
    switch (opcode - operand) {
      case DW_CFA_advance_loc:
        advance(operand);
        break;
      case DW_CFA_offset:
        set(operand, Kind::kAtOffset, unsigned_offset());
        break;
      case DW_CFA_restore:
        restore(operand);
        break;
      default:
        if (!change_cfa(opcode) && !change_row(opcode)) change_register(opcode);
    }
  }

  /// This and the next method return false if the opcode is none of theirs.
  bool change_cfa(uint8_t opcode) {
    CfaRule& cfa = row_.cfa;
    switch (opcode) {
      case DW_CFA_def_cfa:
        cfa = {.base_register = code_.uleb128(), .offset = static_cast<int64_t>(code_.uleb128())};
        return true;
      case DW_CFA_def_cfa_sf:
        cfa = {.base_register = code_.uleb128(), .offset = signed_offset()};
        return true;
      case DW_CFA_def_cfa_register:
        cfa = {.base_register = code_.uleb128(), .offset = cfa.offset};
        return true;
      case DW_CFA_def_cfa_offset:
        cfa.offset = static_cast<int64_t>(code_.uleb128());
        return true;
      case DW_CFA_def_cfa_offset_sf:
        cfa.offset = signed_offset();
        return true;
      case DW_CFA_def_cfa_expression:
        cfa.expression = expression();
        return true;
      default:
        return false;
    }
  }

  bool change_row(uint8_t opcode) {
    switch (opcode) {
      case DW_CFA_advance_loc1:
        advance(code_.read<uint8_t>());
        return true;
      case DW_CFA_advance_loc2:
        advance(code_.read<uint16_t>());
        return true;
      case DW_CFA_advance_loc4:
        advance(code_.read<uint32_t>());
        return true;
      case DW_CFA_remember_state:
        remembered_.push_back(row_);
        if (remembered_.size() > kMaxRememberedRows) code_.fail();
        return true;
      case DW_CFA_restore_state:
        restore_state();
        return true;
      case DW_CFA_GNU_args_size:
        code_.uleb128();
        return true;
      // The unwinder removes the signature from every return address, so it need not know which are signed.
      case kNegateRaState:
      case kNegateRaStateWithPc:
      case DW_CFA_nop:
        return true;
      default:
        return false;
    }
  }

  /// Runs an instruction whose first operand is a register. Any other opcode is damage.
  void change_register(uint8_t opcode) {
    const uint64_t number = code_.uleb128();
    switch (opcode) {
      case DW_CFA_offset_extended:
        set(number, Kind::kAtOffset, unsigned_offset());
        break;
      case DW_CFA_offset_extended_sf:
        set(number, Kind::kAtOffset, signed_offset());
        break;
      case DW_CFA_val_offset:
        set(number, Kind::kIsOffset, unsigned_offset());
        break;
      case DW_CFA_val_offset_sf:
        set(number, Kind::kIsOffset, signed_offset());
        break;
      case DW_CFA_register:
        set(number, Kind::kInRegister, static_cast<int64_t>(code_.uleb128()));
        break;
      case DW_CFA_expression:
        set(number, Kind::kAtExpression, /*operand=*/0, expression());
        break;
      case DW_CFA_val_expression:
        set(number, Kind::kIsExpression, /*operand=*/0, expression());
        break;
      case DW_CFA_undefined:
        set(number, Kind::kUndefined, /*operand=*/0);
        break;
      case DW_CFA_same_value:
        set(number, Kind::kUnchanged, /*operand=*/0);
        break;
      case DW_CFA_restore_extended:
        restore(number);
        break;
      default:
        code_.fail();
    }
  }

  void advance(uint64_t units) { distance_ += units * cie_.code_alignment; }

  void set(uint64_t number, Kind kind, int64_t operand, ByteView expression = {}) {
    if (number >= kUnwoundRegisterCount) return;
    const auto index = static_cast<uint32_t>(number);
    row_.registers[index] = {index, kind, operand, expression};
  }

  void restore(uint64_t number) {
    if (number >= kUnwoundRegisterCount) return;
    const auto index = static_cast<uint32_t>(number);
    row_.registers[index] = initial_row_.registers[index];
  }

  void restore_state() {
    if (remembered_.empty()) {
      code_.fail();
      return;
    }
    row_ = remembered_.back();
    remembered_.pop_back();
  }

  /// The product is unsigned, so that damaged operands wrap around and do not overflow.
  int64_t in_bytes(uint64_t units) const {
    return static_cast<int64_t>(units * static_cast<uint64_t>(cie_.data_alignment));
  }
  int64_t unsigned_offset() { return in_bytes(code_.uleb128()); }
  int64_t signed_offset() { return in_bytes(static_cast<uint64_t>(code_.sleb128())); }
  ByteView expression() { return code_.bytes(code_.uleb128()); }

  const Cie& cie_;
  /// These count bytes from the start of the function. `row_` applies from `distance_` on.
  uint64_t wanted_distance_;
  uint64_t distance_ = 0;
  ByteCursor code_{{}};
  Row row_;
  Row initial_row_;
  std::vector<Row> remembered_;
};

}  // namespace

std::optional<UnwindRule> run_frame_program(const Cie& cie, ByteView fde_instructions, uint64_t distance) {
  FrameProgram program(cie, distance);
  if (!program.run(cie.instructions)) return std::nullopt;
  program.keep_initial_row();
  if (!program.run(fde_instructions)) return std::nullopt;
  return program.rule();
}

}  // namespace sightline
