// Answers what was mapped at an address, for a given thread at a given time. The input is what perf's FORK,
// COMM and MMAP records say. The answer names an image, which is a mapped binary or an anonymous region, and
// the offset in that image. The decoders of trace and samples look up their addresses here. Each `columns`
// function names the fields of a table that the TypeScript side passes in.

#pragma once

#include <map>
#include <tuple>
#include <vector>

#include "core/base/clock.h"
#include "core/symbols/images.h"

namespace sightline {

/// Numbers the address spaces. A process gets a new one at each `exec`, and the kernel has one of its own.
using SpaceId = uint32_t;
constexpr SpaceId kKernelSpace = 0;

/// Where an address space came from. A space's ID is the index of its origin in the list of origins.
struct AddressSpaceOrigin {
  /// The space whose mappings this one inherited by `fork`, or kKernelSpace for none. A parent always has a
  /// lower ID than its child.
  SpaceId parent = kKernelSpace;
  /// The time of that `fork`.
  Time forked = 0;

  static void columns(auto&& column) {
    column("parent", &AddressSpaceOrigin::parent);
    column("forked", &AddressSpaceOrigin::forked);
  }
};

/// The process and the address space that a thread ID belongs to from the time `from` on. A thread ID has
/// several tasks if its process calls `exec`, or if the ID is reused.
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

/// An MMAP record: at `time`, the addresses from `start` up to `end` were mapped to `image` from `offset` on.
struct MappingEvent {
  SpaceId space = kKernelSpace;
  Time time = 0;
  uint64_t start = 0;
  uint64_t end = 0;
  uint64_t offset = 0;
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

/// A range of addresses that shows `image` from `offset` on. It is the part of an MMAP record's range that
/// later records have not mapped over.
struct Mapping {
  uint64_t start = 0;
  uint64_t size = 0;
  uint64_t offset = 0;
  ImageId image = kUnknownImage;
  /// A number that is equal for mappings of the same bytes, in any process and at any address. The trace
  /// decoder reuses decoded code between mappings with the same extent.
  uint32_t extent = 0;

  bool contains(uint64_t address) const { return address - start < size; }
};

/// Sorted mappings that cover every address. A hole between real mappings is a mapping of a placeholder
/// image, kUnknownImage or kKernelImage.
using MemoryMap = std::vector<Mapping>;

/// Kernel addresses on a 64-bit machine have the top bit set.
constexpr uint64_t kKernelHalfStart = uint64_t{1} << 63;

/// A thread ID for trace that perf did not record, such as a raw dump. In a Task, this ID stands for every
/// thread that no record names. As the thread of a decoder's input (`Span::tid`), it makes each CPU count as
/// one thread, numbered from 1.
constexpr int32_t kAnyThread = -2;

/// The user and kernel mappings that one thread sees during the interval `valid`.
struct ThreadView {
  int32_t pid = -1;
  /// kKernelSpace here means that the thread has no known user address space.
  SpaceId space = kKernelSpace;
  Interval valid{0, 0};
  const MemoryMap* user = nullptr;
  const MemoryMap* kernel = nullptr;
  /// The lowest address that belongs to the kernel.
  uint64_t kernel_start = kKernelHalfStart;

  const MemoryMap& map_for(uint64_t address) const { return address >= kernel_start ? *kernel : *user; }

  const Mapping& mapping_at(uint64_t address) const {
    const MemoryMap& map = map_for(address);
    // This binary search does not branch on the comparison, whose outcome a CPU cannot predict.
    const Mapping* found = map.data();
    size_t count = map.size();
    while (count > 1) {
      const size_t half = count / 2;
      found += found[half].start <= address ? half : 0;
      count -= half;
    }
    return *found;
  }
};

/// The threads of a capture and their mappings over time.
///
/// The time at which traced code ran is known only roughly, so an address that nothing maps yet gets the
/// first mapping that comes later. Time then matters only where one mapping replaces another.
class AddressSpaces {
 public:
  AddressSpaces(std::vector<AddressSpaceOrigin> spaces, std::vector<Task> tasks,
                std::vector<MappingEvent> events);

  /// Returns the mappings of a thread at a time. The view points into a cache, and can be used until `trim`
  /// is called.
  ThreadView view(int32_t tid, Time time);
  /// Whether any of perf's records names the thread. This is true of every thread if there is a task of
  /// kAnyThread.
  bool knows(int32_t tid) const;
  /// The placeholder mapping for all code of a virtual machine's guest.
  const Mapping& guest() const { return guest_; }
  /// Empties the cache of memory maps if it has grown too large.
  void trim();

 private:
  /// Everything that was ever mapped in one address space.
  struct History {
    /// The events are in order, with the inherited ones first.
    std::vector<const MappingEvent*> events;
    /// The times at which a mapping replaced different contents, in ascending order.
    std::vector<Time> replacements;
    /// The maps that have been built. The key is the number of replacements that came before.
    std::map<size_t, MemoryMap> maps;
  };

  History& history_of(SpaceId space);
  std::vector<const MappingEvent*> events_with_inherited(SpaceId space) const;
  /// Returns the space's map at `time`, and narrows `valid` to the interval in which that map does not
  /// change.
  const MemoryMap& map_at(SpaceId space, Time time, Interval& valid);
  /// Builds the map as it is just before the time `until`. Its holes belong to `placeholder`.
  MemoryMap build_map(const History& history, Time until, ImageId placeholder);
  Mapping make_mapping(uint64_t start, uint64_t size, uint64_t offset, ImageId image);

  std::vector<AddressSpaceOrigin> spaces_;
  /// The tasks are sorted by thread and time.
  std::vector<Task> tasks_;
  /// The events are sorted by address space and time.
  std::vector<MappingEvent> events_;
  std::map<SpaceId, History> histories_;
  /// The `Mapping::extent` of each combination of image, offset and size.
  std::map<std::tuple<ImageId, uint64_t, uint64_t>, uint32_t> extents_;
  /// The number of events and mappings in `histories_`.
  size_t cached_entries_ = 0;
  uint64_t kernel_start_ = kKernelHalfStart;
  /// The user mappings of a thread whose address space is unknown.
  MemoryMap unmapped_;
  Mapping guest_;
};

}  // namespace sightline
