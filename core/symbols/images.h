// What one decoding worker knows about the images of a capture; an image is a mapped binary or an anonymous
// region. This code runs as WebAssembly and cannot wait for a file, so whatever it lacks is noted and treated
// as missing. The host, the TypeScript code that drives the worker, then supplies what was noted and decodes
// the piece again. A piece is the few megabytes of trace or samples that a worker decodes at a time.

#pragma once

#include <set>
#include <unordered_map>

#include "core/base/bytes.h"
#include "core/symbols/function_bounds.h"
#include "core/symbols/layout.h"
#include "core/symbols/unwind/unwind_table.h"

namespace sightline {

/// Numbers the images of a capture.
using ImageId = uint32_t;

// The first IDs are placeholders for addresses in no known mapping: in user space, in the kernel, and in a
// virtual machine's guest. Real images have IDs above kGuestImage.
constexpr ImageId kUnknownImage = 0;
constexpr ImageId kKernelImage = 1;
constexpr ImageId kGuestImage = 2;

/// Numbers the functions of all images. An image without symbols is one function, whose ID is the image's.
using FunctionId = uint32_t;

/// A request to the host for a page of an image's file, or for its description or unwind table.
struct ImageRequest {
  /// The values of `page` that ask for the description, which is an Image, and for the UnwindTable.
  static constexpr int32_t kDescription = -1, kUnwindTable = -2;

  ImageId image = 0;
  int32_t page = kDescription;

  auto operator<=>(const ImageRequest&) const = default;

  static void columns(auto&& column) {
    column("image", &ImageRequest::image);
    column("page", &ImageRequest::page);
  }
};

/// The description of an image, which is all that a worker needs besides the bytes of its code.
struct Image {
  /// The size of the file that has the code, or zero if the code is missing.
  uint64_t code_size = 0;
  /// Adding this to an offset that perf's mappings give yields the offset in the file. It is zero for most
  /// images, but not for the kernel, whose offsets count from a symbol, nor for a library inside an Android
  /// APK.
  uint64_t bias = 0;
  /// The FunctionId of a function is this plus the `FunctionBound::function` that `functions` has for its
  /// code.
  FunctionId first_function = 0;
  /// Finds the function at a file offset. It is empty if the image's functions are unknown.
  FunctionBounds functions;
  /// The ELF PT_LOAD segments.
  std::vector<LoadSegment> segments;
  /// The variables, sorted by address.
  std::vector<DataObject> objects;
};

/// The descriptions and pages of code that the host has supplied so far.
class Images {
 public:
  /// Code is supplied in pages of 1 MiB.
  static constexpr unsigned kPageBits = 20;

  /// `count` is the number of images, so every ImageId is below it.
  explicit Images(size_t count) : slots_(count) {}

  void describe(ImageId id, Image image);
  /// `page` is the file offset of the bytes, shifted right by `kPageBits`.
  void supply_page(ImageId id, uint32_t page, Bytes bytes);

  /// Returns the description, or null after noting a request for it. In both cases, the image is added to
  /// `touched()`.
  const Image* find(ImageId id) {
    const Slot& slot = slots_[id];
    if (!slot.touched) touch(id);
    return slot.image.get();
  }

  /// Returns the bytes from a file offset to the end of its page. If the page has not been supplied, this
  /// notes a request and returns no bytes.
  ByteView code(ImageId id, uint64_t offset);

  /// Returns the image's unwind table, or null after noting a request for it.
  UnwindTable* unwind_table(ImageId id) {
    if (!slots_[id].unwind_table) wanted_.insert({id, ImageRequest::kUnwindTable});
    return slots_[id].unwind_table.get();
  }

  /// Returns the image's unwind table for the host to fill. From now on, the table is not requested again.
  UnwindTable& supply_unwind_table(ImageId id);

  /// Returns the offset in the image's file. `mapped_offset` is an address minus the start of its mapping,
  /// plus the mapping's `pgoff`.
  uint64_t file_offset(ImageId id, uint64_t mapped_offset) {
    const Image* image = find(id);
    return mapped_offset + (image != nullptr ? image->bias : 0);
  }

  /// Forgets the requests and the touched images, and drops the pages if they take too much memory.
  void begin_piece();
  /// The requests that were noted during this piece.
  std::vector<ImageRequest> wanted() const { return {wanted_.begin(), wanted_.end()}; }
  /// The images that were looked up during this piece. The piece's result is stale once the binary of one of
  /// these images changes.
  const std::vector<ImageId>& touched() const { return touched_; }

 private:
  struct Slot {
    std::unique_ptr<Image> image;
    std::unique_ptr<UnwindTable> unwind_table;
    bool touched = false;
  };

  static constexpr std::pair<uint64_t, ByteView> kNoPage{~uint64_t{0}, {}};

  void touch(ImageId id);

  std::vector<Slot> slots_;
  /// The key is the `pair_key` of the image and the page number.
  std::unordered_map<uint64_t, Bytes> pages_;
  /// The key and the bytes of the page that was read last, which is usually the one that is read next.
  std::pair<uint64_t, ByteView> last_page_ = kNoPage;
  size_t page_bytes_ = 0;
  std::set<ImageRequest> wanted_;
  std::vector<ImageId> touched_;
};

}  // namespace sightline
