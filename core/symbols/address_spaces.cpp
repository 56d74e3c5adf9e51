// Finds what a thread had mapped at a given time, so that decoders can turn an address into a binary and an
// offset. An event here is one of perf's MMAP records. An address space (a "space") inherits the mappings of
// its parent at `fork`, and a later mapping hides the part of an earlier one that it overlaps. A task says
// which process and space a thread ID has from some time on. A map is the sorted list of a space's mappings,
// and a view is the user map and the kernel map of one thread. An image is a mapped binary or an anonymous
// region. The image IDs up to `kGuestImage` are placeholders for addresses that no record maps.
//
// The time at which traced code ran is known only roughly, so an address that nothing maps yet gets the first
// mapping that comes later. A space therefore needs a new map only at a replacement: a mapping that covers
// different contents. Maps are built when they are first needed, and cached in the space's `History`.
//
// A JIT compiler can replace code 100,000 times, which is too often to build a map each time. So its events
// are kept apart, and an address is looked up in them first.

#include "core/symbols/address_spaces.h"

#include <algorithm>
#include <iterator>
#include <ranges>

namespace sightline {
namespace {

constexpr uint64_t kMaxAddress = ~uint64_t{0};

/// Applies mapping events one after the other, as `mmap` with MAP_FIXED would.
class MappedRanges {
 public:
  /// A part of an event's range that no later event has covered.
  struct Range {
    uint64_t end;
    const MappingEvent* event;
  };

  /// Returns whether the event replaces different contents: another image, or another part of the same image.
  bool apply(const MappingEvent& event) {
    split_at(event.start);
    split_at(event.end);
    const auto first = by_start_.lower_bound(event.start);
    const auto last = by_start_.lower_bound(event.end);
    const bool replaces = std::any_of(first, last, [&](const auto& entry) {
      const MappingEvent& old = *entry.second.event;
      return old.image != event.image || old.start - old.offset != event.start - event.offset;
    });
    by_start_.erase(first, last);
    by_start_[event.start] = {event.end, &event};
    return replaces;
  }

  const std::map<uint64_t, Range>& by_start() const { return by_start_; }

 private:
  /// Cuts the range that reaches across `address`, if there is one, in two.
  void split_at(uint64_t address) {
    const auto next = by_start_.lower_bound(address);
    if (next == by_start_.begin()) return;
    Range& range = std::prev(next)->second;
    if (range.end <= address) return;
    by_start_[address] = range;
    range.end = address;
  }

