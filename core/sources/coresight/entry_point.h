// Finds where ETMv4 or ETE trace can be cut between two workers. An entry point is the end of the first
// packet after a sync (A-Sync packet) from which a fresh decoder knows both the address and the context.
// Branches can be traced between the sync and that packet, and only a decoder that was already running can
// follow them, so the cut is at the entry point and not at the sync.

#pragma once

#include "core/sources/coresight/packets.h"

namespace sightline {

/// `packets` begins with a sync. Returns the offset of its entry point, if it has one.
std::optional<size_t> find_entry_point(const PacketSyntax& syntax, ByteView packets);

/// `packets` runs from a sync to its entry point, and the path that it describes is the previous worker's.
/// This keeps only the packets that set up the decoder's state, and moves them to the end of `packets`. It
/// returns the offset at which they then begin.
size_t keep_state_packets(const PacketSyntax& syntax, std::span<uint8_t> packets);

}  // namespace sightline
