// libdwarf's objects, owned. A call that fails gives nothing, and the file notes the first error.
#pragma once

#include <dwarf.h>
#include <libdwarf.h>

#include <memory>
#include <optional>
#include <string>

#include "core/symbols/elf.h"

namespace sightline::dwarf {

/// Half-open.
struct Range {
  uint64_t start = 0, end = 0;
};

class Die;

class File {
 public:
  /// Copies the debug sections. Can throw NeedBytes.
  explicit File(const Elf& elf);
  ~File();
  File(const File&) = delete;
  File& operator=(const File&) = delete;

  /// Empty while all is well.
  const std::string& problem() const { return problem_; }
  /// Call it once.
  std::vector<Die> units();

  Dwarf_Debug handle() const { return handle_; }

  /// Calls a function of libdwarf's, whose last parameter is for the error.
  template <class Function, class... Arguments>
  bool call(Function function, Arguments... arguments) {
    Dwarf_Error error = nullptr;
    const int status = function(arguments..., &error);
    if (status == DW_DLV_ERROR) note(error);
    return status == DW_DLV_OK;
  }

 private:
  struct Section {
    std::string name;
    bool compressed = false;
    Bytes bytes;
  };

  void note(Dwarf_Error error);

  std::vector<Section> sections_;
  /// What libdwarf takes for the file's size. It checks offsets against it, and sizes its tables by it.
  uint64_t size_ = 1;
  Dwarf_Small pointer_size_;
  Dwarf_Obj_Access_Methods_a methods_{};
  Dwarf_Obj_Access_Interface_a access_{};
  Dwarf_Debug handle_ = nullptr;
  std::string problem_;
};

/// A debugging information entry.
class Die {
 public:
  Die(File& file, Dwarf_Die die) : file_(&file), die_(die, dwarf_dealloc_die) {}

  File& file() const { return *file_; }
  Dwarf_Die handle() const { return die_.get(); }
  Dwarf_Half tag() const;
  Dwarf_Half version() const;
  std::vector<Die> children() const;

  std::optional<uint64_t> number(Dwarf_Half name) const;
  std::optional<Die> reference(Dwarf_Half name) const;
  std::string text(Dwarf_Half name) const;
  /// The entry itself, then those that it is an instance or the definition of.
  std::vector<Die> origins() const;
  /// A variable's, if it is fixed.
  std::optional<uint64_t> address() const;
  std::optional<uint64_t> low_pc() const;
  /// Of its code. `base` is its unit's low PC.
  std::vector<Range> ranges(uint64_t base) const;

 private:
  using Attribute = std::unique_ptr<Dwarf_Attribute_s, void (*)(Dwarf_Attribute)>;

  Attribute attribute(Dwarf_Half name) const;
  Dwarf_Half form_of(const Attribute& attribute) const;
  std::vector<Range> listed_ranges(const Attribute& list, uint64_t base) const;

  File* file_;
  std::shared_ptr<Dwarf_Die_s> die_;
};

/// Damage can make entries nest, or refer to each other, without end.
constexpr unsigned kDeepestNesting = 200;

}  // namespace sightline::dwarf
