// The unwind rules of one binary, which say for each instruction how to find the caller of its function. The
// rules come from `.eh_frame` and `.debug_frame`, in the binary or in its separate debug file. A rule is
// found by running DWARF call frame instructions, so each is cached by its address, which is a link-time
// address.

#pragma once

#include <deque>

#include "core/base/flat_map.h"
#include "core/symbols/elf_file.h"
#include "core/symbols/unwind/frame_section.h"

namespace sightline {

class UnwindTable {
 public:
  /// Copies the file's unwind sections. Files are fetched in parts, and this throws NeedBytes, and adds
  /// nothing, if a section has not been fetched yet.
  void add_sections_of(const Elf& elf);
  /// Where several sections have a rule for an address, the one that was added first is used. All must be
  /// added before the first look-up.
  void add(FrameSection section) { sections_.push_back(std::move(section)); }

  /// Returns null if there is no rule. The rule lives as long as the table.
  const UnwindRule* rule_at(uint64_t address) {
    // No code has the address with all bits set, which FlatMap reserves as a key.
    if (address == ~uint64_t{0}) return nullptr;
    const std::optional<UnwindRule>*& cached = cache_[address];
    if (cached == nullptr) cached = &rules_.emplace_back(find_rule(address));
    return *cached ? &**cached : nullptr;
  }

 private:
  std::optional<UnwindRule> find_rule(uint64_t address) const;

  std::deque<FrameSection> sections_;
  /// The cache points into `rules_`, whose elements never move.
  FlatMap<const std::optional<UnwindRule>*> cache_;
  std::deque<std::optional<UnwindRule>> rules_;
};

}  // namespace sightline
