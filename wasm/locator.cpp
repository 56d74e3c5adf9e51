#include <emscripten/bind.h>

#include "core/symbols/address_spaces.h"
#include "wasm/columns.h"

namespace sightline::wasm {
namespace {

struct Address {
  int32_t pid = -1, tid = -1;
  Time time = 0;
  uint64_t address = 0;
  uint8_t in_kernel = 0;

  static void columns(auto&& column) {
    column("pid", &Address::pid);
    column("tid", &Address::tid);
    column("time", &Address::time);
    column("address", &Address::address);
    column("inKernel", &Address::in_kernel);
  }
};

struct TraceLocation {
  ImageId image = kUnknownImage;
  double offset = 0;  ///< as mapped; the kernel's can be negative

  static void columns(auto&& column) {
    column("image", &TraceLocation::image);
    column("offset", &TraceLocation::offset);
  }
};

/// Finds the code that ordinary samples point at.
class Locator {
 public:
  explicit Locator(const val& setup)
      : spaces_(from_table<Space>(setup["spaces"]), from_table<Task>(setup["tasks"]),
                from_table<MappingEvent>(setup["mappings"])) {}

  val locate(const val& addresses) {
    std::vector<TraceLocation> locations;
    ThreadView view;
    int32_t tid = -1;
    for (const Address& each : from_table<Address>(addresses)) {
      if (each.tid != tid || !view.valid.contains(each.time)) {
        spaces_.trim();
        tid = each.tid;
        view = spaces_.view(tid, each.time);
        if (view.space == kKernelSpace) view = spaces_.view(each.pid, each.time);
      }
      // Only the sample tells the kernel from user space on every architecture.
      ThreadView side = view;
      side.user = side.kernel = each.in_kernel != 0 ? view.kernel : view.user;
      const Mapping& mapping = side.mapping_at(each.address);
      const auto offset = static_cast<int64_t>(each.address - mapping.start + mapping.offset);
      locations.push_back({mapping.image, static_cast<double>(offset)});
    }
    return to_table(locations);
  }

 private:
  AddressSpaces spaces_;
};

}  // namespace

EMSCRIPTEN_BINDINGS(locator) {
  emscripten::class_<Locator>("Locator").constructor<const val&>().function("locate", &Locator::locate);
}

}  // namespace sightline::wasm
