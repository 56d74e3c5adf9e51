// Finds the binary and the variable at the data address of a sampled load or store. perf usually records only
// executable mappings, but a binary's data lies at a fixed distance from its code. So the code mappings next
// to the address are tried, and the program headers of each mapping's binary say whether the address falls
// into that binary.
//
// An image is a mapped binary or an anonymous region, and the IDs up to `kGuestImage` are placeholders for
// addresses that no MMAP record describes. A segment here is an ELF PT_LOAD, and an object is a variable. A
// link address is an address as the binary's own symbols give it, before the binary was loaded.

#include "core/symbols/data_location.h"

#include <iterator>
#include <optional>

namespace sightline {
namespace {

/// Whether the address is close enough to the mapping to belong to the same binary. The limits are generous
/// guesses. They spare the search for binaries that cannot have the address.
bool is_within_reach(const Mapping& code, uint64_t address) {
  constexpr uint64_t kMaxDistanceAfterCode = uint64_t{64} << 30;
  constexpr uint64_t kMaxDistanceBeforeCode = uint64_t{256} << 20;
  if (address >= code.start) return address - code.start <= kMaxDistanceAfterCode;
  return code.start - address <= kMaxDistanceBeforeCode;
}

/// Converts a run-time address to a link address of the binary whose instructions `code` maps. Returns
/// nothing for an address outside that binary's segments.
std::optional<uint64_t> to_link_address(const Mapping& code, const Image& image, uint64_t address) {
  // The bias turns an offset in perf's mapping into an offset in the file. It is zero for most images, but
  // not for the kernel.
  const uint64_t code_offset = code.offset + image.bias;
  const auto text = std::ranges::find_if(image.segments, [&](const LoadSegment& segment) {
    return segment.executable != 0 && segment.offset < code_offset + code.size &&
           code_offset < segment.offset + segment.size;
  });
  if (text == image.segments.end()) return std::nullopt;

  const uint64_t code_link_address = text->address + (code_offset - text->offset);
  const uint64_t link_address = code_link_address + (address - code.start);
  const bool is_in_segment = std::ranges::any_of(image.segments, [&](const LoadSegment& segment) {
    return link_address - segment.address < segment.size;
  });
  if (!is_in_segment) return std::nullopt;
  return link_address;
}

/// Returns the index of the variable that contains the address, or kNoObject. `objects` is sorted by address.
uint32_t find_object(const std::vector<DataObject>& objects, uint64_t link_address) {
  const auto next = std::ranges::upper_bound(objects, link_address, {}, &DataObject::address);
  if (next == objects.begin()) return DataLocation::kNoObject;
  const auto object = std::prev(next);
  if (link_address - object->address >= object->size) return DataLocation::kNoObject;
  return static_cast<uint32_t>(object - objects.begin());
}

std::optional<DataLocation> locate_in_binary(const Mapping& code, Images& images, uint64_t address) {
  const bool is_placeholder = code.image <= kGuestImage;
  if (is_placeholder || !is_within_reach(code, address)) return std::nullopt;
  const Image* image = images.find(code.image);
  if (image == nullptr) return std::nullopt;
  const auto link_address = to_link_address(code, *image, address);
  if (!link_address) return std::nullopt;
  return DataLocation{code.image, find_object(image->objects, *link_address), *link_address};
}

}  // namespace

/// `code` has the thread's executable mappings, and `data` its other mappings, if perf recorded any.
DataLocation locate_data(const ThreadView& code, const ThreadView& data, Images& images, uint64_t address) {
  const std::span<const Mapping> map = code.map_for(address).recorded;
  const Mapping& containing = code.map_for(address).recorded_at(address);
  // `map` is sorted and covers every address, with placeholders in the holes. Data usually lies in such a
  // hole, so the mappings on both sides of the hole are tried too.
  const auto index = static_cast<size_t>(&containing - map.data());
  for (const size_t candidate : {index, index - 1, index + 1}) {
    // An index before the first mapping wraps around, and so fails this test too.
    if (candidate >= map.size()) continue;
    if (const auto location = locate_in_binary(map[candidate], images, address)) return *location;
  }
  // The address is in no binary's segments, so only the mapping that contains it can be named.
  const ImageId recorded = data.mapping_at(address).image;
  return {.image = recorded > kGuestImage ? recorded : containing.image};
}

}  // namespace sightline
