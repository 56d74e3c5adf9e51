// Binds `Locator`, which finds the binary and the offset that an address of an ordinary perf sample points
// at. An ordinary sample is a PERF_RECORD_SAMPLE, as opposed to AUX data. TypeScript parses those samples,
// and uses this class to look their addresses up in the same way as the trace decoders do.
//
// An image is a mapped binary or an anonymous region, and a view is the set of mappings that a thread has
// during some interval. Each `columns` function names a struct's fields for JavaScript, and `Input<T>` is a
// JavaScript value that stands for a `T`.

#include "wasm/requests.h"

namespace sightline::wasm {
namespace {

/// A sample's instruction pointer, or one entry of its call chain.
struct SampledAddress {
  int32_t pid = -1, tid = -1;
  Time time = 0;
  uint64_t address = 0;
  uint8_t in_kernel = 0;

  static void columns(auto&& column) {
    column("pid", &SampledAddress::pid);
    column("tid", &SampledAddress::tid);
    column("time", &SampledAddress::time);
    column("address", &SampledAddress::address);
    column("inKernel", &SampledAddress::in_kernel);
  }
};

struct ImageOffset {
  ImageId image = kUnknownImage;
  /// The address minus the mapping's start, plus its `pgoff`. For the kernel, this counts from a symbol and
  /// not from the start of the file, and so can be negative.
  double offset = 0;

  static void columns(auto&& column) {
    column("image", &ImageOffset::image);
    column("offset", &ImageOffset::offset);
  }
};

class Locator {
 public:
  explicit Locator(const Input<CaptureSetup>& setup) : Locator(setup.read()) {}

  /// Returns one row for each address.
  auto locate(const Input<std::vector<SampledAddress>>& addresses) {
    std::vector<ImageOffset> offsets;
    ThreadView view;
    int32_t tid = -1;
    for (const SampledAddress& sampled : addresses.read()) {
      if (sampled.tid != tid || !view.valid.contains(sampled.time)) {
        // This frees cached mappings if there are too many, which is safe only when the view is replaced.
        spaces_.trim();
        tid = sampled.tid;
        view = spaces_.view(tid, sampled.time);
        // A thread that no record describes has no user address space, and is looked up by its process.
        if (view.space == kKernelSpace) view = spaces_.view(sampled.pid, sampled.time);
      }
      offsets.push_back(locate_in(view, sampled));
    }
    return to_js(offsets);
  }

 private:
  explicit Locator(const CaptureSetup& setup) : spaces_(setup.spaces, setup.tasks, setup.mappings) {}

  static ImageOffset locate_in(ThreadView view, const SampledAddress& sampled) {
    // The address alone does not tell the kernel from user space on every architecture, but the sample does.
    // So this copy of the view uses the same mappings, the kernel's or the user's, for every address.
    if (sampled.in_kernel != 0) {
      view.user = view.kernel;
    } else {
      view.kernel = view.user;
    }
    const Mapping& mapping = view.mapping_at(sampled.address);
    const auto offset = static_cast<int64_t>(sampled.address - mapping.start + mapping.offset);
    return {mapping.image, static_cast<double>(offset)};
  }

  AddressSpaces spaces_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(locator) {
  emscripten::class_<Locator>("Locator").constructor<const Input<CaptureSetup>&>().function(
      "locate(addresses)", &Locator::locate);
}

}  // namespace sightline::wasm
