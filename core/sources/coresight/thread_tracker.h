// Keeps track of which thread runs on one traced CPU, and at which exception level, in order to tell which
// code an address in the CPU's CoreSight trace refers to. Flow, which receives the decoded path, reports each
// context packet to it, and the decoders ask it for the code at each branch target. An image is a mapped
// binary or anonymous memory, and a region is the part of an image that a mapping shows. A span is the part
// of an AUX record that one worker thread decodes.

#pragma once

#include "core/base/span.h"
#include "core/sources/coresight/block_graph.h"
#include "core/sources/coresight/packets.h"

namespace sightline {

/// A region of code, and where the running thread has it mapped.
struct MappedRegion {
  Region* region;
  /// The address of the region's first byte.
  uint64_t base;
};

class ThreadTracker {
 public:
  struct FileOffset {
    ImageId image;
    uint64_t offset;
  };

  ThreadTracker(const TraceUnit& unit, AddressSpaces& spaces, BlockGraph& graph)
      : unit_(unit), spaces_(spaces), graph_(graph) {}

  int32_t tid() const { return tid_; }
  uint8_t exception_level() const { return exception_level_; }
  /// The thread's process and mappings.
  const ThreadView& view() const { return view_; }

  /// Starts with the thread that the AUX record names, until a context packet names another.
  void begin_span(const Span& span);
  /// Returns the thread ID that a context packet carries, if the hardware is set up to trace thread IDs.
  std::optional<uint32_t> thread_named_by(const ContextPayload& context) const;
  void set_exception_level(uint8_t level);

  /// Whether `switch_to` would change nothing.
  bool is_current(int32_t tid, Time time) const { return tid == tid_ && view_.valid.contains(time); }
  /// Makes `tid` the running thread, with the mappings that it had at `time`.
  void switch_to(int32_t tid, Time time);

  /// Returns the region at `address`. Even an unmapped address has one, which contains no code.
  MappedRegion locate(uint64_t address) {
    if (!current_.mapping->contains(address)) enter_mapping(address);
    return current_.code;
  }

  /// Returns the image at `address`, and the offset in the image's file.
  FileOffset file_offset(uint64_t address);

 private:
  static constexpr Mapping kNoMapping{};

  struct CachedMapping {
    const Mapping* mapping = &kNoMapping;
    MappedRegion code{};
  };

  /// Makes `current_` the mapping that contains `address`.
  void enter_mapping(uint64_t address);
  void forget_mappings();

  const TraceUnit& unit_;
  AddressSpaces& spaces_;
  BlockGraph& graph_;

  /// When the kernel closed the AUX record that is being decoded. If code is asked for before `switch_to` has
  /// been called in the span, the thread's mappings at this time are used.
  Time record_time_ = 0;
  int32_t tid_ = -1;
  uint8_t exception_level_ = 0;
  ThreadView view_;
  /// Calls go back and forth between a program and a library, so the previous mapping is kept too.
  CachedMapping current_, previous_;
};

}  // namespace sightline
