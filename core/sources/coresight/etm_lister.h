#pragma once

#include "core/base/packet_list.h"
#include "core/base/span.h"
#include "core/sources/coresight/trace_unit.h"

namespace sightline {

/// Lists the frames, if there are any, and the packets of each source.
std::unique_ptr<PacketLister> make_etm_lister(const Span& span, std::vector<TraceUnit> units,
                                              PacketFilter filter);

}  // namespace sightline
