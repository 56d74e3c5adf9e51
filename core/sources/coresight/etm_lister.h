// Lists the packets of CoreSight trace with their file offsets, for people who want to see the raw trace in
// the `packets` command and tab. It needs no binaries, because it does not follow the program's path.

#pragma once

#include "core/base/packet_list.h"
#include "core/base/span.h"
#include "core/sources/coresight/trace_unit.h"

namespace sightline {

/// The lister makes a row for each packet of each CPU. If the trace of several CPUs is interleaved in 16-byte
/// frames, it also makes a row for each frame. `span` says where in which AUX record the bytes begin, and
/// `units` describes the trace hardware of each CPU.
std::unique_ptr<PacketLister> make_etm_lister(const Span& span, std::vector<TraceUnit> units,
                                              PacketFilter filter);

}  // namespace sightline
