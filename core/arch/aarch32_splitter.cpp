// Divides 32-bit Arm code into its instructions and the data between them. The encodings are those of the Arm
// Architecture Reference Manual (DDI 0487), part F. A literal is a constant that lies in the code, and that
// an instruction loads relative to the PC. A `position` counts bytes from the start of the code.

#include "core/arch/aarch32_splitter.h"

#include <algorithm>
#include <optional>

#include "core/arch/opcode_pattern.h"

namespace sightline {
namespace {

// These are the loads of a literal that lies after the instruction. The first halfword of a Thumb instruction
// is in the low bits of its pattern.
constexpr OpcodePattern kArmLdrLiteral{0x0fff0000, 0x059f0000};        // LDR (literal), encoding A1
constexpr OpcodePattern kArmLdrdLiteral{0x0fff00f0, 0x01cf00d0};       // LDRD (literal), encoding A1
constexpr OpcodePattern kArmVldrLiteral{0x0fbf0e00, 0x0d9f0a00};       // VLDR (literal), encoding A1
constexpr OpcodePattern kThumbLdrLiteral{0x0000f800, 0x00004800};      // LDR (literal), encoding T1
constexpr OpcodePattern kThumbWideLdrLiteral{0x0000ffff, 0x0000f8df};  // LDR (literal), encoding T2
constexpr OpcodePattern kThumbLdrdLiteral{0x0000ffff, 0x0000e9df};     // LDRD (literal), encoding T1
constexpr OpcodePattern kThumbVldrLiteral{0x0e00ffbf, 0x0a00ed9f};     // VLDR (literal), encoding T1

/// TBB and TBH with the PC as their base, whose table of branch distances follows the instruction.
constexpr OpcodePattern kThumbTableBranch{0xffe0ffff, 0xf000e8df};

// GCC's other form of a `switch` loads from a table of words: `adr r2, table; ldr r3, [r2, r3, lsl #2]`.
constexpr OpcodePattern kThumbAdr{0x0000f800, 0x0000a000};         // ADR, encoding T1
constexpr OpcodePattern kThumbLdrIndexed{0x0ff0fff0, 0x0020f850};  // LDR (register), encoding T2
// Before either form, the index is compared with the number of the table's last entry.
constexpr OpcodePattern kThumbCmp{0x0000f800, 0x00002800};      // CMP (immediate), encoding T1
constexpr OpcodePattern kThumbWideCmp{0xff00fff0, 0x0f00f1b0};  // CMP (immediate), encoding T2, up to 255

/// IT. With a mask of zero in bits 3 to 0, the encoding is a hint such as NOP.
constexpr OpcodePattern kThumbItOrHint{0x0000ff00, 0x0000bf00};

struct Literal {
  /// The distance in bytes from the value of the PC, rounded down to a word.
  uint32_t distance;
  uint32_t size;
};

std::optional<Literal> literal_of_arm(uint32_t opcode) {
  if (kArmLdrLiteral.matches(opcode)) return Literal{bits(opcode, 11, 0), 4};
  if (kArmLdrdLiteral.matches(opcode)) return Literal{bits(opcode, 11, 8) << 4 | bits(opcode, 3, 0), 8};
  if (kArmVldrLiteral.matches(opcode)) return Literal{4 * bits(opcode, 7, 0), bit(opcode, 8) ? 8U : 4U};
  return std::nullopt;
}

std::optional<Literal> literal_of_thumb(uint32_t opcode) {
  const uint32_t second = bits(opcode, 31, 16);
  if (kThumbLdrLiteral.matches(opcode)) return Literal{4 * bits(opcode, 7, 0), 4};
  if (kThumbWideLdrLiteral.matches(opcode)) return Literal{bits(second, 11, 0), 4};
  if (kThumbLdrdLiteral.matches(opcode)) return Literal{4 * bits(second, 7, 0), 8};
  if (kThumbVldrLiteral.matches(opcode)) return Literal{4 * bits(second, 7, 0), bit(second, 8) ? 8U : 4U};
  return std::nullopt;
}

/// The architecture's ITSTATE. Bits 7 to 4 are the condition of the next instruction, and bits 3 to 0 are
/// zero outside an IT block.
class ItState {
 public:
  uint8_t condition() const {
    return bits(state_, 3, 0) == 0 ? kOutsideItBlock : static_cast<uint8_t>(bits(state_, 7, 4));
  }

  /// Moves past an instruction, as the manual's ITAdvance() does.
  void advance(uint32_t opcode) {
    if (kThumbItOrHint.matches(opcode) && bits(opcode, 3, 0) != 0) {
      state_ = bits(opcode, 7, 0);
    } else if (bits(state_, 2, 0) == 0) {
      state_ = 0;
    } else {
      state_ = bits(state_, 7, 5) << 5 | bits(state_, 3, 0) << 1;
    }
  }

 private:
  uint32_t state_ = 0;
};

struct Comparison {
  uint32_t compared_register;
  uint32_t immediate;
};

class Splitter {
 public:
  explicit Splitter(const Aarch32Code& code)
      : code_(code), is_data_(code.bytes.size(), code.kind == CodeKind::kData) {}

