// Reads one `.eh_frame` or `.debug_frame` section of a 64-bit binary, and finds the unwind rule at an
// address. Such a section has an FDE (frame description entry) for each function, and a few CIEs (common
// information entries) that the FDEs share. Addresses are link-time addresses.
//
// libdwarf can read these sections too. But it gives up a whole section for one entry that is damaged, or
// that has AArch64's augmentations for the B key and for memory tags. Here such an entry affects no other.

#pragma once

#include <map>

#include "core/base/byte_cursor.h"
#include "core/symbols/unwind/frame_program.h"

namespace sightline {

class FrameSection {
 public:
  enum class Format : uint8_t { kEhFrame, kDebugFrame };

  /// `address` is that of the section's first byte, from which the addresses in `.eh_frame` count.
  FrameSection(Format format, uint64_t address, Bytes bytes);
  /// The CIEs point into the section's bytes, which a move keeps in place and a copy would not.
  FrameSection(FrameSection&&) = default;

  /// Returns nothing if no FDE covers the address, or if that FDE is damaged. The rule's expressions point
  /// into this object.
  std::optional<UnwindRule> rule_at(uint64_t address) const;

 private:
  /// A CIE or an FDE, whose `fields` are what follows its length and its ID.
  struct Entry {
    /// For an FDE, the offset of its CIE in the section.
    std::optional<uint64_t> cie_offset;
    ByteCursor fields;
  };

  struct Fde {
    uint64_t start;
    uint64_t size;
    const Cie* cie;
    ByteView instructions;
  };

  /// Reads the entry at the cursor, and advances the cursor to the next.
  Entry read_entry(ByteCursor& section) const;
  /// Returns null if there is no sound CIE at this offset.
  const Cie* cie_at(uint64_t offset);
  std::optional<Cie> parse_cie(ByteCursor fields) const;
  void parse_augmentation(std::string_view letters, ByteCursor data, Cie& cie) const;
  void add_fde(const Cie& cie, ByteCursor fields);
  /// `encoding` is a DW_EH_PE_* value.
  uint64_t read_address(ByteCursor& fields, uint8_t encoding) const;

  uint64_t offset_of(const ByteCursor& cursor) const {
    return static_cast<uint64_t>(cursor.rest().data() - bytes_.data());
  }

  Format format_;
  uint64_t address_;
  Bytes bytes_;
  std::map<uint64_t, std::optional<Cie>> cies_by_offset_;
  /// The FDEs are sorted by address.
  std::vector<Fde> fdes_;
};

}  // namespace sightline
