// Parses the entries of `.debug_frame` (DWARF 5, section 6.4.1) and of `.eh_frame` (Linux Standard Base Core
// Specification, "Exception Frames"), which tell an unwinder how to find each function's caller. The
// constructor lists the FDEs (frame description entries), one for each function. An FDE's instructions are
// run only when a rule is asked for. A CIE (common information entry) has what many FDEs share.
//
// A read past the end of a `ByteCursor` gives zero and sets its `failed()`, so damage is checked afterwards.

#include "core/symbols/unwind/frame_section.h"

#include <dwarf.h>

#include <string>

namespace sightline {
namespace {

/// A 32-bit length of all ones announces a 64-bit length.
constexpr uint32_t kHasLongLength = ~uint32_t{0};
/// The low four bits of a DW_EH_PE_* value give a number's format, and the next three what it counts from.
constexpr uint8_t kFormatMask = 0x0f, kBaseMask = 0x70;

uint64_t read_encoded_number(ByteCursor& fields, uint8_t encoding) {
  switch (encoding & kFormatMask) {
    case DW_EH_PE_absptr:
    case DW_EH_PE_udata8:
    case DW_EH_PE_sdata8:
      return fields.read<uint64_t>();
    case DW_EH_PE_udata4:
      return fields.read<uint32_t>();
    case DW_EH_PE_sdata4:
      return static_cast<uint64_t>(fields.read<int32_t>());
    case DW_EH_PE_udata2:
      return fields.read<uint16_t>();
    case DW_EH_PE_sdata2:
      return static_cast<uint64_t>(fields.read<int16_t>());
    case DW_EH_PE_uleb128:
      return fields.uleb128();
    case DW_EH_PE_sleb128:
      return static_cast<uint64_t>(fields.sleb128());
    default:
      fields.fail();
      return 0;
  }
}

}  // namespace

FrameSection::FrameSection(Format format, uint64_t address, Bytes bytes)
    : format_(format), address_(address), bytes_(std::move(bytes)) {
  ByteCursor section(bytes_);
  while (!section.at_end()) {
    const Entry entry = read_entry(section);
    const Cie* cie = entry.cie_offset ? cie_at(*entry.cie_offset) : nullptr;
    if (cie != nullptr) add_fde(*cie, entry.fields);
  }
  std::ranges::stable_sort(fdes_, {}, &Fde::start);
}

std::optional<UnwindRule> FrameSection::rule_at(uint64_t address) const {
  const auto next = std::ranges::upper_bound(fdes_, address, {}, &Fde::start);
  if (next == fdes_.begin()) return std::nullopt;
  const Fde& fde = *std::prev(next);
  if (address - fde.start >= fde.size) return std::nullopt;
  return run_frame_program(*fde.cie, fde.instructions, address - fde.start);
}

FrameSection::Entry FrameSection::read_entry(ByteCursor& section) const {
  const auto short_length = section.read<uint32_t>();
  const bool is_long = short_length == kHasLongLength;
  ByteCursor fields(section.bytes(is_long ? section.read<uint64_t>() : short_length));
  const uint64_t id_offset = offset_of(fields);
  const uint64_t id = is_long ? fields.read<uint64_t>() : fields.read<uint32_t>();
  if (fields.failed()) return {std::nullopt, fields};

  // In `.eh_frame`, a CIE has the ID zero, and an FDE has the distance back to its CIE. In `.debug_frame`, a
  // CIE has an ID of all ones, and an FDE has the offset of its CIE.
  if (format_ == Format::kEhFrame) return {id == 0 ? std::nullopt : std::optional(id_offset - id), fields};
  const bool is_cie = id == (is_long ? ~uint64_t{0} : uint64_t{~uint32_t{0}});
  return {is_cie ? std::nullopt : std::optional(id), fields};
}

const Cie* FrameSection::cie_at(uint64_t offset) {
  if (offset >= bytes_.size()) return nullptr;
  const auto [found, is_new] = cies_by_offset_.try_emplace(offset);
  std::optional<Cie>& cie = found->second;
  if (is_new) {
    ByteCursor section(ByteView(bytes_).subspan(static_cast<size_t>(offset)));
    const Entry entry = read_entry(section);
    if (!entry.cie_offset) cie = parse_cie(entry.fields);
  }
  return cie ? &*cie : nullptr;
}

std::optional<Cie> FrameSection::parse_cie(ByteCursor fields) const {
  const auto version = fields.read<uint8_t>();
  std::string augmentation;
  while (const auto letter = fields.read<char>()) augmentation += letter;
  if (version >= 4) fields.bytes(2);  // address_size, segment_selector_size

  Cie cie{.code_alignment = fields.uleb128(), .data_alignment = fields.sleb128()};
  const uint64_t return_register = version == 1 ? fields.read<uint8_t>() : fields.uleb128();
  cie.return_register = static_cast<uint32_t>(return_register);
  cie.has_augmentation_data = augmentation.starts_with('z');
  if (cie.has_augmentation_data) {
    parse_augmentation(augmentation, ByteCursor(fields.bytes(fields.uleb128())), cie);
  }
  // Some assemblers mark a signal frame in `.debug_frame` by the letter S alone.
  cie.is_signal_frame = augmentation.find('S') != std::string::npos;
  cie.instructions = fields.rest();
  if (fields.failed() || return_register >= kUnwoundRegisterCount) return std::nullopt;
  return cie;
}

/// Each letter of a CIE's augmentation can have a field in `data`. Only the field of R is needed.
void FrameSection::parse_augmentation(std::string_view letters, ByteCursor data, Cie& cie) const {
  for (const char letter : letters) {
    if (letter == 'R') cie.address_encoding = data.read<uint8_t>();
    // These two are for C++ exceptions: an encoding, and the personality routine with its encoding.
    if (letter == 'L') data.read<uint8_t>();
    if (letter == 'P') read_encoded_number(data, data.read<uint8_t>());
  }
}

void FrameSection::add_fde(const Cie& cie, ByteCursor fields) {
  const uint64_t start = read_address(fields, cie.address_encoding);
  const uint64_t size = read_encoded_number(fields, cie.address_encoding);
  if (cie.has_augmentation_data) fields.bytes(fields.uleb128());
  // The FDE of a function that the linker has discarded starts at zero.
  if (!fields.failed() && start != 0 && size != 0) fdes_.push_back({start, size, &cie, fields.rest()});
}

uint64_t FrameSection::read_address(ByteCursor& fields, uint8_t encoding) const {
  const uint64_t own_address = address_ + offset_of(fields);
  const uint64_t number = read_encoded_number(fields, encoding);
  const int base = encoding & kBaseMask;
  if (base != DW_EH_PE_absptr && base != DW_EH_PE_pcrel) fields.fail();
  return base == DW_EH_PE_pcrel ? own_address + number : number;
}

}  // namespace sightline