  /// The key is the range's first address.
  std::map<uint64_t, Range> by_start_;
};

RangeHistory history_of_ranges(const std::vector<MappingEvent>& events) {
  std::vector<RangeHistory::Range> ranges;
  ranges.reserve(events.size());
  for (const MappingEvent& event : events) ranges.push_back({event.start, event.end});
  return RangeHistory(ranges);
}

}  // namespace

AddressSpaces::AddressSpaces(std::vector<AddressSpaceOrigin> spaces, std::vector<Task> tasks,
                             std::vector<MappingEvent> events)
    : spaces_(std::move(spaces)), tasks_(std::move(tasks)), events_(std::move(events)) {
  std::erase_if(events_, [](const MappingEvent& event) { return event.end <= event.start; });
  std::ranges::stable_sort(tasks_, {}, [](const Task& task) { return std::pair(task.tid, task.from); });
  std::ranges::stable_sort(events_, {},
                           [](const MappingEvent& event) { return std::pair(event.space, event.time); });
  for (const MappingEvent& event : events_) {
    if (event.is_jit != 0) jit_code_[event.space].events.push_back(event);
  }
  std::erase_if(events_, [](const MappingEvent& event) { return event.is_jit != 0; });

  // A 32-bit kernel begins at 1 GiB or above. A kernel whose address was hidden from perf is mapped at 0.
  constexpr uint64_t kMinKernelStart = uint64_t{1} << 30;
  const auto kernel_events = std::ranges::equal_range(events_, kKernelSpace, {}, &MappingEvent::space);
  for (const MappingEvent& event : kernel_events) {
    if (event.start >= kMinKernelStart) kernel_start_ = std::min(kernel_start_, event.start);
  }
  unmapped_.mappings = {make_mapping(/*start=*/0, /*size=*/kMaxAddress, /*offset=*/0, kUnknownImage)};
  unmapped_.map.recorded = unmapped_.mappings;
  guest_ = make_mapping(/*start=*/0, /*size=*/kMaxAddress, /*offset=*/0, kGuestImage);
}

ThreadView AddressSpaces::view(int32_t tid, Time time) {
  ThreadView view{.pid = tid, .valid = {}, .user = &unmapped_.map, .kernel_start = kernel_start_};
  auto tasks = std::ranges::equal_range(tasks_, tid, {}, &Task::tid);
  // A task of kAnyThread, if there is one, stands for every thread that has no task of its own.
  if (tasks.empty()) tasks = std::ranges::equal_range(tasks_, kAnyThread, {}, &Task::tid);
  if (!tasks.empty()) {
    // The thread's first task also stands for all earlier times.
    const auto next = std::ranges::upper_bound(tasks.begin() + 1, tasks.end(), time, {}, &Task::from);
    const auto task = next - 1;
    view.pid = task->pid;
    view.space = task->space;
    view.valid.from = task == tasks.begin() ? 0 : task->from;
    view.valid.until = next == tasks.end() ? kForever : next->from;
    if (task->space != kKernelSpace) {
      const MemoryMap& recorded = map_at(task->space, time, view.valid);
      view.user = jit_code_.empty() ? &recorded : &with_jit_code(recorded, task->space, time, view.valid);
    }
  }
  view.kernel = &map_at(kKernelSpace, time, view.valid);
  return view;
}

/// Returns whether some task applies to the thread.
bool AddressSpaces::knows(int32_t tid) const {
  return std::ranges::binary_search(tasks_, tid, {}, &Task::tid) ||
         std::ranges::binary_search(tasks_, kAnyThread, {}, &Task::tid);
}

std::optional<SpaceId> AddressSpaces::parent_of(SpaceId space) const {
  if (space >= spaces_.size()) return std::nullopt;
  const SpaceId parent = spaces_[space].parent;
  // A parent of `kKernelSpace` means that there is none. A real parent has a lower ID, so a walk through the
  // ancestors ends.
  if (parent == kKernelSpace || parent >= space) return std::nullopt;
  return parent;
}

std::vector<const MappingEvent*> AddressSpaces::events_with_inherited(SpaceId space) const {
  // The events are collected newest first: the space's own, then what each ancestor had mapped when it
  // forked.
  std::vector<const MappingEvent*> events;
  Time latest = kForever;
  while (true) {
    const auto space_events = std::ranges::equal_range(events_, space, {}, &MappingEvent::space);
    for (const MappingEvent& event : std::views::reverse(space_events)) {
      if (event.time <= latest) events.push_back(&event);
    }
    const std::optional<SpaceId> parent = parent_of(space);
    if (!parent) break;
    latest = spaces_[space].forked;
    space = *parent;
  }
  std::ranges::reverse(events);
  return events;
}

AddressSpaces::History& AddressSpaces::history_of(SpaceId space) {
  const auto [found, is_new] = histories_.try_emplace(space);
  History& history = found->second;
  if (!is_new) return history;

  history.events = events_with_inherited(space);
  MappedRanges ranges;
  for (const MappingEvent* event : history.events) {
    const bool replaces = ranges.apply(*event);
    if (replaces) history.replacements.push_back(event->time);
  }
  std::ranges::sort(history.replacements);
  cached_entries_ += history.events.size();
  return history;
}

/// Returns the space's map at `time`, and narrows `valid` to the interval in which that map does not change.
const MemoryMap& AddressSpaces::map_at(SpaceId space, Time time, Interval& valid) {
  History& history = history_of(space);
  const std::vector<Time>& replacements = history.replacements;
  const auto next = std::ranges::upper_bound(replacements, time);
  const Time from = next == replacements.begin() ? 0 : *std::prev(next);
  const Time until = next == replacements.end() ? kForever : *next;
  valid = {std::max(valid.from, from), std::min(valid.until, until)};

  auto& [mappings, map] = history.maps[static_cast<size_t>(next - replacements.begin())];
  if (mappings.empty()) {
    mappings = build_map(history, until, space == kKernelSpace ? kKernelImage : kUnknownImage);
    map.recorded = mappings;
    cached_entries_ += mappings.size();
  }
  return map;
}

/// Returns how many of the space's JIT events have happened by `time`. This number of "steps" identifies the
/// state of the space's JIT code.
size_t AddressSpaces::JitCode::steps_at(Time time) const {
  return static_cast<size_t>(std::ranges::upper_bound(events, time, {}, &MappingEvent::time) -
                             events.begin());
}

const MemoryMap& AddressSpaces::with_jit_code(const MemoryMap& recorded, SpaceId space, Time time,
                                              Interval& valid) {
  std::optional<SpaceId> owner = space;
  while (owner && !jit_code_.contains(*owner)) owner = parent_of(*owner);
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): `recorded` lies in the cache of maps.
  if (!owner) return recorded;

