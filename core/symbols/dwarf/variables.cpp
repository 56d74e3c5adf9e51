#include "core/symbols/dwarf/variables.h"

namespace sightline::dwarf {
namespace {

/// Without typedefs and qualifiers.
std::optional<Die> type_of(const Die& die) {
  constexpr std::array kTransparent{DW_TAG_typedef, DW_TAG_const_type, DW_TAG_volatile_type,
                                    DW_TAG_atomic_type, DW_TAG_restrict_type};
  std::optional<Die> type;
  for (const Die& origin : die.origins()) {
    if (!type) type = origin.reference(DW_AT_type);
  }
  for (unsigned depth = 0; type && std::ranges::count(kTransparent, type->tag()) != 0; ++depth) {
    type = depth < kDeepestNesting ? type->reference(DW_AT_type) : std::nullopt;
  }
  return type;
}

/// Outermost first. A length that is not known is zero.
std::vector<uint64_t> dimensions_of(const Die& array) {
  std::vector<uint64_t> lengths;
  for (const Die& range : array.children()) {
    const auto last = range.number(DW_AT_upper_bound);
    if (range.tag() == DW_TAG_subrange_type)
      lengths.push_back(range.number(DW_AT_count).value_or(last ? *last + 1 : 0));
  }
  return lengths;
}

uint64_t size_of(std::optional<Die> type) {
  constexpr uint64_t kPointerSize = 8;
  uint64_t count = 1;
  for (unsigned depth = 0; type && depth < kDeepestNesting; ++depth) {
    if (const auto size = type->number(DW_AT_byte_size)) return count * *size;
    if (type->tag() == DW_TAG_pointer_type || type->tag() == DW_TAG_reference_type)
      return count * kPointerSize;
    if (type->tag() != DW_TAG_array_type) break;
    for (const uint64_t length : dimensions_of(*type)) count *= length;
    type = type_of(*type);
  }
  return 0;
}

/// Each narrows `field` to its part that holds the byte at `offset`, and returns that part's type.
std::optional<Die> enter_element(const Die& array, uint64_t offset, Field& field) {
  auto element = type_of(array);
  const std::vector<uint64_t> lengths = dimensions_of(array);
  for (size_t dimension = 0; dimension < lengths.size(); ++dimension) {
    uint64_t stride = size_of(element);
    for (const uint64_t length : std::span(lengths).subspan(dimension + 1)) stride *= length;
    if (stride == 0) return std::nullopt;
    const uint64_t index = (offset - field.offset) / stride;
    field = {field.path + "[" + std::to_string(index) + "]", field.offset + index * stride, stride};
  }
  return element;
}

std::optional<Die> enter_member(const Die& record, uint64_t offset, Field& field) {
  for (const Die& member : record.children()) {
    if (member.tag() != DW_TAG_member && member.tag() != DW_TAG_inheritance) continue;
    auto type = type_of(member);
    auto start = member.number(DW_AT_data_member_location);
    uint64_t size = size_of(type);
    if (const auto first_bit = member.number(DW_AT_data_bit_offset)) {
      start = *first_bit / 8;
      size = (*first_bit % 8 + member.number(DW_AT_bit_size).value_or(1) + 7) / 8;
    }
    // Without a place, it is a static member, or in a union.
    if (!start && record.tag() != DW_TAG_union_type) continue;
    if (offset - field.offset - start.value_or(0) >= size) continue;
    if (member.tag() == DW_TAG_inheritance && type && size == 1 &&
        std::ranges::none_of(type->children(), [](const Die& die) { return die.tag() == DW_TAG_member; })) {
      continue;  // an empty base takes no room
    }
    // The members of a library's own types, such as those of std::atomic, would only hide the user's name.
    const std::string name = member.text(DW_AT_name);
    const bool is_hidden = name.empty() || name.starts_with("_M_") || name.starts_with("__");
    field = {is_hidden ? field.path : field.path + "." + name, field.offset + start.value_or(0), size};
    return type;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Field> Variables::field_at(uint64_t address, uint64_t offset) {
  for (; !by_address_.contains(address) && !unread_.empty(); unread_.pop_back()) read(unread_.back(), 0);
  const auto variable = by_address_.find(address);
  if (variable == by_address_.end()) return std::nullopt;

  auto type = type_of(variable->second);
  Field field{.size = size_of(type)};
  for (unsigned depth = 0; type && depth < kDeepestNesting; ++depth) {
    const Dwarf_Half tag = type->tag();
    if (tag == DW_TAG_array_type) {
      type = enter_element(*type, offset, field);
    } else if (tag == DW_TAG_structure_type || tag == DW_TAG_class_type || tag == DW_TAG_union_type) {
      type = enter_member(*type, offset, field);
      if (!type) return Field{field.path, offset, 1};  // padding
    } else {
      break;
    }
  }
  return field;
}

// NOLINTNEXTLINE(misc-no-recursion): bounded by kDeepestNesting
void Variables::read(const Die& parent, unsigned depth) {
  if (depth == kDeepestNesting) return;
  for (const Die& die : parent.children()) {
    const Dwarf_Half tag = die.tag();
    if (tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block)
      read(die, depth + 1);
    if (tag != DW_TAG_variable) continue;
    if (const auto address = die.address()) by_address_.emplace(*address, die);
  }
}

}  // namespace sightline::dwarf
