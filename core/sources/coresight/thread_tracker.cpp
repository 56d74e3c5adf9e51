// Follows the thread that runs on one CPU through the context packets of its CoreSight trace, so that the
// decoders can find the code at each traced address. A view is the set of mappings that a thread has during
// some interval. An image is a mapped binary, and a region is the part of an image that a mapping shows. A
// span is the part of an AUX record that one worker thread decodes. `current_` and `previous_` cache the two
// mappings that were used last.

#include "core/sources/coresight/thread_tracker.h"

#include <utility>

namespace sightline {

void ThreadTracker::begin_span(const Span& span) {
  record_time_ = span.time;
  // kAnyThread marks trace that perf did not record, such as a raw dump. Such trace has no threads, so each
  // CPU stands for one thread, numbered from 1.
  tid_ = span.tid == kAnyThread ? unit_.cpu + 1 : span.tid;
  view_ = {};
}

/// Linux writes the thread ID to a register that is traced as the VMID or as the context ID.
std::optional<uint32_t> ThreadTracker::thread_named_by(const ContextPayload& context) const {
  if (unit_.thread_in_vmid()) return context.vmid;
  if (unit_.thread_in_context_id()) return context.context_id;
  return std::nullopt;
}

void ThreadTracker::set_exception_level(uint8_t level) {
  exception_level_ = level;
  forget_mappings();
}

void ThreadTracker::switch_to(int32_t tid, Time time) {
  tid_ = tid;
  view_ = spaces_.view(tid, time);
  forget_mappings();
}

/// Returns the image that the running thread has mapped at `address`, and the offset in the image's file.
ThreadTracker::FileOffset ThreadTracker::file_offset(uint64_t address) {
  // `locate` also makes `current_` the mapping that contains the address. `code.base` is where it starts.
  const MappedRegion code = locate(address);
  // The bias turns the offsets of perf's mappings into file offsets. The kernel's image needs a bias.
  const uint64_t bias = code.region->image != nullptr ? code.region->image->bias : 0;
  return {current_.mapping->image, address - code.base + current_.mapping->offset + bias};
}

/// Makes `current_` the mapping that contains `address`. An unmapped address gets a placeholder mapping.
void ThreadTracker::enter_mapping(uint64_t address) {
  // Calls go back and forth between a program and a library, so the previous mapping is tried first.
  std::swap(current_, previous_);
  if (current_.mapping->contains(address)) return;
  // The thread is traced as VMID only when the kernel runs at EL2, and then EL1 belongs to a guest.
  const bool in_guest = exception_level_ == 1 && unit_.thread_in_vmid();
  // The OpenCSD library can ask for code before any context packet has chosen the view. The mappings are then
  // those of the time at which the kernel closed the AUX record.
  const ThreadView view = view_.user != nullptr ? view_ : spaces_.view(tid_, record_time_);
  const Mapping& mapping = in_guest ? spaces_.guest() : view.mapping_at(address);
  current_ = {&mapping, {&graph_.region(mapping), mapping.start}};
}

void ThreadTracker::forget_mappings() {
  current_.mapping = &kNoMapping;
  previous_.mapping = &kNoMapping;
}

}  // namespace sightline
