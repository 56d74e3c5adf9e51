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

}  // namespace

AddressSpaces::AddressSpaces(std::vector<AddressSpaceOrigin> spaces, std::vector<Task> tasks,
                             std::vector<MappingEvent> events)
    : spaces_(std::move(spaces)), tasks_(std::move(tasks)), events_(std::move(events)) {
  std::erase_if(events_, [](const MappingEvent& event) { return event.end <= event.start; });
  std::ranges::stable_sort(tasks_, {}, [](const Task& task) { return std::pair(task.tid, task.from); });
  std::ranges::stable_sort(events_, {},
                           [](const MappingEvent& event) { return std::pair(event.space, event.time); });

  // A 32-bit kernel begins at 1 GiB or above. A kernel whose address was hidden from perf is mapped at 0.
  constexpr uint64_t kMinKernelStart = uint64_t{1} << 30;
  const auto kernel_events = std::ranges::equal_range(events_, kKernelSpace, {}, &MappingEvent::space);
  for (const MappingEvent& event : kernel_events) {
    if (event.start >= kMinKernelStart) kernel_start_ = std::min(kernel_start_, event.start);
  }
  unmapped_ = {make_mapping(/*start=*/0, /*size=*/kMaxAddress, /*offset=*/0, kUnknownImage)};
  guest_ = make_mapping(/*start=*/0, /*size=*/kMaxAddress, /*offset=*/0, kGuestImage);
}

ThreadView AddressSpaces::view(int32_t tid, Time time) {
  ThreadView view{.pid = tid, .valid = {}, .user = &unmapped_, .kernel_start = kernel_start_};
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
    if (task->space != kKernelSpace) view.user = &map_at(task->space, time, view.valid);
  }
  view.kernel = &map_at(kKernelSpace, time, view.valid);
  return view;
}

/// Returns whether some task applies to the thread.
bool AddressSpaces::knows(int32_t tid) const {
  return std::ranges::binary_search(tasks_, tid, {}, &Task::tid) ||
         std::ranges::binary_search(tasks_, kAnyThread, {}, &Task::tid);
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
    if (space >= spaces_.size()) break;
    const auto [parent, forked] = spaces_[space];
    // A parent of `kKernelSpace` means that there is none. A real parent has a lower ID, so the loop ends.
    if (parent == kKernelSpace || parent >= space) break;
    latest = forked;
    space = parent;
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

  MemoryMap& map = history.maps[static_cast<size_t>(next - replacements.begin())];
  if (map.empty()) {
    map = build_map(history, until, space == kKernelSpace ? kKernelImage : kUnknownImage);
    cached_entries_ += map.size();
  }
  return map;
}

/// Builds the map as it is just before the time `until`. The holes between mappings get the image
/// `placeholder`.
MemoryMap AddressSpaces::build_map(const History& history, Time until, ImageId placeholder) {
  // Future events fill the addresses that nothing maps yet. They are applied backwards, so that the earliest
  // of them wins.
  MappedRanges ranges;
  for (const MappingEvent* event : std::views::reverse(history.events)) {
    if (event->time >= until) ranges.apply(*event);
  }
  for (const MappingEvent* event : history.events) {
    if (event->time < until) ranges.apply(*event);
  }

  MemoryMap map;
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
  cached_entries_ = 0;
}

}  // namespace sightline
