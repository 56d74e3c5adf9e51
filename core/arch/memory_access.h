// Tells from the opcode of an A64 load or store how many bytes it accesses. A sample of Arm's Statistical
// Profiling Extension (SPE) has only the address, and telling false sharing from true sharing needs the bytes
// that each thread touches. The names of encoding classes and fields are those of "Loads and Stores" in the
// Arm Architecture Reference Manual (DDI 0487). `bits(x, high, low)` is the field x[high:low], and each
// `*_size` function returns bytes.

#pragma once

#include <array>

#include "core/arch/opcode_pattern.h"
#include "core/base/bytes.h"

namespace sightline {

struct MemoryAccess {
  /// The number of bytes, or zero if the opcode does not say.
  uint32_t size = 0;
  /// Whether the instruction both reads and writes the memory, as an atomic operation does.
  bool updates = false;
  /// Whether the base register is the stack pointer.
  bool on_stack = false;
};

namespace a64 {

/// The group "Loads and Stores". A pattern is {mask, value}. The patterns below hold only within this group,
/// and they overlap, so `access_size` tries them in this order and uses the first that matches.
constexpr OpcodePattern kLoadsAndStores{0x0a000000, 0x08000000};

constexpr OpcodePattern kSimdMultipleStructures{0x35000000, 0x04000000};  // LD1 to LD4, ST1 to ST4
constexpr OpcodePattern kSimdSingleStructure{0x35000000, 0x05000000};  // The same for one lane, LD1R to LD4R
constexpr OpcodePattern kCompareAndSwapPair{0xb4a00000, 0x00200000};   // CASP
constexpr OpcodePattern kExclusivePair{0xb4a00000, 0x80200000};        // LDXP, STXP
constexpr OpcodePattern kCompareAndSwap{0x34a00000, 0x00a00000};       // CAS
constexpr OpcodePattern kExclusiveRegisterOrOrdered{0x34200000, 0x00000000};  // LDXR, STXR, LDAR, STLR
constexpr OpcodePattern kLoadRegisterLiteral{0x31000000, 0x10000000};         // LDR from a label
constexpr OpcodePattern kMemoryTags{0x31200000, 0x11200000};                  // LDG, STG
constexpr OpcodePattern kLdaprStlrUnscaledImmediate{0x31200c00, 0x11000000};  // LDAPUR, STLUR
constexpr OpcodePattern kMemoryCopyAndMemorySet{0x31200000, 0x11000000};      // CPYP, SETP
constexpr OpcodePattern kRegisterPair{0x30000000, 0x20000000};                // LDP, STP, LDNP, STNP
constexpr OpcodePattern kAtomicMemoryOperations{0x35200c00, 0x30200000};      // LDADD, SWP, LDAPR

/// The V field says whether the data is in SIMD and floating-point registers.
constexpr bool uses_vector_registers(uint32_t opcode) { return bit(opcode, 26); }

constexpr uint32_t multiple_structures_size(uint32_t opcode) {
  // The field in bits 15 to 12 selects the number of registers. Zero stands for an unallocated encoding.
  constexpr std::array<uint32_t, 16> kRegisterCounts{4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
  const bool is_quadword = bit(opcode, 30);  // Q
  return kRegisterCounts[bits(opcode, 15, 12)] * (is_quadword ? 16 : 8);
}

constexpr uint32_t single_structure_size(uint32_t opcode) {
  const uint32_t elements = (bits(opcode, 13, 13) << 1 | bits(opcode, 21, 21)) + 1;  // opcode<0>:R
  const uint32_t scale = bits(opcode, 15, 14);
  const uint32_t size_field = bits(opcode, 11, 10);
  if (scale == 3) return elements << size_field;  // The load replicates each element to all lanes.
  if (scale == 2) return elements * (bit(size_field, 0) ? 8 : 4);
  return elements << scale;
}

constexpr uint32_t literal_size(uint32_t opcode) {
  const uint32_t opc = bits(opcode, 31, 30);
  if (uses_vector_registers(opcode)) return 4U << opc;
  return opc == 1 ? 8 : 4;
}

constexpr uint32_t register_pair_size(uint32_t opcode) {
  const uint32_t opc = bits(opcode, 31, 30);
  if (uses_vector_registers(opcode)) return 8U << opc;
  const bool is_ldpsw = opc == 1 && bit(opcode, 22);
  return opc == 0 || is_ldpsw ? 8 : 16;
}

/// `opcode` is in the group "Loads and Stores".
constexpr uint32_t access_size(uint32_t opcode) {
  constexpr uint32_t kTagGranuleBytes = 16;
  const uint32_t size_field = bits(opcode, 31, 30);
  if (kSimdMultipleStructures.matches(opcode)) return multiple_structures_size(opcode);
  if (kSimdSingleStructure.matches(opcode)) return single_structure_size(opcode);
  if (kCompareAndSwapPair.matches(opcode) || kExclusivePair.matches(opcode)) {
    const bool has_64_bit_registers = bit(opcode, 30);  // sz
    return has_64_bit_registers ? 16 : 8;
  }
  if (kCompareAndSwap.matches(opcode) || kExclusiveRegisterOrOrdered.matches(opcode)) return 1U << size_field;
  if (kLoadRegisterLiteral.matches(opcode)) return literal_size(opcode);
  if (kMemoryTags.matches(opcode)) return kTagGranuleBytes;
  if (kLdaprStlrUnscaledImmediate.matches(opcode)) return 1U << size_field;
  if (kMemoryCopyAndMemorySet.matches(opcode)) return 0;  // A register holds the size.
  if (kRegisterPair.matches(opcode)) return register_pair_size(opcode);

  // What remains are the atomic operations and the "Load/store register" classes, one for each addressing
  // mode.
  const bool is_q_register = uses_vector_registers(opcode) && bit(opcode, 23);
  return is_q_register ? 16 : 1U << size_field;
}

/// `opcode` is in the group "Loads and Stores".
constexpr bool is_read_modify_write(uint32_t opcode) {
  // Bits 15 to 12 are the fields o3:opc. Their values from 0 (LDADD) to 8 (SWP) modify memory. LDAPR, which
  // has a higher value, only loads.
  constexpr uint32_t kSwp = 8;
  if (kAtomicMemoryOperations.matches(opcode)) return bits(opcode, 15, 12) <= kSwp;
  return kCompareAndSwap.matches(opcode) || kCompareAndSwapPair.matches(opcode);
}

}  // namespace a64

/// Returns the size zero for an opcode outside the group "Loads and Stores", which includes SVE's accesses.
constexpr MemoryAccess decode_access(uint32_t opcode) {
  constexpr uint32_t kStackPointer = 31;
  if (!a64::kLoadsAndStores.matches(opcode)) return {};
  const bool has_base_register = !a64::kLoadRegisterLiteral.matches(opcode);
  const uint32_t base_register = bits(opcode, 9, 5);  // Rn
  return {.size = a64::access_size(opcode),
          .updates = a64::is_read_modify_write(opcode),
          .on_stack = has_base_register && base_register == kStackPointer};
}

}  // namespace sightline
