#include "core/symbols/data_places.h"

#include <optional>

namespace sightline {
namespace {

/// A binary that lies further off than this is not even looked for.
constexpr uint64_t kFarthestData = uint64_t{64} << 30, kFarthestHeaders = uint64_t{256} << 20;

std::optional<DataPlace> in_binary(const Mapping& code, Images& images, uint64_t address) {
  if (code.image <= kGuestImage) return std::nullopt;
  if (address >= code.start ? address - code.start > kFarthestData : code.start - address > kFarthestHeaders)
    return std::nullopt;
  const Image* image = images.find(code.image);
  if (image == nullptr) return std::nullopt;

  const uint64_t offset = code.offset + image->bias;
  const auto text = std::ranges::find_if(image->segments, [&](const LoadSegment& segment) {
    return segment.executable != 0 && segment.offset < offset + code.size &&
           offset < segment.offset + segment.size;
  });
  if (text == image->segments.end()) return std::nullopt;
  const uint64_t linked = address - code.start + offset - text->offset + text->address;
  if (std::ranges::none_of(image->segments, [&](const LoadSegment& segment) {
        return linked - segment.address < segment.size;
      })) {
    return std::nullopt;
  }
  DataPlace place{.image = code.image, .link_address = linked};
  const auto after = std::ranges::upper_bound(image->objects, linked, {}, &DataObject::address);
  if (after != image->objects.begin() && linked - after[-1].address < after[-1].size) {
    place.object = static_cast<uint32_t>(after - image->objects.begin() - 1);
  }
  return place;
}

}  // namespace

DataPlace locate_data(const ThreadView& code, const ThreadView& data, Images& images, uint64_t address) {
  const MemoryMap& map = bit(address, 63) ? *code.kernel : *code.user;
  const Mapping& own = code.mapping_at(address);
  const auto at = static_cast<size_t>(&own - map.data());
  for (const size_t near : {at, at - 1, at + 1}) {
    if (near >= map.size()) continue;
    if (const auto place = in_binary(map[near], images, address)) return *place;
  }
  const ImageId recorded = data.mapping_at(address).image;
  return {recorded > kGuestImage ? recorded : own.image};
}

}  // namespace sightline
