// A stack machine for the DW_OP_* operations that occur in unwind rules (DWARF 5, section 2.5.1). It has no
// branches, so every expression ends. Any failure marks the cursor `code_` as failed, which stops the
// machine.

#include "core/symbols/unwind/expression.h"

#include <dwarf.h>

#include "core/base/byte_cursor.h"

namespace sightline {
namespace {

/// Returns nothing if the opcode is not that of an operation on two numbers.
std::optional<uint64_t> combine(uint8_t opcode, uint64_t left, uint64_t right) {
  switch (opcode) {
    case DW_OP_plus:
      return left + right;
    case DW_OP_minus:
      return left - right;
    case DW_OP_mul:
      return left * right;
    case DW_OP_and:
      return left & right;
    case DW_OP_or:
      return left | right;
    case DW_OP_shl:
      return right < 64 ? left << right : 0;
    case DW_OP_shr:
      return right < 64 ? left >> right : 0;
    case DW_OP_ge:
      return static_cast<int64_t>(left) >= static_cast<int64_t>(right);
    case DW_OP_lt:
      return static_cast<int64_t>(left) < static_cast<int64_t>(right);
    default:
      return std::nullopt;
  }
}

class Machine {
 public:
  Machine(ByteView expression, const ThreadState& state) : code_(expression), state_(state) {}

  std::optional<uint64_t> run(std::optional<uint64_t> initial) {
    if (initial) push(initial);
    while (!code_.at_end()) {
      const auto opcode = code_.read<uint8_t>();
      if (opcode == DW_OP_drop) {
        pop();
      } else {
        push(result_of(opcode));
      }
    }
    const uint64_t result = pop();
    return code_.failed() ? std::nullopt : std::optional(result);
  }

 private:
  /// Pops the operands of an operation, and returns what it pushes.
  std::optional<uint64_t> result_of(uint8_t opcode) {
    if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31) return opcode - DW_OP_lit0;
    if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31) return register_plus_offset(opcode - DW_OP_breg0);
    switch (opcode) {
      case DW_OP_bregx:
        return register_plus_offset(code_.uleb128());
      case DW_OP_const1u:
        return code_.read<uint8_t>();
      case DW_OP_const1s:
        return code_.read<int8_t>();
      case DW_OP_const2u:
        return code_.read<uint16_t>();
      case DW_OP_const2s:
        return code_.read<int16_t>();
      case DW_OP_const4u:
        return code_.read<uint32_t>();
      case DW_OP_const4s:
        return code_.read<int32_t>();
      case DW_OP_constu:
        return code_.uleb128();
      case DW_OP_consts:
        return code_.sleb128();
      case DW_OP_plus_uconst:
        return pop() + code_.uleb128();
      case DW_OP_deref:
        return state_.read_stack(pop());
      default: {
        const uint64_t right = pop();
        return combine(opcode, pop(), right);
      }
    }
  }

  std::optional<uint64_t> register_plus_offset(uint64_t number) {
    const auto offset = static_cast<uint64_t>(code_.sleb128());
    const std::optional<uint64_t> value = state_.get(number);
    return value ? std::optional(*value + offset) : std::nullopt;
  }

  void push(std::optional<uint64_t> value) {
    if (!value || depth_ == stack_.size()) {
      code_.fail();
      return;
    }
    stack_[depth_] = *value;
    ++depth_;
  }

  uint64_t pop() {
    if (depth_ == 0) {
      code_.fail();
      return 0;
    }
    --depth_;
    return stack_[depth_];
  }

  ByteCursor code_;
  const ThreadState& state_;
  std::array<uint64_t, 16> stack_{};
  size_t depth_ = 0;
};

}  // namespace

std::optional<uint64_t> evaluate(ByteView expression, const ThreadState& state, std::optional<uint64_t> cfa) {
  return Machine(expression, state).run(cfa);
}

}  // namespace sightline
