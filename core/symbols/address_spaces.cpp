#include "core/symbols/address_spaces.h"

#include <algorithm>

namespace sightline {
namespace {

constexpr uint64_t kEverything = ~uint64_t{0};

/// Mappings that do not overlap, each a part of the event that made it.
class Canvas {
 public:
  struct Part {
    uint64_t end;
    const MappingEvent* event;
  };

  /// Returns whether other code lay there before.
  bool paint(const MappingEvent& event) {
    split(event.start);
    split(event.end);
    const auto first = parts_.lower_bound(event.start);
    const auto last = parts_.lower_bound(event.end);
    const bool replaces = std::any_of(first, last, [&](const auto& part) {
      const MappingEvent& old = *part.second.event;
      return old.image != event.image || old.start - old.offset != event.start - event.offset;
    });
    parts_.erase(first, last);
    parts_[event.start] = {event.end, &event};
    return replaces;
  }

  const std::map<uint64_t, Part>& parts() const { return parts_; }

 private:
  void split(uint64_t address) {
    auto part = parts_.lower_bound(address);
    if (part == parts_.begin() || (--part)->second.end <= address) return;
    parts_[address] = part->second;
    part->second.end = address;
  }

  std::map<uint64_t, Part> parts_;
};

void narrow(Interval& valid, Time from, Time until) {
  valid = {std::max(valid.from, from), std::min(valid.until, until)};
}

}  // namespace

AddressSpaces::AddressSpaces(std::vector<Space> spaces, std::vector<Task> tasks,
                             std::vector<MappingEvent> events)
    : spaces_(std::move(spaces)), tasks_(std::move(tasks)), events_(std::move(events)) {
  std::erase_if(events_, [](const MappingEvent& event) { return event.end <= event.start; });
  std::ranges::stable_sort(tasks_, {}, [](const Task& task) { return std::pair(task.tid, task.from); });
  std::ranges::stable_sort(events_, {},
                           [](const MappingEvent& event) { return std::pair(event.space, event.time); });
  // A 32-bit kernel begins at 1 GiB or above. One whose place was hidden is mapped at 0.
  for (const MappingEvent& event :
       std::ranges::equal_range(events_, kKernelSpace, {}, &MappingEvent::space)) {
    if (event.start >= uint64_t{1} << 30) kernel_start_ = std::min(kernel_start_, event.start);
  }
  unmapped_ = {make_mapping(0, kEverything, 0, kUnknownImage)};
  guest_ = make_mapping(0, kEverything, 0, kGuestImage);
}

ThreadView AddressSpaces::view(int32_t tid, Time time) {
  ThreadView view{.pid = tid, .valid = {}, .user = &unmapped_, .kernel_start = kernel_start_};
  auto lives = std::ranges::equal_range(tasks_, tid, {}, &Task::tid);
  if (lives.empty()) lives = std::ranges::equal_range(tasks_, kAnyThread, {}, &Task::tid);
  if (!lives.empty()) {
    const auto next = std::ranges::upper_bound(lives.begin() + 1, lives.end(), time, {}, &Task::from);
    const auto task = next - 1;
    view.pid = task->pid;
    view.space = task->space;
    view.valid = {task == lives.begin() ? 0 : task->from, next == lives.end() ? kForever : next->from};
    if (task->space != kKernelSpace) view.user = &map_at(task->space, time, view.valid);
  }
  view.kernel = &map_at(kKernelSpace, time, view.valid);
  return view;
}

bool AddressSpaces::knows(int32_t tid) const {
  return std::ranges::binary_search(tasks_, tid, {}, &Task::tid) ||
         std::ranges::binary_search(tasks_, kAnyThread, {}, &Task::tid);
}

AddressSpaces::History& AddressSpaces::history(SpaceId space) {
  const auto [found, is_new] = histories_.try_emplace(space);
  History& history = found->second;
  if (!is_new) return history;

  // Newest first: the space's own events, then what each ancestor had mapped when it forked.
  Time until = kForever;
  for (SpaceId at = space;;) {
    const auto own = std::ranges::equal_range(events_, at, {}, &MappingEvent::space);
    for (auto event = own.end(); event != own.begin();) {
      if ((--event)->time <= until) history.events.push_back(&*event);
    }
    if (at >= spaces_.size() || spaces_[at].parent == kKernelSpace || spaces_[at].parent >= at) break;
    until = spaces_[at].forked;
    at = spaces_[at].parent;
  }
  std::ranges::reverse(history.events);

  Canvas canvas;
  for (const MappingEvent* event : history.events) {
    if (canvas.paint(*event)) history.replacements.push_back(event->time);
  }
  std::ranges::sort(history.replacements);
  cached_ += history.events.size();
  return history;
}

const MemoryMap& AddressSpaces::map_at(SpaceId space, Time time, Interval& valid) {
  History& past = history(space);
  const auto next = std::ranges::upper_bound(past.replacements, time);
  const Time until = next == past.replacements.end() ? kForever : *next;
  narrow(valid, next == past.replacements.begin() ? 0 : next[-1], until);
  MemoryMap& map = past.maps[static_cast<size_t>(next - past.replacements.begin())];
  if (map.empty()) {
    map = build_map(past, until, space == kKernelSpace ? kKernelImage : kUnknownImage);
    cached_ += map.size();
  }
  return map;
}

MemoryMap AddressSpaces::build_map(const History& history, Time before, ImageId placeholder) {
  Canvas canvas;
  for (auto event = history.events.rbegin(); event != history.events.rend(); ++event) {
    if ((*event)->time >= before) canvas.paint(**event);
  }
  for (const MappingEvent* event : history.events) {
    if (event->time < before) canvas.paint(*event);
  }

  MemoryMap map;
  uint64_t covered = 0;
  for (const auto& [start, part] : canvas.parts()) {
    if (start > covered) map.push_back(make_mapping(covered, start - covered, 0, placeholder));
    const MappingEvent& event = *part.event;
    map.push_back(make_mapping(start, part.end - start, event.offset + (start - event.start), event.image));
    covered = part.end;
  }
  if (covered < kEverything) map.push_back(make_mapping(covered, kEverything - covered, 0, placeholder));
  return map;
}

Mapping AddressSpaces::make_mapping(uint64_t start, uint64_t size, uint64_t offset, ImageId image) {
  const uint64_t distinct_size = image <= kGuestImage ? 0 : size;  // all holes are alike
  const auto extent =
      extents_.try_emplace({image, offset, distinct_size}, static_cast<uint32_t>(extents_.size()));
  return {start, size, offset, image, extent.first->second};
}

void AddressSpaces::trim() {
  constexpr size_t kBudget = size_t{1} << 20;
  if (cached_ <= kBudget) return;
  histories_.clear();
  cached_ = 0;
}

}  // namespace sightline
