// Decodes one CPU's trace in ETMv3 or PTM, the CoreSight protocols of 32-bit Arm cores, through OpenCSD. A
// Flow receives one CPU's decoded path, and turns it into threads, times, call stacks and counts.

#pragma once

#include "core/sources/coresight/flow.h"
#include "core/sources/coresight/trace_stream.h"

namespace sightline {

/// Trace in these protocols is never cut between workers, so the stream must be given whole AUX records.
std::unique_ptr<TraceStream> make_etm3_stream(const TraceUnit& unit, BlockGraph& graph, Flow& flow);

}  // namespace sightline
