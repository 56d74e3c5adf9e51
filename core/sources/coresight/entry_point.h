// Finds where one CPU's ETMv4 or ETE trace can be cut, so that worker threads can decode the parts in
// parallel. Etm4Stream cuts at an entry point: the first place after a sync (A-Sync packet) at which a fresh
// decoder knows both the current address and the context (exception level and thread). The cut cannot be at
// the sync itself, because branches can be traced between the sync and the entry point, and only a decoder
// that was already running can follow them.

#pragma once

#include "core/sources/coresight/packets.h"

namespace sightline {

/// `packets` begins with a sync. Returns the offset of the entry point, or nothing if the packets end or are
/// damaged before one.
std::optional<size_t> find_entry_point(const PacketSyntax& syntax, ByteView packets);

/// `packets` runs from a sync to its entry point, and the previous worker decodes the instructions that these
/// packets describe. This function keeps only the packets that set up a decoder's state, moves them to the
/// end of `packets`, and returns the offset at which they then begin.
size_t keep_state_packets(const PacketSyntax& syntax, std::span<uint8_t> packets);

}  // namespace sightline
