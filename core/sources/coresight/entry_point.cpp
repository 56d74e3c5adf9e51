// Finds where one CPU's ETMv4 or ETE trace can be cut, so that worker threads can decode the parts in
// parallel. Etm4Stream cuts at an entry point: the first place after an A-Sync (alignment synchronization)
// packet at which a fresh decoder has seen a Trace Info packet, and knows both the current address and the
// context (exception level and thread). One worker's share of the trace ends there, and the next worker's
// share begins.

#include "core/sources/coresight/entry_point.h"

namespace sightline {
namespace {

/// Whether the packet says that instructions ran, so that the last traced address is no longer the current
/// one.
bool advances_path(PacketKind kind) {
  return kind == PacketKind::kAtoms || kind == PacketKind::kException || kind == PacketKind::kSourceAddress ||
         kind == PacketKind::kQ;
}

/// Whether later packets are compressed against this packet, or cannot be decoded without it. An A-Sync is of
/// the kind kExtension.
bool sets_state(PacketKind kind) {
  return kind == PacketKind::kExtension || kind == PacketKind::kTraceInfo || kind == PacketKind::kTimestamp ||
         has_context(kind) || has_target_address(kind);
}

}  // namespace

/// `packets` begins with an A-Sync. Returns the offset of the entry point, or nothing if the packets end or
/// are damaged before one.
std::optional<size_t> find_entry_point(const PacketSyntax& syntax, ByteView packets) {
  const uint8_t* const end = packets.data() + packets.size();
  bool saw_trace_info = false;
  bool knows_context = false;
  bool knows_address = false;
  bool awaits_exception_address = false;
  size_t offset = 0;
  while (offset < packets.size()) {
    const uint8_t* packet = packets.data() + offset;
    const size_t size = syntax.whole_size(packet, end);
    if (size == 0) break;
    offset += size;

    const PacketKind kind = syntax.header(*packet).kind;
    saw_trace_info |= kind == PacketKind::kTraceInfo;
    if (!saw_trace_info) continue;
    if (has_context(kind)) knows_context |= syntax.context(packet).has_value();
    if (has_target_address(kind)) {
      // The address after an Exception packet is the return address, and not where execution goes on.
      knows_address = !awaits_exception_address;
      awaits_exception_address = false;
    }
    if (kind == PacketKind::kException) awaits_exception_address = syntax.exception(packet).has_address;
    if (advances_path(kind)) knows_address = false;
    if (knows_address && knows_context) return offset;
  }
  return std::nullopt;
}

/// `packets` runs from an A-Sync to its entry point, and the previous worker decodes the instructions that
/// these packets describe. This function keeps only the packets that set up a decoder's state. It moves them
/// to the end of `packets`, so that they adjoin the rest of the trace, and returns the offset at which they
/// then begin.
size_t keep_state_packets(const PacketSyntax& syntax, std::span<uint8_t> packets) {
  uint8_t* const bytes = packets.data();
  size_t kept = 0;
  size_t offset = 0;
  while (offset < packets.size()) {
    const size_t size = syntax.size(bytes + offset, bytes + packets.size());
    if (sets_state(syntax.header(bytes[offset]).kind)) {
      std::memmove(bytes + kept, bytes + offset, size);
      kept += size;
    }
    offset += size;
  }
  const size_t begin = packets.size() - kept;
  std::memmove(bytes + begin, bytes, kept);
  return begin;
}

}  // namespace sightline
