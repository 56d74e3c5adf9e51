// Keeps track of which thread runs on one traced CPU, at which exception level, and so of which code an
// address in its CoreSight trace refers to. Flow, which receives the decoded path, tells it of each context
// packet, and the decoders ask it for the code at each branch target. A region is a mapped part of an image,
// which is a binary or anonymous memory. A span is the part of an AUX record that one worker decodes.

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
  bool is_kernel(uint64_t address) const { return address >= view_.kernel_start; }

  /// Until a context packet names a thread, it is the one that the AUX record names.
  void begin_span(const Span& span);
  /// Returns the thread ID that a context packet carries, if the unit traces one.
  std::optional<uint32_t> thread_named_by(const ContextPayload& context) const;
  void set_exception_level(uint8_t level);

  /// Whether `switch_to` would change nothing.
  bool is_current(int32_t tid, Time time) const { return tid == tid_ && view_.valid.contains(time); }
  /// From here on, addresses mean what they meant to the thread at `time`.
  void switch_to(int32_t tid, Time time);

  MappedRegion locate(uint64_t address) {
    if (!current_.mapping->contains(address)) enter_mapping(address);
    return current_.code;
  }

  FileOffset file_offset(uint64_t address);

 private:
  static constexpr Mapping kNoMapping{};

  struct CachedMapping {
    const Mapping* mapping = &kNoMapping;
    MappedRegion code{};
  };

  void enter_mapping(uint64_t address);
  void forget_mappings();

  const TraceUnit& unit_;
  AddressSpaces& spaces_;
  BlockGraph& graph_;

  /// When the kernel closed the AUX record that is being decoded.
  Time record_time_ = 0;
  int32_t tid_ = -1;
  uint8_t exception_level_ = 0;
  ThreadView view_;
  /// Calls go back and forth between a program and a library, so the previous mapping is kept too.
  CachedMapping current_, previous_;
};

}  // namespace sightline
