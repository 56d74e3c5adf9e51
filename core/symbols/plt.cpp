#include "core/symbols/plt.h"

#include <algorithm>
#include <unordered_map>

namespace sightline {
namespace {

/// A stub's load from the global offset table.
struct SlotLoad {
  uint64_t slot;
  uint32_t prefix;  ///< bytes of the stub before the instruction that was matched
};

struct Words {
  ByteView code;
  /// Zero outside the section, which matches no pattern.
  uint32_t operator[](size_t at) const {
    return at < code.size() && code.size() - at >= 4 ? load<uint32_t>(code.data() + at) : 0;
  }
};

// [bti c;] adrp x16, page; ldr x17, [x16, offset]
std::optional<SlotLoad> match_aarch64(Words words, size_t at, uint64_t address) {
  constexpr uint32_t kBtiC = 0xd503245f;
  const uint32_t adrp = words[at];
  const uint32_t ldr = words[at + 4];
  if ((adrp & 0x9f00001f) != 0x90000010 || (ldr & 0xffc003ff) != 0xf9400211) return std::nullopt;
  const int64_t pages = signed_bits(adrp, 23, 5) * 4 + bits(adrp, 30, 29);
  const uint64_t page = (address & ~uint64_t{0xfff}) + static_cast<uint64_t>(pages) * 4096;
  return SlotLoad{page + uint64_t{bits(ldr, 21, 10)} * 8, words[at - 4] == kBtiC ? 4U : 0U};
}

// [bx pc; nop;] add ip, pc, #a; add ip, ip, #b [twice]; ldr pc, [ip, #c]!
std::optional<SlotLoad> match_arm(Words words, size_t at, uint64_t address) {
  constexpr uint32_t kThumbBxPc = 0x4778;
  const auto immediate = [](uint32_t add) {
    return std::rotr(bits(add, 7, 0), 2 * static_cast<int>(bits(add, 11, 8)));
  };
  if (words[at] >> 12 != 0xe28fc) return std::nullopt;
  uint32_t slot = static_cast<uint32_t>(address) + 8 + immediate(words[at]);
  size_t next = at + 4;
  for (; words[next] >> 12 == 0xe28cc; next += 4) slot += immediate(words[next]);
  if (words[next] >> 12 != 0xe5bcf) return std::nullopt;
  return SlotLoad{slot + bits(words[next], 11, 0), bits(words[at - 4], 15, 0) == kThumbBxPc ? 4U : 0U};
}

// [endbr64;] [bnd] jmp *slot(%rip)
std::optional<SlotLoad> match_x86(Words words, size_t at, uint64_t address) {
  constexpr uint32_t kEndBranch = 0xfa1e0ff3, kBound = 0xf2, kJump = 0x25ff;
  const size_t jump = at + (bits(words[at], 7, 0) == kBound ? 1 : 0);
  if (bits(words[jump], 15, 0) != kJump) return std::nullopt;
  const auto distance = static_cast<uint64_t>(signed_bits(words[jump + 2], 31, 0));
  return SlotLoad{address + (jump - at) + 6 + distance, words[at - 4] == kEndBranch ? 4U : 0U};
}

std::unordered_map<uint64_t, PltStub> targets_by_slot(const Elf& elf) {
  std::unordered_map<uint64_t, PltStub> targets;
  for (const ElfSection& section : elf.sections()) {
    if ((section.type != elf::kRela && section.type != elf::kRel) || !elf.name_of(section).ends_with("plt"))
      continue;
    const bool has_symbols = section.link != 0 && section.link < elf.sections().size();
    const auto symbols = has_symbols ? elf.symbols(elf.sections()[section.link]) : std::vector<ElfSymbol>{};
    for (const ElfRelocation& relocation : elf.relocations(section)) {
      targets[relocation.address] = {
          .target = relocation.symbol < symbols.size() ? symbols[relocation.symbol].name : "",
          .resolver = relocation.addend};
    }
  }
  return targets;
}

}  // namespace

std::vector<PltStub> find_plt_stubs(const Elf& elf) {
  const auto match = elf.machine() == elf::kMachineArm   ? match_arm
                     : elf.machine() == elf::kMachineX86 ? match_x86
                                                         : match_aarch64;
  const auto targets = targets_by_slot(elf);
  std::vector<PltStub> stubs;
  for (const ElfSection& section : elf.sections()) {
    const std::string_view name = elf.name_of(section);
    if (name != ".plt" && name != ".iplt" && name != ".plt.sec") continue;
    const Words words{elf.contents(section)};
    for (size_t at = 0; at < words.code.size(); at += 4) {
      const auto found = match(words, at, section.address + at);
      const auto target = found ? targets.find(found->slot) : targets.end();
      if (target == targets.end()) continue;
      PltStub stub = target->second;
      stub.address = section.address + at - found->prefix;
      stub.end = section.address + section.size;
      if (!stubs.empty() && stubs.back().address < stub.address)
        stubs.back().end = std::min(stubs.back().end, stub.address);
      stubs.push_back(stub);
    }
  }
  return stubs;
}

}  // namespace sightline
