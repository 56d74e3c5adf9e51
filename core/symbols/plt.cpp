// Finds the stubs of the procedure linkage table (PLT), which have no symbols, so that they can be shown as
// `name@plt`. Stubs are recognized by their instructions, because their size varies with the linker and with
// branch protection. Each stub loads its target from a slot of the global offset table (GOT), and the
// relocation of that slot names the function. The names of Arm's encodings and fields are those of the Arm
// Architecture Reference Manual (DDI 0487).
//
// An `OpcodePattern` is {mask, value}. `bits(x, high, low)` is the field x[high:low]. Each `match_*` function
// returns nothing unless its instructions begin at `offset`, and square brackets in its comment enclose
// optional instructions.

#include "core/symbols/plt.h"

#include <algorithm>
#include <unordered_map>

#include "core/arch/opcode_pattern.h"

namespace sightline {
namespace {

/// The contents and the link-time address of a section of stubs.
struct PltSection {
  ByteView code;
  uint64_t address;

  /// Returns four bytes of code. Outside the section it returns zero, which matches no pattern.
  uint32_t word_at(size_t offset) const {
    const bool is_inside = offset < code.size() && code.size() - offset >= sizeof(uint32_t);
    return is_inside ? load<uint32_t>(code.data() + offset) : 0;
  }
};

/// What a stub's instructions say about the GOT slot from which they load the target.
struct GotLoad {
  uint64_t slot_address;
  /// Whether the stub begins four bytes before the matched instructions, with a landing pad (BTI, ENDBR64) or
  /// a switch from Thumb to Arm.
  bool has_prefix;
};

/// Matches `[bti c;] adrp x16, page; ldr x17, [x16, #offset]`.
std::optional<GotLoad> match_aarch64(const PltSection& plt, size_t offset) {
  constexpr OpcodePattern kBtiC{0xffffffff, 0xd503245f};     // "Hints"
  constexpr OpcodePattern kAdrpX16{0x9f00001f, 0x90000010};  // "PC-rel. addressing"
  // "Load/store register (unsigned immediate)"
  constexpr OpcodePattern kLdrX17FromX16{0xffc003ff, 0xf9400211};
  constexpr uint64_t kPageBytes = 4096;

  const uint32_t adrp = plt.word_at(offset);
  const uint32_t ldr = plt.word_at(offset + 4);
  if (!kAdrpX16.matches(adrp) || !kLdrX17FromX16.matches(ldr)) return std::nullopt;
  const int64_t distance_in_pages = signed_bits(adrp, 23, 5) * 4 + bits(adrp, 30, 29);  // immhi:immlo
  const uint64_t page = (plt.address + offset) / kPageBytes + static_cast<uint64_t>(distance_in_pages);
  const uint64_t offset_in_page = bits(ldr, 21, 10) * uint64_t{8};  // imm12
  return GotLoad{page * kPageBytes + offset_in_page, kBtiC.matches(plt.word_at(offset - 4))};
}

/// Expands the imm12 field of an A32 data-processing instruction: a byte, rotated right by an even number of
/// bits.
uint32_t a32_expand_immediate(uint32_t opcode) {
  return std::rotr(bits(opcode, 7, 0), 2 * static_cast<int>(bits(opcode, 11, 8)));
}

/// Matches `[bx pc; nop;] add ip, pc, #a; add ip, ip, #b; [add ip, ip, #c;] ldr pc, [ip, #d]!`.
std::optional<GotLoad> match_arm(const PltSection& plt, size_t offset) {
  constexpr OpcodePattern kThumbBxPc{0x0000ffff, 0x00004778};    // BX, encoding T1
  constexpr OpcodePattern kAddIpPc{0xfffff000, 0xe28fc000};      // ADR, encoding A1
  constexpr OpcodePattern kAddIpIp{0xfffff000, 0xe28cc000};      // ADD (immediate), encoding A1
  constexpr OpcodePattern kLdrPcFromIp{0xfffff000, 0xe5bcf000};  // LDR (immediate), encoding A1, pre-indexed
  // An A32 instruction that reads the PC gets its own address plus 8.
  constexpr uint32_t kPcOffset = 8;

  const uint32_t first = plt.word_at(offset);
  if (!kAddIpPc.matches(first)) return std::nullopt;
  uint32_t ip = static_cast<uint32_t>(plt.address + offset) + kPcOffset + a32_expand_immediate(first);
  size_t next = offset + 4;
  while (kAddIpIp.matches(plt.word_at(next))) {
    ip += a32_expand_immediate(plt.word_at(next));
    next += 4;
  }
  const uint32_t ldr = plt.word_at(next);
  if (!kLdrPcFromIp.matches(ldr)) return std::nullopt;
  const uint32_t slot_address = ip + bits(ldr, 11, 0);  // imm12
  return GotLoad{slot_address, kThumbBxPc.matches(plt.word_at(offset - 4))};
}

/// Matches `[endbr64;] [bnd] jmp *slot(%rip)`.
std::optional<GotLoad> match_x86_64(const PltSection& plt, size_t offset) {
  constexpr OpcodePattern kEndbr64{0xffffffff, 0xfa1e0ff3};         // F3 0F 1E FA
  constexpr OpcodePattern kBndPrefix{0x000000ff, 0x000000f2};       // F2
  constexpr OpcodePattern kJmpRipRelative{0x0000ffff, 0x000025ff};  // FF 25, and then a 32-bit displacement
  constexpr size_t kJmpOpcodeBytes = 2;
  constexpr size_t kJmpBytes = 6;

  const size_t jump = kBndPrefix.matches(plt.word_at(offset)) ? offset + 1 : offset;
  if (!kJmpRipRelative.matches(plt.word_at(jump))) return std::nullopt;
  const int64_t displacement = signed_bits(plt.word_at(jump + kJmpOpcodeBytes), 31, 0);
  const uint64_t next_instruction = plt.address + jump + kJmpBytes;
  return GotLoad{next_instruction + static_cast<uint64_t>(displacement),
                 kEndbr64.matches(plt.word_at(offset - 4))};
}

std::optional<GotLoad> match_got_load(uint16_t machine, const PltSection& plt, size_t offset) {
  if (machine == EM_ARM) return match_arm(plt, offset);
  if (machine == EM_X86_64) return match_x86_64(plt, offset);
  return match_aarch64(plt, offset);
}

/// Reads `.rela.plt` and its like. For the address of each GOT slot, returns a stub with its target filled
/// in, but not yet its `address` and `end`.
std::unordered_map<uint64_t, PltStub> read_targets_by_slot(const Elf& elf) {
  std::unordered_map<uint64_t, PltStub> targets;
  for (const ElfSection& section : elf.sections()) {
    const bool has_relocations = section.type == SHT_RELA || section.type == SHT_REL;
    if (!has_relocations || !elf.name_of(section).ends_with("plt")) continue;
    const bool has_symbols = section.link != SHN_UNDEF && section.link < elf.sections().size();
    for (const ElfRelocation& relocation : elf.relocations(section)) {
      const std::string_view name =
          has_symbols ? elf.symbol_name(elf.sections()[section.link], relocation.symbol) : "";
      // A local indirect function (IFUNC) has no symbol, and the addend is the address of its resolver.
      targets[relocation.address] = {.target = name, .resolver = relocation.addend};
    }
  }
  return targets;
}

}  // namespace

std::vector<PltStub> find_plt_stubs(const Elf& elf) {
  const auto targets = read_targets_by_slot(elf);
  std::vector<PltStub> stubs;
  for (const ElfSection& section : elf.sections()) {
    const std::string_view name = elf.name_of(section);
    if (name != ".plt" && name != ".iplt" && name != ".plt.sec") continue;
    const PltSection plt{elf.contents(section), section.address};
    for (size_t offset = 0; offset < plt.code.size(); offset += 4) {
      const auto got_load = match_got_load(elf.machine(), plt, offset);
      if (!got_load) continue;
      const auto target = targets.find(got_load->slot_address);
      if (target == targets.end()) continue;

      // A stub reaches to the end of its section, unless another stub follows and cuts it short.
      PltStub stub = target->second;
      stub.address = section.address + offset - (got_load->has_prefix ? 4 : 0);
      stub.has_prefix = got_load->has_prefix;
      stub.end = section.address + section.size;
      if (!stubs.empty() && stubs.back().address < stub.address) {
        stubs.back().end = std::min(stubs.back().end, stub.address);
      }
      stubs.push_back(stub);
    }
  }
  return stubs;
}

}  // namespace sightline
