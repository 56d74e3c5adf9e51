#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/symbols/sparse_file.h"

namespace sightline {

namespace elf {
constexpr uint16_t kMachineArm = 40, kMachineX86 = 62, kMachineAarch64 = 183;
constexpr uint32_t kSegmentLoad = 1, kSegmentNote = 4, kSegmentUnwindIndex = 0x6474e550;
constexpr uint32_t kSymtab = 2, kRela = 4, kNote = 7, kNoBits = 8, kRel = 9, kDynsym = 11;
constexpr uint8_t kNoType = 0, kObject = 1, kFunction = 2, kIndirectFunction = 10;
constexpr uint8_t kLocal = 0, kGlobal = 1, kWeak = 2;
constexpr uint8_t kInternal = 1, kHidden = 2;
}  // namespace elf

struct ElfSegment {
  uint32_t type;
  bool executable;
  uint64_t offset, address, file_size, memory_size;
};

struct ElfSection {
  uint32_t name, type;
  bool executable, compressed;
  uint64_t address, offset, size;
  uint32_t link, info;
  uint64_t alignment;
};

struct ElfSymbol {
  std::string_view name;
  uint64_t address, size;
  uint8_t type, binding, visibility;
  uint16_t section;
};

struct ElfRelocation {
  uint64_t address;
  uint32_t symbol, type;
  uint64_t addend;
};

/// A little-endian ELF file of either class. Every member can throw NeedBytes. Views point into the file.
class Elf {
 public:
  static std::optional<Elf> parse(const SparseFile& file);

  uint16_t machine() const { return machine_; }
  /// An object file or a kernel module, whose sections have no addresses yet.
  bool is_relocatable() const { return relocatable_; }
  /// Whether the file ends before its headers say that it does.
  bool is_truncated() const { return truncated_; }
  bool is_64_bit() const { return wide_; }
  const std::vector<ElfSegment>& segments() const { return segments_; }
  const std::vector<ElfSection>& sections() const { return sections_; }

  ByteView build_id() const;
  /// False for a separate debug file, whose text has been taken out.
  bool has_code() const;
  bool has_section(uint32_t type) const;
  bool has_dwarf() const;
  const ElfSection* section_named(std::string_view name) const;
  std::string_view name_of(const ElfSection& section) const;
  ByteView contents(const ElfSection& section) const;
  ByteView contents(const ElfSegment& segment) const;
  /// Asks for the bytes that `symbols` will need.
  void require_symbols(const ElfSection& table) const;
  std::vector<ElfSymbol> symbols(const ElfSection& table) const;
  std::vector<ElfRelocation> relocations(const ElfSection& table) const;
  std::optional<uint64_t> offset_of(uint64_t address) const;

 private:
  explicit Elf(const SparseFile& file) : file_(&file) {}

  /// The word that lies at `narrow` in a 32-bit structure and at `wide` in a 64-bit one.
  uint64_t word(const uint8_t* structure, size_t narrow, size_t wide) const;
  void read_segments(const uint8_t* header);
  void read_sections(const uint8_t* header);
  ByteView strings(uint32_t section) const;

  const SparseFile* file_;
  bool wide_ = false, relocatable_ = false, truncated_ = false;
  uint16_t machine_ = 0;
  uint32_t section_names_ = 0;
  std::vector<ElfSegment> segments_;
  std::vector<ElfSection> sections_;
};

}  // namespace sightline
