// Copies the sections with a binary's unwind rules out of an ELF file, and finds the rule for an address in
// them. `.eh_frame` is part of the loaded program. `.debug_frame` is debug information, and so can be
// compressed.

#include "core/symbols/unwind/unwind_table.h"

#include "core/base/decompressor.h"

namespace sightline {
namespace {

/// A compressed section that claims to be larger than this is ignored.
constexpr uint64_t kMaxSectionBytes = uint64_t{256} << 20;
/// ELFCOMPRESS_ZSTD, which older versions of <elf.h> lack.
constexpr uint32_t kCompressedWithZstd = 2;

/// Returns the contents of a section with the flag SHF_COMPRESSED, or as much as comes before any damage.
Bytes decompress(ByteView contents) {
  ByteCursor fields(contents);
  const auto header = fields.read<Elf64_Chdr>();
  if (header.ch_size > kMaxSectionBytes) return {};
  const auto decompressor =
      header.ch_type == kCompressedWithZstd ? Decompressor::zstd() : Decompressor::zlib();
  Bytes bytes(static_cast<size_t>(header.ch_size));
  bytes.resize(decompressor->run(fields.rest(), bytes).produced);
  return bytes;
}

Bytes copy_of(const Elf& elf, const ElfSection* section) {
  if (section == nullptr) return {};
  const ByteView contents = elf.contents(*section);
  return section->compressed ? decompress(contents) : Bytes(contents.begin(), contents.end());
}

}  // namespace

void UnwindTable::add_sections_of(const Elf& elf) {
  if (!elf.is_64_bit()) return;
  const ElfSection* eh_frame = elf.section_named(".eh_frame");
  // Reading a section throws NeedBytes if it has not been fetched yet, and this function is then called
  // again. Both sections are copied before either is added, so that none is added twice.
  Bytes eh_frame_bytes = copy_of(elf, eh_frame);
  Bytes debug_frame_bytes = copy_of(elf, elf.section_named(".debug_frame"));
  if (eh_frame != nullptr)
    add({FrameSection::Format::kEhFrame, eh_frame->address, std::move(eh_frame_bytes)});
  add({FrameSection::Format::kDebugFrame, /*address=*/0, std::move(debug_frame_bytes)});
}

std::optional<UnwindRule> UnwindTable::find_rule(uint64_t address) const {
  for (const FrameSection& section : sections_) {
    if (std::optional<UnwindRule> rule = section.rule_at(address)) return rule;
  }
  return std::nullopt;
}

}  // namespace sightline
