#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "core/base/clock.h"
#include "core/symbols/images.h"

namespace sightline {

/// A process from one `exec` to the next. The kernel's mappings are space 0.
using SpaceId = uint32_t;
constexpr SpaceId kKernelSpace = 0;

struct Space {
  SpaceId parent = kKernelSpace;  ///< whose mappings it inherits by `fork`; always a lower ID
  Time forked = 0;

  static void columns(auto&& column) {
    column("parent", &Space::parent);
    column("forked", &Space::forked);
  }
};

/// What a thread ID stands for from some time on.
struct Task {
  int32_t tid = -1;
  Time from = 0;
  int32_t pid = -1;
  SpaceId space = kKernelSpace;

  static void columns(auto&& column) {
    column("tid", &Task::tid);
    column("from", &Task::from);
    column("pid", &Task::pid);
    column("space", &Task::space);
  }
};

struct MappingEvent {
  SpaceId space = kKernelSpace;
  Time time = 0;
  uint64_t start = 0, end = 0, offset = 0;
  ImageId image = kUnknownImage;

  static void columns(auto&& column) {
    column("space", &MappingEvent::space);
    column("time", &MappingEvent::time);
    column("start", &MappingEvent::start);
    column("end", &MappingEvent::end);
    column("offset", &MappingEvent::offset);
    column("image", &MappingEvent::image);
  }
};

struct Mapping {
  uint64_t start = 0, size = 0, offset = 0;
  ImageId image = kUnknownImage;
  /// Equal for mappings of the same bytes, in whichever process and at whichever address.
  uint32_t extent = 0;

  bool contains(uint64_t address) const { return address - start < size; }
};

/// Sorted mappings that cover every address; the holes belong to a placeholder image.
using MemoryMap = std::vector<Mapping>;

constexpr uint64_t kUpperHalf = uint64_t{1} << 63;
/// In trace that perf did not record. As a task, it stands for every thread that no record names. As a span's
/// thread, it makes each CPU one, numbered from 1.
constexpr int32_t kAnyThread = -2;

/// What a thread sees for a stretch of time.
struct ThreadView {
  int32_t pid = -1;
  SpaceId space = kKernelSpace;
  Interval valid{0, 0};
  const MemoryMap* user = nullptr;
  const MemoryMap* kernel = nullptr;
  uint64_t kernel_start = kUpperHalf;

  const Mapping& mapping_at(uint64_t address) const {
    const MemoryMap& map = address >= kernel_start ? *kernel : *user;
    const Mapping* found = map.data();
    for (size_t count = map.size(); count > 1;) {
      const size_t half = count / 2;
      found += found[half].start <= address ? half : 0;
      count -= half;
    }
    return *found;
  }
};

/// Threads and their code mappings over time.
///
/// Trace is dated only roughly, so an address that nothing maps yet gets the first mapping that comes later.
/// Time then matters only where one mapping replaces another.
class AddressSpaces {
 public:
  AddressSpaces(std::vector<Space> spaces, std::vector<Task> tasks, std::vector<MappingEvent> events);

  /// The view holds until `trim`.
  ThreadView view(int32_t tid, Time time);
  /// Whether any of perf's records names the thread.
  bool knows(int32_t tid) const;
  /// What a guest's code is looked up in.
  const Mapping& guest() const { return guest_; }
  /// Keeps the cached maps within their budget.
  void trim();

 private:
  struct History {
    std::vector<const MappingEvent*> events;
    std::vector<Time> replacements;
    std::map<size_t, MemoryMap> maps;  ///< by the number of replacements that came before
  };

  History& history(SpaceId space);
  const MemoryMap& map_at(SpaceId space, Time time, Interval& valid);
  MemoryMap build_map(const History& history, Time before, ImageId placeholder);
  Mapping make_mapping(uint64_t start, uint64_t size, uint64_t offset, ImageId image);

  std::vector<Space> spaces_;
  std::vector<Task> tasks_;
  std::vector<MappingEvent> events_;
  std::map<SpaceId, History> histories_;
  std::map<std::tuple<ImageId, uint64_t, uint64_t>, uint32_t> extents_;
  size_t cached_ = 0;
  uint64_t kernel_start_ = kUpperHalf;
  MemoryMap unmapped_;
  Mapping guest_;
};

}  // namespace sightline
