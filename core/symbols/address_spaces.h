// Answers what was mapped at an address, for a given thread at a given time. The input is what perf's FORK,
// COMM and MMAP records say. The answer names an image, which is a mapped binary or an anonymous region, and
// the offset in that image. The decoders of trace and samples look up their addresses here. Each `columns`
// function names the fields of a table that the TypeScript side passes in.

#pragma once

#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <vector>

#include "core/base/clock.h"
#include "core/symbols/images.h"
#include "core/symbols/range_history.h"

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
  /// Whether this is code that a JIT compiler has announced. It shows from exactly `time` on, and lies over
  /// all MMAP records, earlier and later. With the image kUnknownImage, it lets those records show again.
  uint8_t is_jit = 0;

  static void columns(auto&& column) {
    column("space", &MappingEvent::space);
    column("time", &MappingEvent::time);
    column("start", &MappingEvent::start);
    column("end", &MappingEvent::end);
    column("offset", &MappingEvent::offset);
    column("image", &MappingEvent::image);
    column("isJit", &MappingEvent::is_jit);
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

class AddressSpaces;

/// What one address space has mapped during some interval. Two views that point to the same MemoryMap see the
/// same code at every address, so a decoder can use the pointer as the key of a cache.
struct MemoryMap {
  /// What the MMAP records say, as sorted mappings that cover every address. A hole between real mappings is
  /// a mapping of a placeholder image, kUnknownImage or kKernelImage.
  std::span<const Mapping> recorded;
  /// This is null unless JIT code lies over the recorded mappings. That code is looked up in `space`, as it
  /// was after the first `jit_steps` of the space's JIT events.
  AddressSpaces* jit_owner = nullptr;
  SpaceId space = kKernelSpace;
  size_t jit_steps = 0;

  const Mapping& recorded_at(uint64_t address) const {
    // This binary search does not branch on the comparison, whose outcome a CPU cannot predict.
    const Mapping* found = recorded.data();
    size_t count = recorded.size();
    while (count > 1) {
      const size_t half = count / 2;
      found += found[half].start <= address ? half : 0;
      count -= half;
    }
    return *found;
  }

  const Mapping& mapping_at(uint64_t address) const;
};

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

  const Mapping& mapping_at(uint64_t address) const { return map_for(address).mapping_at(address); }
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
  friend struct MemoryMap;

  /// The mappings that a MemoryMap without JIT code points to, together with that map.
  struct RecordedMap {
    std::vector<Mapping> mappings;
    MemoryMap map;
  };

  /// The JIT code of one address space, without what it has inherited.
  struct JitCode {
    /// The events are sorted by time.
    std::vector<MappingEvent> events;
    /// The ranges of `events`. They are indexed when an address is first looked up.
    std::optional<RangeHistory> ranges;

    /// Returns how many events have happened by `time`.
    size_t steps_at(Time time) const;
  };

  /// Everything that was ever mapped in one address space.
  struct History {
    /// The events are in order, with the inherited ones first.
    std::vector<const MappingEvent*> events;
    /// The times at which a mapping replaced different contents, in ascending order.
    std::vector<Time> replacements;
    /// The maps that have been built. The key is the number of replacements that came before.
    std::map<size_t, RecordedMap> maps;
  };

  History& history_of(SpaceId space);
  std::vector<const MappingEvent*> events_with_inherited(SpaceId space) const;
  /// Returns the space's map at `time`, and narrows `valid` to the interval in which that map does not
  /// change.
  const MemoryMap& map_at(SpaceId space, Time time, Interval& valid);
  /// Builds the map as it is just before the time `until`. Its holes belong to `placeholder`.
  std::vector<Mapping> build_map(const History& history, Time until, ImageId placeholder);
  /// Returns the space from which `space` was forked, if there is one.
  std::optional<SpaceId> parent_of(SpaceId space) const;
  /// Returns `recorded` with the JIT code that the space has at `time` laid over it, and narrows `valid` to
  /// the interval in which that code does not change.
  const MemoryMap& with_jit_code(const MemoryMap& recorded, SpaceId space, Time time, Interval& valid);
  const Mapping& jit_mapping_at(const MemoryMap& map, uint64_t address);
  Mapping make_mapping(uint64_t start, uint64_t size, uint64_t offset, ImageId image);

  std::vector<AddressSpaceOrigin> spaces_;
  /// The tasks are sorted by thread and time.
  std::vector<Task> tasks_;
  /// The events, but for those of JIT code, are sorted by address space and time.
  std::vector<MappingEvent> events_;
  std::map<SpaceId, History> histories_;
  std::map<SpaceId, JitCode> jit_code_;
  /// The maps with JIT code that views point to, by their recorded map and their `jit_steps`.
  std::map<std::pair<const MemoryMap*, size_t>, MemoryMap> jit_maps_;
  /// The mappings that `jit_mapping_at` has returned, by their start, end, offset and image.
  std::map<std::tuple<uint64_t, uint64_t, uint64_t, ImageId>, Mapping> jit_mappings_;
  /// The `Mapping::extent` of each combination of image, offset and size.
  std::map<std::tuple<ImageId, uint64_t, uint64_t>, uint32_t> extents_;
  /// The number of events and mappings in `histories_`, `jit_maps_` and `jit_mappings_`.
  size_t cached_entries_ = 0;
  uint64_t kernel_start_ = kKernelHalfStart;
  /// The user mappings of a thread whose address space is unknown.
  RecordedMap unmapped_;
  Mapping guest_;
};

inline const Mapping& MemoryMap::mapping_at(uint64_t address) const {
  return jit_owner == nullptr ? recorded_at(address) : jit_owner->jit_mapping_at(*this, address);
}

}  // namespace sightline
