#pragma once

#include <set>
#include <unordered_map>

#include "core/base/bytes.h"
#include "core/symbols/function_bounds.h"
#include "core/symbols/layout.h"

namespace sightline {

/// A mapped file. The first few stand for code that lies in no mapping.
using ImageId = uint32_t;
constexpr ImageId kUnknownImage = 0, kKernelImage = 1, kGuestImage = 2;

/// Unique across images. An image without symbols is one function, whose ID is the image's.
using FunctionId = uint32_t;

/// Something that the host has not handed over yet.
struct Want {
  static constexpr int32_t kDescription = -1;

  ImageId image = 0;
  int32_t page = kDescription;

  auto operator<=>(const Want&) const = default;

  static void columns(auto&& column) {
    column("image", &Want::image);
    column("page", &Want::page);
  }
};

struct Image {
  uint64_t code_size = 0;  ///< zero when the code is missing
  uint64_t bias = 0;       ///< what turns a mapping's offset into one in the file; the kernel needs it
  FunctionId first_function = 0;
  FunctionBounds functions;
  std::vector<LoadSegment> segments;
  std::vector<DataObject> objects;
};

/// The binaries, as far as decoding has asked for them. What is not there yet counts as missing and is noted;
/// the host supplies it and decodes the piece again.
class Images {
 public:
  static constexpr unsigned kPageBits = 20;

  explicit Images(size_t count) : slots_(count) {}

  void describe(ImageId id, Image image);
  void supply_page(ImageId id, uint32_t page, Bytes bytes);

  /// Null until the image is described.
  const Image* find(ImageId id) {
    const Slot& slot = slots_[id];
    if (!slot.touched) touch(id);
    return slot.image.get();
  }

  /// The bytes from `offset` to the end of their page. Empty if that page is wanted.
  ByteView code(ImageId id, uint64_t offset);

  uint64_t file_offset(ImageId id, uint64_t mapped_offset) {
    const Image* image = find(id);
    return mapped_offset + (image != nullptr ? image->bias : 0);
  }

  FunctionId function_at(ImageId id, uint64_t mapped_offset) {
    const Image* image = find(id);
    if (image == nullptr || image->functions.empty()) return id;
    return image->first_function +
           image->functions[image->functions.index_at(mapped_offset + image->bias)].function;
  }

  /// Forgets what was wanted and touched, and drops the pages if they have outgrown their budget.
  void begin_piece();
  std::vector<Want> wanted() const { return {wanted_.begin(), wanted_.end()}; }
  const std::vector<ImageId>& touched() const { return touched_; }

 private:
  struct Slot {
    std::unique_ptr<Image> image;
    bool touched = false;
  };

  static constexpr std::pair<uint64_t, ByteView> kNoPage{~uint64_t{0}, {}};

  void touch(ImageId id);

  std::vector<Slot> slots_;
  std::unordered_map<uint64_t, Bytes> pages_;
  std::pair<uint64_t, ByteView> last_page_ = kNoPage;
  size_t page_bytes_ = 0;
  std::set<Want> wanted_;
  std::vector<ImageId> touched_;
};

}  // namespace sightline
