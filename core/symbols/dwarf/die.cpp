#include "core/symbols/dwarf/die.h"

#include <utility>

namespace sightline::dwarf {
namespace {

constexpr uint64_t kCompressedFlag = 0x800;
constexpr uint64_t kLargestUnpacked = uint64_t{1} << 30;

/// Location lists, macros and frames are large, and say nothing that we show.
bool is_needed(std::string_view name) {
  if (!name.starts_with(".debug_") && !name.starts_with(".zdebug_")) return false;
  constexpr std::array kNeeded{"info", "types",       "abbrev", "line",   "line_str",
                               "str",  "str_offsets", "addr",   "ranges", "rnglists"};
  return std::ranges::count(kNeeded, name.substr(name.find('_') + 1)) != 0;
}

uint64_t unpacked_size(const Elf& elf, const ElfSection& section, ByteView bytes) {
  constexpr size_t kHeaderSize = 12;
  uint64_t size = 0;
  if (bytes.size() >= kHeaderSize && section.compressed)
    size = load<uint32_t>(&bytes[elf.is_64_bit() ? 8 : 4]);
  if (bytes.size() >= kHeaderSize && elf.name_of(section).starts_with(".z"))
    size = __builtin_bswap64(load<uint64_t>(&bytes[4]));
  return std::max<uint64_t>(bytes.size(), size);
}

}  // namespace

File::File(const Elf& elf) : sections_(1), pointer_size_(elf.is_64_bit() ? 8 : 4) {
  std::vector<std::pair<const ElfSection*, ByteView>> found;
  for (const ElfSection& section : elf.sections()) {
    if (is_needed(elf.name_of(section))) found.emplace_back(&section, elf.contents(section));
  }
  for (const auto& [section, bytes] : found) {
    const std::string name(elf.name_of(*section));
    const uint64_t size = unpacked_size(elf, *section, bytes);
    if (bytes.size() != section->size || size > kLargestUnpacked) {
      problem_ = name + " lies outside the file, or is larger than 1 GiB";
      sections_.push_back({name, section->compressed, {}});
      continue;
    }
    size_ += size;
    sections_.push_back({name, section->compressed, {bytes.begin(), bytes.end()}});
  }

  methods_.om_get_section_info = [](void* file, Dwarf_Unsigned index, Dwarf_Obj_Access_Section_a* info,
                                    int*) {
    const Section& section = static_cast<File*>(file)->sections_[static_cast<size_t>(index)];
    *info = {.as_name = section.name.c_str(),
             .as_type = index == 0 ? 0U : 1U,
             .as_flags = section.compressed ? kCompressedFlag : 0,
             .as_size = section.bytes.size()};
    return DW_DLV_OK;
  };
  methods_.om_load_section = [](void* file, Dwarf_Unsigned index, Dwarf_Small** bytes, int*) {
    *bytes = static_cast<File*>(file)->sections_[static_cast<size_t>(index)].bytes.data();
    return DW_DLV_OK;
  };
  methods_.om_get_byte_order = [](void*) -> Dwarf_Small { return DW_END_little; };
  methods_.om_get_pointer_size =
      methods_.om_get_length_size = [](void* file) { return static_cast<File*>(file)->pointer_size_; };
  methods_.om_get_filesize = [](void* file) -> Dwarf_Unsigned { return static_cast<File*>(file)->size_; };
  methods_.om_get_section_count = [](void* file) -> Dwarf_Unsigned {
    return static_cast<File*>(file)->sections_.size();
  };
  access_ = {this, &methods_};
  if (!call(dwarf_object_init_b, &access_, nullptr, nullptr, DW_GROUPNUMBER_ANY, &handle_) &&
      problem_.empty())
    problem_ = "it has no units";
}

File::~File() {
  if (handle_ != nullptr) dwarf_object_finish(handle_);
}

void File::note(Dwarf_Error error) {
  if (problem_.empty()) problem_ = dwarf_errmsg(error);
  dwarf_dealloc_error(handle_, error);
}

std::vector<Die> File::units() {
  std::vector<Die> units;
  Dwarf_Die die = nullptr;
  // None of the header's fields is needed, and libdwarf wants a place for each.
  Dwarf_Unsigned wide = 0;
  Dwarf_Half half = 0;
  Dwarf_Sig8 signature{};
  while (handle_ != nullptr && call(dwarf_next_cu_header_e, handle_, true, &die, &wide, &half, &wide, &half,
                                    &half, &half, &signature, &wide, &wide, &half)) {
    units.emplace_back(*this, die);
  }
  return units;
}

Dwarf_Half Die::tag() const {
  Dwarf_Half tag = 0;
  file_->call(dwarf_tag, handle(), &tag);
  return tag;
}

Dwarf_Half Die::version() const {
  Dwarf_Half version = 0;
  Dwarf_Half offset_size = 0;
  dwarf_get_version_of_die(handle(), &version, &offset_size);
  return version;
}

std::vector<Die> Die::children() const {
  std::vector<Die> children;
  Dwarf_Die next = nullptr;
  for (bool more = file_->call(dwarf_child, handle(), &next); more;
       more = file_->call(dwarf_siblingof_c, children.back().handle(), &next)) {
    children.emplace_back(*file_, next);
  }
  return children;
}

Die::Attribute Die::attribute(Dwarf_Half name) const {
  Dwarf_Attribute found = nullptr;
  return {file_->call(dwarf_attr, handle(), name, &found) ? found : nullptr, dwarf_dealloc_attribute};
}

Dwarf_Half Die::form_of(const Attribute& attribute) const {
  Dwarf_Half form = 0;
  if (attribute) file_->call(dwarf_whatform, attribute.get(), &form);
  return form;
}

std::optional<uint64_t> Die::number(Dwarf_Half name) const {
  const Attribute found = attribute(name);
  const Dwarf_Half form = form_of(found);
  if (form == DW_FORM_sdata || form == DW_FORM_implicit_const) {
    Dwarf_Signed value = 0;
    return file_->call(dwarf_formsdata, found.get(), &value) ? std::optional(static_cast<uint64_t>(value))
                                                             : std::nullopt;
  }
  const bool is_constant =
      std::ranges::count(
          std::array{DW_FORM_data1, DW_FORM_data2, DW_FORM_data4, DW_FORM_data8, DW_FORM_udata}, form) != 0;
  Dwarf_Unsigned value = 0;
  return is_constant && file_->call(dwarf_formudata, found.get(), &value) ? std::optional(value)
                                                                          : std::nullopt;
}

std::optional<Die> Die::reference(Dwarf_Half name) const {
  const Attribute found = attribute(name);
  // What dwz has moved into a file of its own is not at hand.
  if (!found || form_of(found) == DW_FORM_GNU_ref_alt) return std::nullopt;
  Dwarf_Off offset = 0;
  Dwarf_Bool is_info = true;
  Dwarf_Die die = nullptr;
  const bool is_found = file_->call(dwarf_global_formref_b, found.get(), &offset, &is_info) &&
                        file_->call(dwarf_offdie_b, file_->handle(), offset, is_info, &die);
  return is_found ? std::optional(Die(*file_, die)) : std::nullopt;
}

std::string Die::text(Dwarf_Half name) const {
  const Attribute found = attribute(name);
  char* text = nullptr;
  return found && form_of(found) != DW_FORM_GNU_strp_alt && file_->call(dwarf_formstring, found.get(), &text)
             ? text
             : "";
}

std::vector<Die> Die::origins() const {
  constexpr size_t kLongestChain = 8;
  std::vector<Die> chain{*this};
  while (chain.size() < kLongestChain) {
    auto next = chain.back().reference(DW_AT_abstract_origin);
    if (!next) next = chain.back().reference(DW_AT_specification);
    if (!next) break;
    chain.push_back(*next);
  }
  return chain;
}

std::optional<uint64_t> Die::address() const {
  const Attribute location = attribute(DW_AT_location);
  Dwarf_Unsigned size = 0;
  Dwarf_Ptr start = nullptr;
  if (form_of(location) != DW_FORM_exprloc ||
      !file_->call(dwarf_formexprloc, location.get(), &size, &start) || size < 2)
    return std::nullopt;
  const ByteView expression(static_cast<const uint8_t*>(start), static_cast<size_t>(size));
  size_t at = 1;
  const auto varying = [&] {
    uint64_t value = 0;
    for (unsigned shift = 0; at < expression.size() && shift < 64; shift += 7) {
      value |= uint64_t{expression[at] & 0x7fU} << shift;
      if (!bit(expression[at++], 7)) break;
    }
    return value;
  };
  Dwarf_Addr address = 0;
  if (expression[0] == DW_OP_addr && size >= 9) {
    address = load<uint64_t>(&expression[std::exchange(at, 9)]);
  } else if (expression[0] != DW_OP_addrx ||
             !file_->call(dwarf_debug_addr_index_to_addr, handle(), varying(), &address)) {
    return std::nullopt;
  }
  // Clang merges variables, and gives each as an offset in the whole.
  if (at < size && expression[at++] == DW_OP_plus_uconst) address += varying();
  return at == size ? std::optional(address) : std::nullopt;
}

std::optional<uint64_t> Die::low_pc() const {
  Dwarf_Addr address = 0;
  return file_->call(dwarf_lowpc, handle(), &address) ? std::optional(address) : std::nullopt;
}

std::vector<Range> Die::ranges(uint64_t base) const {
  std::vector<Range> ranges;
  Dwarf_Addr high = 0;
  Dwarf_Half form = 0;
  Dwarf_Form_Class form_class = DW_FORM_CLASS_UNKNOWN;
  if (const Attribute list = attribute(DW_AT_ranges)) {
    ranges = listed_ranges(list, base);
  } else if (const auto low = low_pc();
             low && file_->call(dwarf_highpc_b, handle(), &high, &form, &form_class)) {
    ranges.push_back({*low, form_class == DW_FORM_CLASS_CONSTANT ? *low + high : high});
  }
  // A linker moves the code that it discards to address 0 or 1.
  std::erase_if(ranges, [](const Range& range) { return range.start <= 1 || range.start >= range.end; });
  return ranges;
}

std::vector<Range> Die::listed_ranges(const Attribute& list, uint64_t base) const {
  std::vector<Range> ranges;
  const Dwarf_Half form = form_of(list);
  Dwarf_Unsigned place = 0;
  if (!(form == DW_FORM_sec_offset ? file_->call(dwarf_global_formref, list.get(), &place)
                                   : file_->call(dwarf_formudata, list.get(), &place)))
    return ranges;

  if (version() < 5) {
    Dwarf_Ranges* entries = nullptr;
    Dwarf_Signed count = 0;
    Dwarf_Unsigned unused = 0;
    if (!file_->call(dwarf_get_ranges_b, file_->handle(), place, handle(), &unused, &entries, &count,
                     &unused))
      return ranges;
    for (const Dwarf_Ranges& entry : std::span(entries, static_cast<size_t>(count))) {
      if (entry.dwr_type == DW_RANGES_ADDRESS_SELECTION) base = entry.dwr_addr2;
      if (entry.dwr_type == DW_RANGES_ENTRY)
        ranges.push_back({base + entry.dwr_addr1, base + entry.dwr_addr2});
    }
    dwarf_dealloc_ranges(file_->handle(), entries, count);
    return ranges;
  }

  Dwarf_Rnglists_Head head = nullptr;
  Dwarf_Unsigned count = 0;
  Dwarf_Unsigned raw = 0;
  if (!file_->call(dwarf_rnglists_get_rle_head, list.get(), form, place, &head, &count, &raw)) return ranges;
  for (Dwarf_Unsigned n = 0; n < count; ++n) {
    unsigned size = 0;
    unsigned kind = 0;
    Dwarf_Bool unavailable = false;
    Dwarf_Unsigned start = 0;
    Dwarf_Unsigned end = 0;
    if (!file_->call(dwarf_get_rnglists_entry_fields_a, head, n, &size, &kind, &raw, &raw, &unavailable,
                     &start, &end))
      break;
    const bool is_range =
        kind != DW_RLE_end_of_list && kind != DW_RLE_base_address && kind != DW_RLE_base_addressx;
    if (is_range && unavailable == 0) ranges.push_back({start, end});
  }
  dwarf_dealloc_rnglists_head(head);
  return ranges;
}

}  // namespace sightline::dwarf
