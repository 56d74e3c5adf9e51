// Keeps what the TypeScript side has handed to a decoding worker about each image, which is a mapped binary
// or an anonymous region: the image's description (its functions and layout), and its code in pages of 1 MiB.
// A piece is the few megabytes of trace or samples that the worker decodes at a time.
//
// The decoder cannot wait for a file. So a description or page that is lacking is noted in `wanted_`. The
// TypeScript side then supplies what was noted, and decodes the piece again. `touched_` lists the images that
// the decoder has looked up during the piece, because the piece's result is stale once the binary of one of
// those images changes.

#include "core/symbols/images.h"

#include "core/base/flat_map.h"

namespace sightline {

void Images::describe(ImageId id, Image image) {
  slots_.at(id).image = std::make_unique<Image>(std::move(image));
}

void Images::supply_page(ImageId id, uint32_t page, Bytes bytes) {
  page_bytes_ += bytes.size();
  last_page_ = kNoPage;
  pages_[pair_key(id, page)] = std::move(bytes);
}

UnwindTable& Images::supply_unwind_table(ImageId id) {
  std::unique_ptr<UnwindTable>& table = slots_.at(id).unwind_table;
  if (!table) table = std::make_unique<UnwindTable>();
  return *table;
}

void Images::touch(ImageId id) {
  slots_[id].touched = true;
  touched_.push_back(id);
  if (!slots_[id].image) wanted_.insert({id});  // A request without a page asks for the description.
}

/// Returns the bytes from a file offset to the end of its page. If the page has not been supplied, this notes
/// a request and returns no bytes.
ByteView Images::code(ImageId id, uint64_t offset) {
  const auto page = static_cast<uint32_t>(offset >> kPageBits);
  const uint64_t key = pair_key(id, page);
  if (key != last_page_.first) {
    const auto found = pages_.find(key);
    if (found == pages_.end()) {
      wanted_.insert({id, static_cast<int32_t>(page)});
      return {};
    }
    last_page_ = {found->first, found->second};
  }
  const ByteView bytes = last_page_.second;
  const size_t offset_in_page = bits(offset, kPageBits - 1, 0);
  return bytes.subspan(std::min(offset_in_page, bytes.size()));
}

void Images::begin_piece() {
  constexpr size_t kMaxPageBytes = size_t{128} << 20;
  // The pages are dropped once they take too much memory, unless the last decoding made requests. In that
  // case the same piece is being decoded again, and needs the pages that have just been supplied.
  if (wanted_.empty() && page_bytes_ > kMaxPageBytes) {
    pages_.clear();
    last_page_ = kNoPage;
    page_bytes_ = 0;
  }
  wanted_.clear();
  for (const ImageId id : touched_) slots_[id].touched = false;
  touched_.clear();
}

}  // namespace sightline
