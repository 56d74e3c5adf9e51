// Lists the packets of CoreSight trace with their file offsets, for people who want to see the raw trace. It
// needs no binaries, because it does not follow the program's path.

#pragma once

#include "core/base/packet_list.h"
#include "core/base/span.h"
#include "core/sources/coresight/trace_unit.h"

namespace sightline {

/// Lists the formatter's frames, if there are any, and the packets of each CPU. `span` says where in which
/// AUX record the bytes begin.
std::unique_ptr<PacketLister> make_etm_lister(const Span& span, std::vector<TraceUnit> units,
                                              PacketFilter filter);

}  // namespace sightline