  // Inherited code stays as it was at the fork, so only the space's own events count as steps.
  size_t steps = 0;
  if (*owner == space) {
    const JitCode& code = jit_code_.at(space);
    steps = code.steps_at(time);
    if (steps > 0) valid.from = std::max(valid.from, code.events[steps - 1].time);
    if (steps < code.events.size()) valid.until = std::min(valid.until, code.events[steps].time);
  }
  const MemoryMap map{.recorded = recorded.recorded, .jit_owner = this, .space = space, .jit_steps = steps};
  const auto [entry, is_new] = jit_maps_.try_emplace({&recorded, steps}, map);
  if (is_new) ++cached_entries_;
  return entry->second;
}

/// Returns the JIT code at an address or, if there is none, the part of the recorded mapping that lies
/// between the JIT code on either side.
const Mapping& AddressSpaces::jit_mapping_at(const MemoryMap& map, uint64_t address) {
  // These narrow to the range around `address` for which every look-up below gives the same answer.
  uint64_t start = 0;
  uint64_t end = kMaxAddress;
  const MappingEvent* event = nullptr;
  // Where a space has no JIT code of its own, it has what its parent had at the fork.
  Time forked = kForever;
  for (std::optional<SpaceId> space = map.space; space && event == nullptr; space = parent_of(*space)) {
    if (const auto found = jit_code_.find(*space); found != jit_code_.end()) {
      JitCode& code = found->second;
      if (!code.ranges) code.ranges = history_of_ranges(code.events);
      const size_t steps = *space == map.space ? map.jit_steps : code.steps_at(forked);
      const RangeHistory::Part& part = code.ranges->part_at(address, steps);
      start = std::max(start, part.start);
      end = std::min(end, part.end);
      if (part.range != RangeHistory::kNoRange) event = &code.events[part.range];
    }
    if (*space < spaces_.size()) forked = spaces_[*space].forked;
  }

  const auto stored = [&](ImageId image, uint64_t offset) -> const Mapping& {
    const auto [entry, is_new] = jit_mappings_.try_emplace({start, end, offset, image});
    if (is_new) {
      entry->second = make_mapping(start, end - start, offset, image);
      ++cached_entries_;
    }
    return entry->second;
  };
  // A JIT event with kUnknownImage says that the JIT code is gone, so that the recorded mapping shows again.
  if (event != nullptr && event->image != kUnknownImage) {
    return stored(event->image, event->offset + (start - event->start));
  }

  const Mapping& recorded = map.recorded_at(address);
  start = std::max(start, recorded.start);
  end = std::min(end, recorded.start + recorded.size);
  if (end - start == recorded.size) return recorded;
  const bool is_hole = recorded.image <= kGuestImage;
  return stored(recorded.image, is_hole ? 0 : recorded.offset + (start - recorded.start));
}

/// Builds the map as it is just before the time `until`. The holes between mappings get the image
/// `placeholder`.
std::vector<Mapping> AddressSpaces::build_map(const History& history, Time until, ImageId placeholder) {
  // Future events fill the addresses that nothing maps yet. They are applied backwards, so that the earliest
  // of them wins.
  MappedRanges ranges;
  for (const MappingEvent* event : std::views::reverse(history.events)) {
    if (event->time >= until) ranges.apply(*event);
  }
  for (const MappingEvent* event : history.events) {
    if (event->time < until) ranges.apply(*event);
  }

  std::vector<Mapping> map;
  uint64_t covered = 0;
  for (const auto& [start, range] : ranges.by_start()) {
    if (start > covered) {
      map.push_back(make_mapping(covered, start - covered, /*offset=*/0, placeholder));
    }
    const MappingEvent& event = *range.event;
    map.push_back(make_mapping(start, range.end - start, event.offset + (start - event.start), event.image));
    covered = range.end;
  }
  if (covered < kMaxAddress) {
    map.push_back(make_mapping(covered, kMaxAddress - covered, /*offset=*/0, placeholder));
  }
  return map;
}

Mapping AddressSpaces::make_mapping(uint64_t start, uint64_t size, uint64_t offset, ImageId image) {
  // The extent is a number that is equal for mappings of the same bytes, so that the trace decoder can share
  // decoded code between such mappings. All holes of a placeholder image share one extent, whatever their
  // sizes.
  const uint64_t extent_size = image <= kGuestImage ? 0 : size;
  const auto next_extent = static_cast<uint32_t>(extents_.size());
  const uint32_t extent = extents_.try_emplace({image, offset, extent_size}, next_extent).first->second;
  return {start, size, offset, image, extent};
}

/// Empties the cache if it has grown too large. Views that were returned earlier must not be used after this.
void AddressSpaces::trim() {
  constexpr size_t kMaxCachedEntries = size_t{1} << 20;
  if (cached_entries_ <= kMaxCachedEntries) return;
  histories_.clear();
  jit_maps_.clear();
  jit_mappings_.clear();
  cached_entries_ = 0;
}

}  // namespace sightline
