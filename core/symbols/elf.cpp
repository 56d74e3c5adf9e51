#include "core/symbols/elf.h"

#include <algorithm>

namespace sightline {
namespace {

constexpr uint32_t kMagic = 0x464c457f;
constexpr uint32_t kGnu = 0x00554e47;
constexpr uint32_t kBuildIdNote = 3;
constexpr uint16_t kRelocatable = 1;

std::string_view string_at(ByteView table, uint32_t offset) {
  if (offset >= table.size()) return {};
  const auto* text = reinterpret_cast<const char*>(table.data()) + offset;
  return {text, strnlen(text, table.size() - offset)};
}

ByteView find_build_id(ByteView notes) {
  const auto padded = [](uint64_t size) { return (size + 3) & ~uint64_t{3}; };
  for (uint64_t at = 0; at + 16 <= notes.size();) {
    const uint8_t* note = notes.data() + at;
    const auto name_size = load<uint32_t>(note);
    const auto size = load<uint32_t>(note + 4);
    const uint64_t payload = at + 12 + padded(name_size);
    if (payload + size > notes.size()) break;
    if (name_size == 4 && load<uint32_t>(note + 8) == kBuildIdNote && load<uint32_t>(note + 12) == kGnu) {
      return notes.subspan(static_cast<size_t>(payload), size);
    }
    at = payload + padded(size);
  }
  return {};
}

}  // namespace

std::optional<Elf> Elf::parse(const SparseFile& file) {
  const ByteView header = file.read(0, 64);
  if (header.empty() || load<uint32_t>(header.data()) != kMagic) return std::nullopt;
  const uint8_t word_class = header[4];
  const bool little_endian = header[5] == 1;
  if (!little_endian || word_class < 1 || word_class > 2) return std::nullopt;
  Elf elf(file);
  elf.wide_ = word_class == 2;
  elf.machine_ = load<uint16_t>(header.data() + 18);
  elf.read_segments(header.data());
  elf.read_sections(header.data());
  elf.relocatable_ = load<uint16_t>(header.data() + 16) == kRelocatable;
  // A separate debug file keeps program headers that no longer fit its contents, so sections decide.
  const auto lies_beyond = [&](uint64_t offset, uint64_t size) {
    return size != 0 && (offset > file.size() || size > file.size() - offset);
  };
  const bool lacks_section_table =
      elf.sections_.empty() && load<uint16_t>(header.data() + (elf.wide_ ? 60 : 48)) != 0;
  elf.truncated_ =
      lacks_section_table ||
      std::ranges::any_of(elf.sections_,
                          [&](const ElfSection& section) {
                            return section.type != elf::kNoBits && lies_beyond(section.offset, section.size);
                          }) ||
      (elf.sections_.empty() && std::ranges::any_of(elf.segments_, [&](const ElfSegment& segment) {
         return segment.type == elf::kSegmentLoad && lies_beyond(segment.offset, segment.file_size);
       }));
  // What `perf inject --jit` writes can have no program headers.
  for (size_t n = 0; elf.segments_.empty() && !elf.relocatable_ && n < elf.sections_.size(); ++n) {
    if (const ElfSection& text = elf.sections_[n]; text.executable)
      elf.segments_.push_back({elf::kSegmentLoad, true, text.offset, text.address, text.size, text.size});
  }
  return elf;
}

uint64_t Elf::word(const uint8_t* structure, size_t narrow, size_t wide) const {
  return wide_ ? load<uint64_t>(structure + wide) : load<uint32_t>(structure + narrow);
}

void Elf::read_segments(const uint8_t* header) {
  const size_t stride = wide_ ? 56 : 32;
  const ByteView table =
      file_->read(word(header, 28, 32), stride * load<uint16_t>(header + (wide_ ? 56 : 44)));
  for (size_t at = 0; at < table.size(); at += stride) {
    const uint8_t* entry = table.data() + at;
    segments_.push_back({.type = load<uint32_t>(entry),
                         .executable = bit(load<uint32_t>(entry + (wide_ ? 4 : 24)), 0),
                         .offset = word(entry, 4, 8),
                         .address = word(entry, 8, 16),
                         .file_size = word(entry, 16, 32),
                         .memory_size = word(entry, 20, 40)});
  }
}

void Elf::read_sections(const uint8_t* header) {
  const size_t stride = wide_ ? 64 : 40;
  section_names_ = load<uint16_t>(header + (wide_ ? 62 : 50));
  const ByteView table =
      file_->read(word(header, 32, 40), stride * load<uint16_t>(header + (wide_ ? 60 : 48)));
  for (size_t at = 0; at < table.size(); at += stride) {
    const uint8_t* entry = table.data() + at;
    sections_.push_back({.name = load<uint32_t>(entry),
                         .type = load<uint32_t>(entry + 4),
                         .executable = bit(word(entry, 8, 8), 2),
                         .compressed = bit(word(entry, 8, 8), 11),
                         .address = word(entry, 12, 16),
                         .offset = word(entry, 16, 24),
                         .size = word(entry, 20, 32),
                         .link = load<uint32_t>(entry + (wide_ ? 40 : 24)),
                         .info = load<uint32_t>(entry + (wide_ ? 44 : 28)),
                         .alignment = word(entry, 32, 48)});
  }
}

ByteView Elf::build_id() const {
  // Sections first: a separate debug file keeps program headers that no longer fit its contents.
  for (const ElfSection& section : sections_) {
    if (section.type != elf::kNote) continue;
    if (const ByteView id = find_build_id(contents(section)); !id.empty()) return id;
  }
  for (const ElfSegment& segment : segments_) {
    if (segment.type != elf::kSegmentNote) continue;
    if (const ByteView id = find_build_id(contents(segment)); !id.empty()) return id;
  }
  return {};
}

bool Elf::has_code() const {
  if (sections_.empty()) return std::ranges::any_of(segments_, &ElfSegment::executable);
  return std::ranges::any_of(sections_, [](const ElfSection& section) {
    return section.executable && section.type != elf::kNoBits;
  });
}

bool Elf::has_section(uint32_t type) const {
  return std::ranges::find(sections_, type, &ElfSection::type) != sections_.end();
}

bool Elf::has_dwarf() const {
  return std::ranges::any_of(sections_, [&](const ElfSection& section) {
    return section.type != elf::kNoBits &&
           (name_of(section) == ".debug_info" || name_of(section) == ".zdebug_info");
  });
}

const ElfSection* Elf::section_named(std::string_view name) const {
  const auto found =
      std::ranges::find(sections_, name, [&](const ElfSection& each) { return name_of(each); });
  return found == sections_.end() || found->type == elf::kNoBits ? nullptr : &*found;
}

ByteView Elf::strings(uint32_t section) const {
  return section < sections_.size() ? contents(sections_[section]) : ByteView{};
}

std::string_view Elf::name_of(const ElfSection& section) const {
  return string_at(strings(section_names_), section.name);
}

ByteView Elf::contents(const ElfSection& section) const {
  return section.type == elf::kNoBits ? ByteView{} : file_->read(section.offset, section.size);
}

ByteView Elf::contents(const ElfSegment& segment) const {
  return file_->read(segment.offset, segment.file_size);
}

void Elf::require_symbols(const ElfSection& table) const {
  contents(table);
  strings(table.link);
}

std::vector<ElfSymbol> Elf::symbols(const ElfSection& table) const {
  const size_t stride = wide_ ? 24 : 16;
  const ByteView entries = contents(table);
  const ByteView names = strings(table.link);
  std::vector<ElfSymbol> symbols;
  symbols.reserve(entries.size() / stride);
  for (size_t at = 0; at + stride <= entries.size(); at += stride) {
    const uint8_t* entry = entries.data() + at;
    const uint8_t* info = entry + (wide_ ? 4 : 12);
    symbols.push_back({.name = string_at(names, load<uint32_t>(entry)),
                       .address = word(entry, 4, 8),
                       .size = word(entry, 8, 16),
                       .type = static_cast<uint8_t>(bits(info[0], 3, 0)),
                       .binding = static_cast<uint8_t>(bits(info[0], 7, 4)),
                       .visibility = static_cast<uint8_t>(bits(info[1], 1, 0)),
                       .section = load<uint16_t>(info + 2)});
    ElfSymbol& symbol = symbols.back();
    const bool is_function = symbol.type == elf::kFunction || symbol.type == elf::kIndirectFunction;
    if (machine_ == elf::kMachineArm && is_function) symbol.address &= ~uint64_t{1};  // the Thumb bit
  }
  return symbols;
}

std::vector<ElfRelocation> Elf::relocations(const ElfSection& table) const {
  const bool has_addend = table.type == elf::kRela;
  const size_t stride = size_t{wide_ ? 8U : 4U} * (has_addend ? 3 : 2);
  const ByteView entries = contents(table);
  std::vector<ElfRelocation> relocations;
  for (size_t at = 0; at + stride <= entries.size(); at += stride) {
    const uint8_t* entry = entries.data() + at;
    relocations.push_back({.address = word(entry, 0, 0),
                           .symbol = static_cast<uint32_t>(word(entry, 4, 8) >> (wide_ ? 32 : 8)),
                           .type = static_cast<uint32_t>(word(entry, 4, 8) & (wide_ ? 0xffffffff : 0xff)),
                           .addend = has_addend ? word(entry, 8, 16) : 0});
  }
  return relocations;
}

std::optional<uint64_t> Elf::offset_of(uint64_t address) const {
  for (const ElfSegment& segment : segments_) {
    if (segment.type == elf::kSegmentLoad && address - segment.address < segment.memory_size) {
      return address - segment.address + segment.offset;
    }
  }
  return std::nullopt;
}

}  // namespace sightline