  /// One pass is enough, because only data that lies after the instruction that reads it is recognized. Such
  /// data has been marked by the time that the pass reaches it.
  std::vector<Instruction> split() {
    std::vector<Instruction> instructions;
    for (size_t position = 0; position < code_.bytes.size(); position += instructions.back().size) {
      const std::optional<Instruction> instruction = read_instruction(position);
      instructions.push_back(instruction ? *instruction : read_data(position));
      if (!instruction) {
        it_state_ = {};
        continue;
      }
      if (code_.kind == CodeKind::kThumb) it_state_.advance(instruction->opcode);
      if (code_.may_contain_data) mark_data_used_by(instruction->opcode, position);
    }
    return instructions;
  }

 private:
  /// Returns a little-endian number. Bytes beyond the end of the code read as zero.
  uint32_t number_at(size_t position, size_t size) const {
    uint32_t number = 0;
    for (size_t n = 0; n < size && position + n < code_.bytes.size(); ++n) {
      number |= uint32_t{code_.bytes[position + n]} << (8 * n);
    }
    return number;
  }

  /// Returns nothing if the instruction would overlap data, or reach beyond the end of the code.
  std::optional<Instruction> read_instruction(size_t position) const {
    const auto first_halfword = static_cast<uint16_t>(number_at(position, 2));
    const uint8_t size = code_.kind == CodeKind::kThumb ? thumb_instruction_size(first_halfword) : 4;
    const size_t last = position + size - 1;
    if (last >= code_.bytes.size() || is_data_[position] || is_data_[last]) return std::nullopt;
    return Instruction{number_at(position, size), size, code_.kind, it_state_.condition()};
  }

  /// Returns the largest aligned word, halfword or byte that takes nothing from the next instruction.
  Instruction read_data(size_t position) const {
    const auto fits = [&](size_t size) {
      const size_t last = position + size - 1;
      const bool is_aligned = (code_.address + position) % size == 0;
      return is_aligned && last < code_.bytes.size() && is_data_[last] == is_data_[position];
    };
    uint8_t size = 4;
    while (!fits(size)) size /= 2;
    return {number_at(position, size), size, CodeKind::kData};
  }

  void mark_data(size_t from, size_t until) {
    for (size_t position = from; position < std::min(until, is_data_.size()); ++position) {
      is_data_[position] = true;
    }
  }

  /// Returns the position to which an instruction adds when it addresses a literal: the PC, rounded down to a
  /// word. The PC is the instruction's own address plus 4 in Thumb code, and plus 8 in Arm code.
  size_t literal_base(size_t position) const {
    const size_t pc = position + (code_.kind == CodeKind::kThumb ? 4 : 8);
    return pc - static_cast<size_t>((code_.address + pc) % 4);
  }

  void mark_data_used_by(uint32_t opcode, size_t position) {
    const bool is_thumb = code_.kind == CodeKind::kThumb;
    if (const auto literal = is_thumb ? literal_of_thumb(opcode) : literal_of_arm(opcode)) {
      const size_t start = literal_base(position) + literal->distance;
      mark_data(start, start + literal->size);
    } else if (is_thumb) {
      mark_switch_table(opcode, position);
    }
  }

  /// Follows the Thumb instructions of a `switch`, and marks its table at the instruction that reads it.
  void mark_switch_table(uint32_t opcode, size_t position) {
    if (kThumbCmp.matches(opcode)) comparison_ = {bits(opcode, 10, 8), bits(opcode, 7, 0)};
    if (kThumbWideCmp.matches(opcode)) comparison_ = {bits(opcode, 3, 0), bits(opcode, 23, 16)};
    // TBB, TBH and the indexed LDR all have their index register in these bits. Without a comparison of that
    // register, the number of entries is unknown: a table of branch distances is then ended by its targets
    // alone, and a table of words is not marked.
    const uint32_t index_register = bits(opcode, 19, 16);
    const bool is_index_checked = comparison_ && comparison_->compared_register == index_register;
    const size_t entries = is_index_checked ? size_t{comparison_->immediate} + 1 : 0;

    if (kThumbTableBranch.matches(opcode)) {
      const size_t start = position + 4;
      const size_t entry_size = bit(opcode, 20) ? 2 : 1;
      size_t end = end_of_branch_table(start, entry_size);
      // A table of bytes is padded to whole halfwords.
      if (is_index_checked) end = std::min(end, start + (entries * entry_size + 1) / 2 * 2);
      mark_data(start, end);
    } else if (kThumbLdrIndexed.matches(opcode) && position >= 2) {
      const uint32_t previous = number_at(position - 2, 2);
      const bool has_set_base = kThumbAdr.matches(previous) && bits(previous, 10, 8) == bits(opcode, 3, 0);
      const size_t start = literal_base(position - 2) + 4 * size_t{bits(previous, 7, 0)};
      if (has_set_base) mark_data(start, start + 4 * entries);
    }
  }

  /// Each entry is a distance in halfwords from the table's start. The table ends no later than its nearest
  /// target.
  size_t end_of_branch_table(size_t start, size_t entry_size) const {
    size_t end = code_.bytes.size();
    for (size_t entry = start; entry < end; entry += entry_size) {
      const size_t target = start + 2 * size_t{number_at(entry, entry_size)};
      // The padding after a table of bytes is no entry, and can seem to lead into the table.
      if (target > entry) end = std::min(end, target);
    }
    return end;
  }

  const Aarch32Code& code_;
  /// Whether each byte of the code is known to be data.
  std::vector<bool> is_data_;
  ItState it_state_;
  /// The most recent comparison of a register with a constant.
  std::optional<Comparison> comparison_;
};

}  // namespace

std::vector<Instruction> split_aarch32(const Aarch32Code& code) { return Splitter(code).split(); }

}  // namespace sightline
