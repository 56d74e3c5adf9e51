// The unwind rules of one binary, which say for each instruction how to find the caller of its function. The
// rules come from `.eh_frame` and `.debug_frame`, in the binary or in its separate debug file. Working a rule
// out takes a small program, so each is cached by its address, which is a link-time address.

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
  /// Where several sections have a rule for an address, the one that was added first is used.
  void add(FrameSection section) { sections_.push_back(std::move(section)); }

  /// Returns null if there is no rule. The rule lives as long as the table.
  const UnwindRule* rule_at(uint64_t address) {
    const std::optional<UnwindRule>*& cached = cache_[address & kCachedAddressMask];
    if (cached == nullptr) cached = &rules_.emplace_back(find_rule(address));
    return *cached ? &**cached : nullptr;
  }

 private:
  /// This keeps a damaged address from becoming the key with all bits set, which FlatMap reserves.
  static constexpr uint64_t kCachedAddressMask = ~uint64_t{0} >> 1;

  std::optional<UnwindRule> find_rule(uint64_t address) const;

  std::deque<FrameSection> sections_;
  /// The cache points into `rules_`, whose elements never move.
  FlatMap<const std::optional<UnwindRule>*> cache_;
  std::deque<std::optional<UnwindRule>> rules_;
};

}  // namespace sightline
